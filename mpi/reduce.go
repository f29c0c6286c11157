package mpi

import (
	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/layout"
)

// Reduce combines the ranks' send, element by element, into the root's recv.
// The other ranks' recv is not used. Send and recv may be the same slice.
func Reduce[T any](c *Comm, send, recv []T, op Op, root int) error {
	return c.Reduce(Slice(send), Slice(recv), op, root)
}

// Allreduce is a [Reduce] to every rank. All get the same bits, and so does
// every run with that number of ranks.
func Allreduce[T any](c *Comm, send, recv []T, op Op) error {
	return c.Allreduce(Slice(send), Slice(recv), op)
}

// AllreduceValue is [Allreduce] for a single value.
func AllreduceValue[T any](c *Comm, value T, op Op) (T, error) {
	t := layout.TypeFor[T]()
	if !c.usable() || t.Err != nil || t.Size == 0 {
		return value, Allreduce(c, []T{}, nil, op) // for its error
	}
	c.collective.Lock()
	defer c.collective.Unlock()
	// The communicator lends the memory, since value would escape to the heap.
	if words := (2*t.Size + 7) / 8; len(c.collective.value) < words {
		c.collective.value = make([]uint64, words)
	}
	pair := layout.As[T](layout.Of(c.collective.value).Bytes())
	pair[0] = value
	var x collective
	x.reduces(coll.Allreduce, Buffer{layout.WholeOf(pair[:1]), t}, Buffer{layout.WholeOf(pair[1:2]), t}, op, true)
	if err := c.runLocked(&x); err != nil {
		return value, err
	}
	return pair[1], nil
}

// Reduce is [Reduce] for Buffers.
func (c *Comm) Reduce(send, recv Buffer, op Op, root int) error {
	return c.reduce(coll.Reduce, send, recv, op, root)
}

// Allreduce is [Allreduce] for Buffers.
func (c *Comm) Allreduce(send, recv Buffer, op Op) error {
	return c.reduce(coll.Allreduce, send, recv, op, 0)
}

func (c *Comm) reduce(kind coll.Kind, send, recv Buffer, op Op, root int) error {
	var x collective
	x.Root = root
	x.reduces(kind, send, recv, op, kind == coll.Allreduce || c.Rank() == root)
	result := x.Out
	if !result.Contiguous() {
		x.Out = contiguous(result.Len())
	}
	err := c.run(&x)
	if err == nil {
		layout.Copy(result, x.Out)
	}
	return err
}

// reduces takes the arguments of a reduction, and makes its input contiguous.
func (x *collective) reduces(kind coll.Kind, send, recv Buffer, op Op, receives bool) {
	x.Kind, x.Op, x.Bytes, x.Unit = kind, op.builtin, send.data().Len(), maxBasicSize
	if x.sends(send, 1); receives {
		x.receives(recv, 1)
	}
	if x.err != nil {
		return
	}
	x.Combine, x.err = op.on(x.elem)
	if x.separate(0); !x.In.Contiguous() {
		x.In = packed(x.In)
	}
	x.InPlace = receives && x.In.Same(x.Out)
}

// maxBasicSize is a multiple of the size of every basic type.
const maxBasicSize = 16
