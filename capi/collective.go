package capi

import (
	"github.com/parley-mpi/parley/mpi"
)

func mpiBarrier(how form, c *comm) error {
	if how.blocking() {
		return c.Barrier()
	}
	return how.start(c, &operands{}, func(c *mpi.Comm, _ operands) mpi.Request { return c.Ibarrier() })
}

func mpiBcast(how form, buf address, count int, t *datatype, root int, c *comm) error {
	out := t.buffer(buf, count)
	if how.blocking() {
		return c.Bcast(out, root)
	}
	return how.start(c, &operands{send: out, root: root}, func(c *mpi.Comm, a operands) mpi.Request {
		return c.Ibcast(a.send, a.root)
	})
}

func mpiGather(how form, send address, sendCount int, sendType *datatype, recv address, recvCount int, recvType *datatype, root int, c *comm) error {
	out, in := sendType.buffer(send, sendCount), recvType.buffer(recv, recvCount*c.servedBy(root))
	if how.blocking() {
		return c.Gather(out, in, root)
	}
	return how.start(c, &operands{send: out, recv: in, root: root}, func(c *mpi.Comm, a operands) mpi.Request {
		return c.Igather(a.send, a.recv, a.root)
	})
}

func mpiGatherv(how form, send address, sendCount int, sendType *datatype, recv address, recvCounts, recvDispls ints, recvType *datatype, root int, c *comm) error {
	a := operands{send: sendType.buffer(send, sendCount), root: root}
	a.recv = a.recvs.divide(&c.recvs, recv, recvCounts, recvDispls, recvType, c.servedBy(root))
	if how.blocking() {
		return c.Gatherv(a.send, a.recv, a.recvs.counts, a.recvs.displs, a.root)
	}
	return how.start(c, &a, func(c *mpi.Comm, a operands) mpi.Request {
		return c.Igatherv(a.send, a.recv, a.recvs.counts, a.recvs.displs, a.root)
	})
}

func mpiScatter(how form, send address, sendCount int, sendType *datatype, recv address, recvCount int, recvType *datatype, root int, c *comm) error {
	out, in := sendType.buffer(send, sendCount*c.servedBy(root)), recvType.buffer(recv, recvCount)
	if how.blocking() {
		return c.Scatter(out, in, root)
	}
	return how.start(c, &operands{send: out, recv: in, root: root}, func(c *mpi.Comm, a operands) mpi.Request {
		return c.Iscatter(a.send, a.recv, a.root)
	})
}

func mpiScatterv(how form, send address, sendCounts, sendDispls ints, sendType *datatype, recv address, recvCount int, recvType *datatype, root int, c *comm) error {
	a := operands{recv: recvType.buffer(recv, recvCount), root: root}
	a.send = a.sends.divide(&c.sends, send, sendCounts, sendDispls, sendType, c.servedBy(root))
	if how.blocking() {
		return c.Scatterv(a.send, a.sends.counts, a.sends.displs, a.recv, a.root)
	}
	return how.start(c, &a, func(c *mpi.Comm, a operands) mpi.Request {
		return c.Iscatterv(a.send, a.sends.counts, a.sends.displs, a.recv, a.root)
	})
}

func mpiAllgather(how form, send address, sendCount int, sendType *datatype, recv address, recvCount int, recvType *datatype, c *comm) error {
	out, in := sendType.buffer(send, sendCount), recvType.buffer(recv, recvCount*c.peers())
	if how.blocking() {
		return c.Allgather(out, in)
	}
	return how.start(c, &operands{send: out, recv: in}, func(c *mpi.Comm, a operands) mpi.Request {
		return c.Iallgather(a.send, a.recv)
	})
}

func mpiAllgatherv(how form, send address, sendCount int, sendType *datatype, recv address, recvCounts, recvDispls ints, recvType *datatype, c *comm) error {
	a := operands{send: sendType.buffer(send, sendCount)}
	a.recv = a.recvs.divide(&c.recvs, recv, recvCounts, recvDispls, recvType, c.peers())
	if how.blocking() {
		return c.Allgatherv(a.send, a.recv, a.recvs.counts, a.recvs.displs)
	}
	return how.start(c, &a, func(c *mpi.Comm, a operands) mpi.Request {
		return c.Iallgatherv(a.send, a.recv, a.recvs.counts, a.recvs.displs)
	})
}

func mpiAlltoall(how form, send address, sendCount int, sendType *datatype, recv address, recvCount int, recvType *datatype, c *comm) error {
	out, in := sendType.buffer(send, sendCount*c.peers()), recvType.buffer(recv, recvCount*c.peers())
	if how.blocking() {
		return c.Alltoall(out, in)
	}
	return how.start(c, &operands{send: out, recv: in}, func(c *mpi.Comm, a operands) mpi.Request {
		return c.Ialltoall(a.send, a.recv)
	})
}

func mpiAlltoallv(how form, send address, sendCounts, sendDispls ints, sendType *datatype, recv address, recvCounts, recvDispls ints, recvType *datatype, c *comm) error {
	var a operands
	a.send = a.sends.divide(&c.sends, send, sendCounts, sendDispls, sendType, c.peers())
	a.recv = a.recvs.divide(&c.recvs, recv, recvCounts, recvDispls, recvType, c.peers())
	if how.blocking() {
		return c.Alltoallv(a.send, a.sends.counts, a.sends.displs, a.recv, a.recvs.counts, a.recvs.displs)
	}
	return how.start(c, &a, func(c *mpi.Comm, a operands) mpi.Request {
		return c.Ialltoallv(a.send, a.sends.counts, a.sends.displs, a.recv, a.recvs.counts, a.recvs.displs)
	})
}

func mpiAlltoallw(how form, send address, sendCounts, sendDispls ints, sendTypes handles, recv address, recvCounts, recvDispls ints, recvTypes handles, c *comm) error {
	var a operands
	a.sends.separate(&c.sends, send, sendCounts, sendDispls, sendTypes, c.peers())
	a.recvs.separate(&c.recvs, recv, recvCounts, recvDispls, recvTypes, c.peers())
	if how.blocking() {
		return c.Alltoallw(a.sends.buffers, a.recvs.buffers)
	}
	return how.start(c, &a, func(c *mpi.Comm, a operands) mpi.Request {
		return c.Ialltoallw(a.sends.buffers, a.recvs.buffers)
	})
}
