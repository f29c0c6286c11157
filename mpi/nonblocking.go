package mpi

import "github.com/parley-mpi/parley/internal/coll"

// Ibcast starts a [Bcast]. As with every nonblocking collective, its buffers
// must be left alone until the request has completed, while counts and
// displacements are the caller's again at once. It goes on while the program
// computes. Any number may be under way on a communicator, also during blocking
// ones, but all ranks must start them in the same order, and a nonblocking
// collective does not match a blocking one.
func Ibcast[T any](c *Comm, buf []T, root int) Request { return c.Ibcast(Slice(buf), root) }

// Iallreduce starts an [Allreduce]. See [Ibcast].
func Iallreduce[T any](c *Comm, send, recv []T, op Op) Request {
	return c.Iallreduce(Slice(send), Slice(recv), op)
}

// Iallgather starts an [Allgather]. See [Ibcast].
func Iallgather[T any](c *Comm, send, recv []T) Request {
	return c.Iallgather(Slice(send), Slice(recv))
}

// Ialltoall starts an [Alltoall]. See [Ibcast].
func Ialltoall[T any](c *Comm, send, recv []T) Request {
	return c.Ialltoall(Slice(send), Slice(recv))
}

// Ibarrier starts a [Comm.Barrier].
func (c *Comm) Ibarrier() Request {
	return c.launch(&arguments{kind: coll.Barrier}, nil)
}

// Ibcast starts a [Comm.Bcast].
func (c *Comm) Ibcast(buf Buffer, root int) Request {
	return c.launch(&arguments{kind: coll.Bcast, send: buf, recv: buf, root: root}, nil)
}

// Igather starts a [Comm.Gather].
func (c *Comm) Igather(send, recv Buffer, root int) Request {
	return c.launch(&arguments{kind: coll.Gather, send: send, recv: recv, root: root}, nil)
}

// Igatherv starts a [Comm.Gatherv].
func (c *Comm) Igatherv(send, recv Buffer, counts, displs []int, root int) Request {
	return c.launch(&arguments{kind: coll.Gatherv, send: send, recv: recv, root: root}, &division{recv: parts{counts: counts, displs: displs}})
}

// Iscatter starts a [Comm.Scatter].
func (c *Comm) Iscatter(send, recv Buffer, root int) Request {
	return c.launch(&arguments{kind: coll.Scatter, send: send, recv: recv, root: root}, nil)
}

// Iscatterv starts a [Comm.Scatterv].
func (c *Comm) Iscatterv(send Buffer, counts, displs []int, recv Buffer, root int) Request {
	return c.launch(&arguments{kind: coll.Scatterv, send: send, recv: recv, root: root}, &division{send: parts{counts: counts, displs: displs}})
}

// Iallgather starts a [Comm.Allgather].
func (c *Comm) Iallgather(send, recv Buffer) Request {
	return c.launch(&arguments{kind: coll.Allgather, send: send, recv: recv}, nil)
}

// Iallgatherv starts a [Comm.Allgatherv].
func (c *Comm) Iallgatherv(send, recv Buffer, counts, displs []int) Request {
	return c.launch(&arguments{kind: coll.Allgatherv, send: send, recv: recv}, &division{recv: parts{counts: counts, displs: displs}})
}

// Ialltoall starts a [Comm.Alltoall].
func (c *Comm) Ialltoall(send, recv Buffer) Request {
	return c.launch(&arguments{kind: coll.Alltoall, send: send, recv: recv}, nil)
}

// Ialltoallv starts a [Comm.Alltoallv].
func (c *Comm) Ialltoallv(send Buffer, sendCounts, sendDispls []int, recv Buffer, recvCounts, recvDispls []int) Request {
	return c.launch(&arguments{kind: coll.Alltoallv, send: send, recv: recv}, &division{send: parts{counts: sendCounts, displs: sendDispls}, recv: parts{counts: recvCounts, displs: recvDispls}})
}

// Ialltoallw starts a [Comm.Alltoallw].
func (c *Comm) Ialltoallw(send, recv []Buffer) Request {
	return c.launch(&arguments{kind: coll.Alltoallw}, &division{send: parts{buffers: send}, recv: parts{buffers: recv}})
}

// Ireduce starts a [Comm.Reduce].
func (c *Comm) Ireduce(send, recv Buffer, op Op, root int) Request {
	return c.launch(&arguments{kind: coll.Reduce, send: send, recv: recv, op: op, root: root}, nil)
}

// Iallreduce starts a [Comm.Allreduce].
func (c *Comm) Iallreduce(send, recv Buffer, op Op) Request {
	return c.launch(&arguments{kind: coll.Allreduce, send: send, recv: recv, op: op}, nil)
}

// IreduceScatter starts a [Comm.ReduceScatter].
func (c *Comm) IreduceScatter(send, recv Buffer, counts []int, op Op) Request {
	return c.launch(&arguments{kind: coll.ReduceScatter, send: send, recv: recv, op: op}, &division{send: parts{counts: counts}})
}

// IreduceScatterBlock starts a [Comm.ReduceScatterBlock].
func (c *Comm) IreduceScatterBlock(send, recv Buffer, op Op) Request {
	return c.launch(&arguments{kind: coll.ReduceScatterBlock, send: send, recv: recv, op: op}, nil)
}

// Iscan starts a [Comm.Scan].
func (c *Comm) Iscan(send, recv Buffer, op Op) Request {
	return c.launch(&arguments{kind: coll.Scan, send: send, recv: recv, op: op}, nil)
}

// Iexscan starts a [Comm.Exscan].
func (c *Comm) Iexscan(send, recv Buffer, op Op) Request {
	return c.launch(&arguments{kind: coll.Exscan, send: send, recv: recv, op: op}, nil)
}

// IneighborAllgather starts a [Comm.NeighborAllgather].
func (c *Comm) IneighborAllgather(send, recv Buffer) Request {
	return c.launch(&arguments{kind: coll.NeighborAllgather, send: send, recv: recv}, nil)
}

// IneighborAllgatherv starts a [Comm.NeighborAllgatherv].
func (c *Comm) IneighborAllgatherv(send, recv Buffer, counts, displs []int) Request {
	return c.launch(&arguments{kind: coll.NeighborAllgatherv, send: send, recv: recv}, &division{recv: parts{counts: counts, displs: displs}})
}

// IneighborAlltoall starts a [Comm.NeighborAlltoall].
func (c *Comm) IneighborAlltoall(send, recv Buffer) Request {
	return c.launch(&arguments{kind: coll.NeighborAlltoall, send: send, recv: recv}, nil)
}

// IneighborAlltoallv starts a [Comm.NeighborAlltoallv].
func (c *Comm) IneighborAlltoallv(send Buffer, sendCounts, sendDispls []int, recv Buffer, recvCounts, recvDispls []int) Request {
	return c.launch(&arguments{kind: coll.NeighborAlltoallv, send: send, recv: recv}, &division{send: parts{counts: sendCounts, displs: sendDispls}, recv: parts{counts: recvCounts, displs: recvDispls}})
}

// IneighborAlltoallw starts a [Comm.NeighborAlltoallw].
func (c *Comm) IneighborAlltoallw(send, recv []Buffer) Request {
	return c.launch(&arguments{kind: coll.NeighborAlltoallw}, &division{send: parts{buffers: send}, recv: parts{buffers: recv}})
}
