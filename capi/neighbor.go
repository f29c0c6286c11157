package capi

import "github.com/parley-mpi/parley/mpi"

func mpiNeighborAllgather(how form, send address, sendCount int, sendType *datatype, recv address, recvCount int, recvType *datatype, c *comm) error {
	sources, _ := c.Degrees()
	out, in := sendType.buffer(send, sendCount), recvType.buffer(recv, recvCount*sources)
	if how.blocking() {
		return c.NeighborAllgather(out, in)
	}
	return how.start(c, &operands{send: out, recv: in}, func(c *mpi.Comm, a operands) mpi.Request {
		return c.IneighborAllgather(a.send, a.recv)
	})
}

func mpiNeighborAllgatherv(how form, send address, sendCount int, sendType *datatype, recv address, recvCounts, recvDispls ints, recvType *datatype, c *comm) error {
	sources, _ := c.Degrees()
	a := operands{send: sendType.buffer(send, sendCount)}
	a.recv = a.recvs.divide(&c.recvs, recv, recvCounts, recvDispls, recvType, sources)
	if how.blocking() {
		return c.NeighborAllgatherv(a.send, a.recv, a.recvs.counts, a.recvs.displs)
	}
	return how.start(c, &a, func(c *mpi.Comm, a operands) mpi.Request {
		return c.IneighborAllgatherv(a.send, a.recv, a.recvs.counts, a.recvs.displs)
	})
}

func mpiNeighborAlltoall(how form, send address, sendCount int, sendType *datatype, recv address, recvCount int, recvType *datatype, c *comm) error {
	sources, destinations := c.Degrees()
	out, in := sendType.buffer(send, sendCount*destinations), recvType.buffer(recv, recvCount*sources)
	if how.blocking() {
		return c.NeighborAlltoall(out, in)
	}
	return how.start(c, &operands{send: out, recv: in}, func(c *mpi.Comm, a operands) mpi.Request {
		return c.IneighborAlltoall(a.send, a.recv)
	})
}

func mpiNeighborAlltoallv(how form, send address, sendCounts, sendDispls ints, sendType *datatype, recv address, recvCounts, recvDispls ints, recvType *datatype, c *comm) error {
	sources, destinations := c.Degrees()
	var a operands
	a.send = a.sends.divide(&c.sends, send, sendCounts, sendDispls, sendType, destinations)
	a.recv = a.recvs.divide(&c.recvs, recv, recvCounts, recvDispls, recvType, sources)
	if how.blocking() {
		return c.NeighborAlltoallv(a.send, a.sends.counts, a.sends.displs, a.recv, a.recvs.counts, a.recvs.displs)
	}
	return how.start(c, &a, func(c *mpi.Comm, a operands) mpi.Request {
		return c.IneighborAlltoallv(a.send, a.sends.counts, a.sends.displs, a.recv, a.recvs.counts, a.recvs.displs)
	})
}

func mpiNeighborAlltoallw(how form, send address, sendCounts, sendDispls ints, sendTypes handles, recv address, recvCounts, recvDispls ints, recvTypes handles, c *comm) error {
	sources, destinations := c.Degrees()
	var a operands
	a.sends.separate(&c.sends, send, sendCounts, sendDispls, sendTypes, destinations)
	a.recvs.separate(&c.recvs, recv, recvCounts, recvDispls, recvTypes, sources)
	if how.blocking() {
		return c.NeighborAlltoallw(a.sends.buffers, a.recvs.buffers)
	}
	return how.start(c, &a, func(c *mpi.Comm, a operands) mpi.Request {
		return c.IneighborAlltoallw(a.sends.buffers, a.recvs.buffers)
	})
}
