package mpi

import (
	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/record"
	"github.com/parley-mpi/parley/internal/trace"
)

// runRecorded carries out a prepared, blocking collective of a traced rank.
func (c *Comm) runRecorded(x *plan) error {
	t := c.thread()
	c.recordCollective(t, x, 0)
	err := c.collective().runner.Run(&x.Call, &x.Operands)
	if err == nil {
		t.Waited()
	} else {
		recordEnd(t, 0, opaque, engine.Result{}, err)
	}
	return err
}

// startCollective starts a prepared collective as a task.
func (c *Comm) startCollective(x *plan) Request {
	r := c.start(c.collective().runner.Start(&x.Call, &x.Operands))
	if t := c.thread(); t != nil {
		c.recordCollective(t, x, slotOf(r.handle))
	}
	return r
}

// recordRefusal records a collective that the rank has refused, since the others count it.
func (c *Comm) recordRefusal(x *plan) {
	if t := c.thread(); t != nil {
		t.Start(trace.VerbCollective, c.number(), 0, int64(t.Shape(&trace.Shape{Operation: x.Kind.String()})), 0, 0)
		recordEnd(t, 0, opaque, engine.Result{}, x.err)
	}
}

func (c *Comm) recordCollective(t *record.Thread, x *plan, slot int64) {
	verb, exact := trace.VerbCollective, x.reduces && isExact(x.Op, x.elem)
	plain := func() trace.Shape {
		return trace.Shape{Operation: x.Kind.String(), Unit: x.Unit, Wide: x.Wide, InPlace: x.InPlace, Exact: exact}
	}
	var shape int32
	switch implied := t.Implied(); {
	case implied != nil:
		verb, shape = trace.VerbImplied, t.Shape(implied)
	case x.Varying == nil && x.Neighbours == nil:
		shape = t.PlainShape(uint64(x.Unit)<<32|uint64(x.Wide)<<10|bit(x.InPlace)<<9|bit(exact)<<8|uint64(x.Kind), plain)
	default:
		s := plain()
		c.collective().describe(&s, x)
		shape = t.Shape(&s)
	}
	t.Start(verb, c.number(), int64(x.Root), int64(shape), int64(x.Bytes), slot)
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

// describe gives s the lists of x, in memory that the next collective uses again.
func (state *collectives) describe(s *trace.Shape, x *plan) {
	if n := x.Neighbours; n != nil {
		s.Sources, s.Destinations, s.Cartesian = n.Sources, n.Destinations, n.Cartesian
	}
	if x.Varying == nil {
		return
	}
	lengths := state.lengths[:0]
	for _, pieces := range [...][]coll.Piece{x.Ins, x.Outs} {
		for i := range pieces {
			lengths = append(lengths, pieces[i].Len())
		}
	}
	state.lengths, s.Offsets, s.Ins, s.Outs = lengths, x.Offsets, lengths[:len(x.Ins)], lengths[len(x.Ins):]
}

// announce starts an announcement on behalf of c. The record has it as a broadcast, on a
// communicator that is its tag's alone unless the announcements are in sequence.
func (c *Comm) announce(a *announcement, inSequence bool) Request {
	r := c.start(a)
	if t := c.thread(); t != nil {
		channel := uint64(1)
		if !inSequence {
			channel += uint64(a.tag)
		}
		shape := t.Shape(&trace.Shape{Operation: coll.Bcast.String()})
		t.Start(trace.VerbCollective, a.comm.define(channel), 0, int64(shape), int64(Slice(a.news[:]).data().Len()), slotOf(r.handle))
	}
	return r
}
