package mpi

import "github.com/parley-mpi/parley/internal/coll"

// NeighborAllgather sends send to each of this rank's destinations in the
// communicator's topology, and fills an equal part of recv from each of its
// sources. On a Cartesian grid both are the lower and then the upper neighbour
// in each dimension. The part of a neighbour that is [ProcNull] is left alone.
// Like the other neighbourhood collectives, it is called by every rank.
func (c *Comm) NeighborAllgather(send, recv Buffer) error {
	return c.call(&arguments{kind: coll.NeighborAllgather, send: send, recv: recv}, nil)
}

// NeighborAllgatherv is a [Comm.NeighborAllgather] into parts as in [Gatherv].
func (c *Comm) NeighborAllgatherv(send, recv Buffer, counts, displs []int) error {
	return c.call(&arguments{kind: coll.NeighborAllgatherv, send: send, recv: recv}, &division{recv: parts{counts: counts, displs: displs}})
}

// NeighborAlltoall is a [Comm.NeighborAllgather] in which each destination gets
// its own equal part of send. On a Cartesian grid, what is sent downwards
// arrives from above, even if both neighbours are one rank.
func (c *Comm) NeighborAlltoall(send, recv Buffer) error {
	return c.call(&arguments{kind: coll.NeighborAlltoall, send: send, recv: recv}, nil)
}

// NeighborAlltoallv is a [Comm.NeighborAlltoall] with parts as in [Alltoallv].
func (c *Comm) NeighborAlltoallv(send Buffer, sendCounts, sendDispls []int, recv Buffer, recvCounts, recvDispls []int) error {
	return c.call(&arguments{kind: coll.NeighborAlltoallv, send: send, recv: recv}, &division{send: parts{counts: sendCounts, displs: sendDispls}, recv: parts{counts: recvCounts, displs: recvDispls}})
}

// NeighborAlltoallw is a [Comm.NeighborAlltoall] with a Buffer for each neighbour.
func (c *Comm) NeighborAlltoallw(send, recv []Buffer) error {
	return c.call(&arguments{kind: coll.NeighborAlltoallw}, &division{send: parts{buffers: send}, recv: parts{buffers: recv}})
}

// Degrees returns how many blocks a neighbourhood collective on c receives and sends.
// Both are 0 if c has no topology.
func (c *Comm) Degrees() (sources, destinations int) {
	if c == nil || c.neighbours == nil {
		return 0, 0
	}
	return len(c.neighbours.sources), len(c.neighbours.destinations)
}
