package capi

import (
	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/mpi"
)

func mpiReduce(how form, send, recv address, count int, t *datatype, o *op, root int, c *comm) error {
	out, in, combine := t.operand(send, count), t.operand(recv, count), o.on(t)
	if how.blocking() {
		return c.Reduce(out, in, combine, root)
	}
	return how.start(c, &operands{send: out, recv: in, op: combine, root: root}, func(c *mpi.Comm, a operands) mpi.Request {
		return c.Ireduce(a.send, a.recv, a.op, a.root)
	})
}

func mpiAllreduce(how form, send, recv address, count int, t *datatype, o *op, c *comm) error {
	out, in, combine := t.operand(send, count), t.operand(recv, count), o.on(t)
	if how.blocking() {
		return c.Allreduce(out, in, combine)
	}
	return how.start(c, &operands{send: out, recv: in, op: combine}, func(c *mpi.Comm, a operands) mpi.Request {
		return c.Iallreduce(a.send, a.recv, a.op)
	})
}

func mpiScan(how form, send, recv address, count int, t *datatype, o *op, c *comm) error {
	out, in, combine := t.operand(send, count), t.operand(recv, count), o.on(t)
	if how.blocking() {
		return c.Scan(out, in, combine)
	}
	return how.start(c, &operands{send: out, recv: in, op: combine}, func(c *mpi.Comm, a operands) mpi.Request {
		return c.Iscan(a.send, a.recv, a.op)
	})
}

func mpiExscan(how form, send, recv address, count int, t *datatype, o *op, c *comm) error {
	out, in, combine := t.operand(send, count), t.operand(recv, count), o.on(t)
	if how.blocking() {
		return c.Exscan(out, in, combine)
	}
	return how.start(c, &operands{send: out, recv: in, op: combine}, func(c *mpi.Comm, a operands) mpi.Request {
		return c.Iexscan(a.send, a.recv, a.op)
	})
}

func mpiReduceScatterBlock(how form, send, recv address, count int, t *datatype, o *op, c *comm) error {
	a := scattering(send, recv, count*c.Size(), count, t, o)
	if how.blocking() {
		return c.ReduceScatterBlock(a.send, a.recv, a.op)
	}
	return how.start(c, &a, func(c *mpi.Comm, a operands) mpi.Request {
		return c.IreduceScatterBlock(a.send, a.recv, a.op)
	})
}

func mpiReduceScatter(how form, send, recv address, counts ints, t *datatype, o *op, c *comm) error {
	c.sends.counts = counts.appendTo(c.sends.counts[:0], c.Size())
	total, own, elements := 0, 0, t.operand(firstHandle, 1).Len()
	for rank, count := range c.sends.counts {
		if total += count; rank == c.Rank() {
			own = count
		}
		c.sends.counts[rank] *= elements
	}
	a := scattering(send, recv, total, own, t, o)
	a.sends.counts = c.sends.counts
	if how.blocking() {
		return c.ReduceScatter(a.send, a.recv, a.sends.counts, a.op)
	}
	return how.start(c, &a, func(c *mpi.Comm, a operands) mpi.Request {
		return c.IreduceScatter(a.send, a.recv, a.sends.counts, a.op)
	})
}

// scattering returns the operands of a reduction of total instances, of which this rank gets own.
func scattering(send, recv address, total, own int, t *datatype, o *op) operands {
	if send == abi.IN_PLACE {
		own = total
	}
	return operands{send: t.operand(send, total), recv: t.operand(recv, own), op: o.on(t)}
}
