package mpi

import "github.com/parley-mpi/parley/internal/coll"

// Bcast copies the root's buf to every other rank's, which has the same length.
func Bcast[T any](c *Comm, buf []T, root int) error { return c.Bcast(Slice(buf), root) }

// Gather stores each rank's send, all of one length, in the root's recv, in
// rank order. The other ranks' recv is not used. The root's send may be its own
// part of recv.
func Gather[T any](c *Comm, send, recv []T, root int) error {
	return c.Gather(Slice(send), Slice(recv), root)
}

// Scatter is the reverse of [Gather]: rank i's recv gets the i'th part of the
// root's send.
func Scatter[T any](c *Comm, send, recv []T, root int) error {
	return c.Scatter(Slice(send), Slice(recv), root)
}

// Allgather is a [Gather] to every rank. If send and recv are the same slice,
// each rank's part of it is already in place.
func Allgather[T any](c *Comm, send, recv []T) error { return c.Allgather(Slice(send), Slice(recv)) }

// Alltoall cuts send into a part for each rank. Part j of rank i's send becomes
// part i of rank j's recv. Send and recv may be the same slice.
func Alltoall[T any](c *Comm, send, recv []T) error { return c.Alltoall(Slice(send), Slice(recv)) }

// Gatherv is a [Gather] of parts of different lengths: rank i's has counts[i]
// elements, and goes to recv[displs[i]:]. If displs is nil, each part follows
// the last. Only the root uses counts and displs. See also [GatherSlices].
func Gatherv[T any](c *Comm, send, recv []T, counts, displs []int, root int) error {
	return c.Gatherv(Slice(send), Slice(recv), counts, displs, root)
}

// Scatterv is the reverse of [Gatherv].
func Scatterv[T any](c *Comm, send []T, counts, displs []int, recv []T, root int) error {
	return c.Scatterv(Slice(send), counts, displs, Slice(recv), root)
}

// Allgatherv is a [Gatherv] to every rank. If send and recv are the same slice,
// each rank's part of it is already in place.
func Allgatherv[T any](c *Comm, send, recv []T, counts, displs []int) error {
	return c.Allgatherv(Slice(send), Slice(recv), counts, displs)
}

// Alltoallv is an [Alltoall] with both buffers in parts as in [Gatherv].
func Alltoallv[T any](c *Comm, send []T, sendCounts, sendDispls []int, recv []T, recvCounts, recvDispls []int) error {
	return c.Alltoallv(Slice(send), sendCounts, sendDispls, Slice(recv), recvCounts, recvDispls)
}

// Barrier returns once every rank has called it. On an intercommunicator, that
// is every rank of the remote group.
func (c *Comm) Barrier() error {
	return c.call(&arguments{kind: coll.Barrier}, nil)
}

// Bcast is [Bcast] for a Buffer.
func (c *Comm) Bcast(buf Buffer, root int) error {
	return c.call(&arguments{kind: coll.Bcast, send: buf, recv: buf, root: root}, nil)
}

// Gather is [Gather] for Buffers. The root's send may be [InPlace].
func (c *Comm) Gather(send, recv Buffer, root int) error {
	return c.call(&arguments{kind: coll.Gather, send: send, recv: recv, root: root}, nil)
}

// Gatherv is [Gatherv] for Buffers. The root's send may be [InPlace].
func (c *Comm) Gatherv(send, recv Buffer, counts, displs []int, root int) error {
	return c.call(&arguments{kind: coll.Gatherv, send: send, recv: recv, root: root}, &division{recv: parts{counts: counts, displs: displs}})
}

// Scatter is [Scatter] for Buffers. The root's recv may be [InPlace].
func (c *Comm) Scatter(send, recv Buffer, root int) error {
	return c.call(&arguments{kind: coll.Scatter, send: send, recv: recv, root: root}, nil)
}

// Scatterv is [Scatterv] for Buffers. The root's recv may be [InPlace].
func (c *Comm) Scatterv(send Buffer, counts, displs []int, recv Buffer, root int) error {
	return c.call(&arguments{kind: coll.Scatterv, send: send, recv: recv, root: root}, &division{send: parts{counts: counts, displs: displs}})
}

// Allgather is [Allgather] for Buffers. Send may be [InPlace].
func (c *Comm) Allgather(send, recv Buffer) error {
	return c.call(&arguments{kind: coll.Allgather, send: send, recv: recv}, nil)
}

// Allgatherv is [Allgatherv] for Buffers. Send may be [InPlace].
func (c *Comm) Allgatherv(send, recv Buffer, counts, displs []int) error {
	return c.call(&arguments{kind: coll.Allgatherv, send: send, recv: recv}, &division{recv: parts{counts: counts, displs: displs}})
}

// Alltoall is [Alltoall] for Buffers. Send may be [InPlace].
func (c *Comm) Alltoall(send, recv Buffer) error {
	return c.call(&arguments{kind: coll.Alltoall, send: send, recv: recv}, nil)
}

// Alltoallv is [Alltoallv] for Buffers. Send may be [InPlace], and then its
// counts and displacements are those of recv.
func (c *Comm) Alltoallv(send Buffer, sendCounts, sendDispls []int, recv Buffer, recvCounts, recvDispls []int) error {
	return c.call(&arguments{kind: coll.Alltoallv, send: send, recv: recv}, &division{send: parts{counts: sendCounts, displs: sendDispls}, recv: parts{counts: recvCounts, displs: recvDispls}})
}

// Alltoallw is an [Alltoall] with a Buffer for each rank, each of its own type
// and layout. Send may be the one Buffer [InPlace].
func (c *Comm) Alltoallw(send, recv []Buffer) error {
	return c.call(&arguments{kind: coll.Alltoallw}, &division{send: parts{buffers: send}, recv: parts{buffers: recv}})
}

// These are for Parley's own collectives, which are not observed, and go by
// another name.

func (c *Comm) barrier(as coll.Kind) error {
	return c.run(&arguments{kind: coll.Barrier, as: as}, nil)
}

func (c *Comm) bcast(as coll.Kind, buf Buffer, root int) error {
	return c.run(&arguments{kind: coll.Bcast, as: as, send: buf, recv: buf, root: root}, nil)
}

func (c *Comm) allgather(as coll.Kind, send, recv Buffer) error {
	return c.run(&arguments{kind: coll.Allgather, as: as, send: send, recv: recv}, nil)
}

func (c *Comm) allreduce(as coll.Kind, buf Buffer, op Op) error {
	return c.run(&arguments{kind: coll.Allreduce, as: as, send: buf, recv: buf, op: op}, nil)
}
