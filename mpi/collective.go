package mpi

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/layout"
)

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

// Barrier returns once every rank has called it.
func (c *Comm) Barrier() error { return c.barrier(coll.Barrier) }

func (c *Comm) barrier(kind coll.Kind) error {
	return c.run(&collective{Call: coll.Call{Kind: kind}})
}

// Bcast is [Bcast] for a Buffer.
func (c *Comm) Bcast(buf Buffer, root int) error { return c.bcast(coll.Bcast, buf, root) }

func (c *Comm) bcast(kind coll.Kind, buf Buffer, root int) error {
	var x collective
	x.Kind, x.Root, x.Bytes = kind, root, buf.data().Len()
	x.Out, x.Signature, x.err = buf.data(), buf.signature(), buf.check(c.Rank() != root)
	return c.run(&x)
}

// Gather is [Gather] for Buffers.
func (c *Comm) Gather(send, recv Buffer, root int) error {
	var x collective
	x.Kind, x.Root, x.Bytes = coll.Gather, root, send.data().Len()
	if x.sends(send, 1); c.Rank() == root {
		x.receives(recv, c.Size())
		x.separate(root)
	}
	return c.run(&x)
}

// Scatter is [Scatter] for Buffers.
func (c *Comm) Scatter(send, recv Buffer, root int) error {
	var x collective
	x.Kind, x.Root, x.Bytes = coll.Scatter, root, recv.data().Len()
	if x.receives(recv, 1); c.Rank() == root {
		x.sends(send, c.Size())
		if x.err == nil && x.In.Overlaps(x.Out) && !x.Out.Same(x.block(x.In, root)) {
			x.In = packed(x.In)
		}
	}
	return c.run(&x)
}

// Allgather is [Allgather] for Buffers.
func (c *Comm) Allgather(send, recv Buffer) error { return c.allgather(coll.Allgather, send, recv) }

func (c *Comm) allgather(kind coll.Kind, send, recv Buffer) error {
	var x collective
	x.Kind, x.Bytes = kind, send.data().Len()
	if send == recv && c != nil {
		x.divide(recv, c.Size())
		if x.receives(recv, c.Size()); x.err == nil {
			x.In = x.block(x.Out, c.rank)
		}
		return c.run(&x)
	}
	x.sends(send, 1)
	x.receives(recv, c.Size())
	x.separate(c.Rank())
	return c.run(&x)
}

// Alltoall is [Alltoall] for Buffers.
func (c *Comm) Alltoall(send, recv Buffer) error {
	var x collective
	x.Kind = coll.Alltoall
	x.divide(send, c.Size())
	x.sends(send, c.Size())
	x.receives(recv, c.Size())
	if x.err == nil && x.In.Overlaps(x.Out) {
		x.In = packed(x.In)
	}
	return c.run(&x)
}

// collectives is a communicator's state between collectives.
type collectives struct {
	sync.Mutex
	coll.Runner
	value []uint64 // holds the operand and result of AllreduceValue
}

// A collective gathers the arguments of one, and the first fault in them.
type collective struct {
	coll.Call
	coll.Operands
	elem *layout.Type
	err  error
}

func (x *collective) fail(err error) { x.err = cmp.Or(x.err, err) }

// divide sets the size of a block to an equal share of buf.
func (x *collective) divide(buf Buffer, ranks int) {
	if buf.data().Len() == 0 || ranks == 0 {
		return
	}
	if x.Bytes = buf.data().Len() / ranks; x.Bytes*ranks != buf.data().Len() || x.Bytes%buf.elem.Size != 0 {
		x.fail(fmt.Errorf("%w: %s cannot be shared equally among %d ranks", ErrBuffer, amount(buf.data().Len(), buf.elem), ranks))
	}
}

// sends takes the input from the first blocks of buf, and receives the output.
func (x *collective) sends(buf Buffer, blocks int)    { x.In = x.take(buf, blocks, false) }
func (x *collective) receives(buf Buffer, blocks int) { x.Out = x.take(buf, blocks, true) }

func (x *collective) take(buf Buffer, blocks int, receive bool) layout.Data {
	need := blocks * x.Bytes
	switch {
	case !buf.usable(receive):
		x.fail(buf.check(receive))
	case buf.data().Len() < need:
		class, verb := ErrTruncate, "receives"
		if !receive {
			class, verb = ErrBuffer, "sends"
		}
		x.fail(fmt.Errorf("%w: the buffer holds %s, but the call %s %s", class, amount(buf.data().Len(), buf.elem), verb, amount(need, buf.elem)))
	case x.elem != nil && need > 0 && !buf.signature().Matches(x.Signature):
		x.fail(fmt.Errorf("%w: one buffer holds %v and the other %v", ErrType, x.elem.Go, buf.elem.Go))
	default:
		x.elem, x.Signature = cmp.Or(x.elem, buf.elem), buf.signature()
		return buf.data().Slice(0, need)
	}
	return layout.Data{}
}

func (x *collective) block(of layout.Data, rank int) layout.Data {
	return of.Slice(rank*x.Bytes, x.Bytes)
}

// separate replaces the input with a copy if the output would overwrite it,
// unless it already is the rank's own block of the output.
func (x *collective) separate(rank int) {
	if x.err == nil && x.In.Overlaps(x.Out) && !x.In.Same(x.block(x.Out, rank)) {
		x.In = packed(x.In)
	}
}

func (c *Comm) run(x *collective) error {
	if !c.usable() {
		return c.failed(x.Kind.String(), c.check())
	}
	c.collective.Lock()
	err := c.runLocked(x)
	c.collective.Unlock()
	return err
}

func (c *Comm) runLocked(x *collective) error {
	if r := &c.collective.Runner; r.Engine == nil {
		r.Engine, r.Group, r.Context = c.engine, &c.group, c.context+1
	}
	x.Size, x.Rank, x.Crowded = c.Size(), c.rank, c.member.crowded
	if uint(x.Root) >= uint(x.Size) {
		x.err = fmt.Errorf("%w: %s is not among the ranks 0 to %d", ErrRoot, spell(x.Root), x.Size-1)
	}
	if x.err != nil {
		c.collective.Skip()
	} else if x.err = c.collective.Run(&x.Call, &x.Operands); x.err == nil {
		return nil
	}
	return c.failed(x.Kind.String(), x.err)
}
