package mpi

import (
	"fmt"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/record"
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
func AllreduceValue[T any](c *Comm, value T, op Op) (_ T, err error) {
	t := layout.TypeFor[T]()
	if !c.usable() || t.Err != nil || t.Size == 0 {
		return value, Allreduce(c, []T{}, nil, op) // for its error
	}
	if c.observed() {
		defer c.observeAs(record.Starting, "Allreduce", Undefined, Undefined, t.Size).end(&err)
	}
	c.collective().Lock()
	defer c.collective().Unlock()
	// The communicator lends the memory, since value would escape to the heap.
	if words := (2*t.Size + 7) / 8; len(c.collective().value) < words {
		c.collective().value = make([]uint64, max(words, len(kernel.Apart{})/8))
	}
	pair := layout.As[T](layout.Of(c.collective().value).Bytes())
	pair[0] = value
	send, recv := Buffer{layout.WholeOf(pair[:1]), t}, Buffer{layout.WholeOf(pair[1:2]), t}
	if err := c.runLocked(&arguments{kind: coll.Allreduce, send: send, recv: recv, op: op}, nil); err != nil {
		return value, err
	}
	return pair[1], nil
}

// ReduceScatter is a [Reduce] whose result is dealt out: rank i's recv gets the
// next counts[i] elements. All ranks give the same counts.
func ReduceScatter[T any](c *Comm, send, recv []T, counts []int, op Op) error {
	return c.ReduceScatter(Slice(send), Slice(recv), counts, op)
}

// Scan gives rank i the reduction of the send of ranks 0 to i. Send and recv may
// be the same slice. How the operands are grouped, and so how floats are rounded,
// depends on the number of ranks and on the length.
func Scan[T any](c *Comm, send, recv []T, op Op) error {
	return c.Scan(Slice(send), Slice(recv), op)
}

// Exscan is a [Scan] of ranks 0 to i-1. Rank 0's recv is not used.
func Exscan[T any](c *Comm, send, recv []T, op Op) error {
	return c.Exscan(Slice(send), Slice(recv), op)
}

// Reduce is [Reduce] for Buffers. The root's send may be [InPlace].
func (c *Comm) Reduce(send, recv Buffer, op Op, root int) error {
	return c.call(&arguments{kind: coll.Reduce, send: send, recv: recv, op: op, root: root}, nil)
}

// Allreduce is [Allreduce] for Buffers. Send may be [InPlace].
func (c *Comm) Allreduce(send, recv Buffer, op Op) error {
	return c.call(&arguments{kind: coll.Allreduce, send: send, recv: recv, op: op}, nil)
}

// ReduceScatter is [ReduceScatter] for Buffers. If send is [InPlace], the
// operand is in recv, at whose start the result goes.
func (c *Comm) ReduceScatter(send, recv Buffer, counts []int, op Op) error {
	return c.call(&arguments{kind: coll.ReduceScatter, send: send, recv: recv, op: op}, &division{send: parts{counts: counts}})
}

// ReduceScatterBlock is a [Comm.ReduceScatter] in equal parts.
func (c *Comm) ReduceScatterBlock(send, recv Buffer, op Op) error {
	return c.call(&arguments{kind: coll.ReduceScatterBlock, send: send, recv: recv, op: op}, nil)
}

// Scan is [Scan] for Buffers. Send may be [InPlace].
func (c *Comm) Scan(send, recv Buffer, op Op) error {
	return c.call(&arguments{kind: coll.Scan, send: send, recv: recv, op: op}, nil)
}

// Exscan is [Exscan] for Buffers. Send may be [InPlace].
func (c *Comm) Exscan(send, recv Buffer, op Op) error {
	return c.call(&arguments{kind: coll.Exscan, send: send, recv: recv, op: op}, nil)
}

// ReduceLocal sets inout[i] = in[i] op inout[i], and involves no other rank.
func ReduceLocal(in, inout Buffer, op Op) error {
	if combine := op.plain(in, inout); combine != nil && in != inout {
		combine(inout.data().Bytes(), in.data().Bytes(), inout.data().Bytes())
		return nil
	}
	x := plan{Call: coll.Call{Bytes: in.data().Len()}}
	a, b := x.take(in, x.Bytes, false), x.take(inout, x.Bytes, true)
	if x.err == nil && a.Overlaps(b) {
		if a.Same(b) {
			x.fail(fmt.Errorf("%w: the two buffers are the same", ErrBuffer))
		}
		a = packed(a)
	}
	if x.err == nil {
		x.operate(op)
	}
	switch {
	case x.err != nil:
	case op.user == nil && (!a.Contiguous() || !b.Contiguous()):
		combineScattered(x.Combine, x.Unit, a, b)
	default:
		result := gathered(b)
		if x.err = coll.Guard(x.Combine, result.Bytes(), gathered(a).Bytes(), result.Bytes()); x.err == nil {
			layout.Copy(b, result)
		}
	}
	return localError("ReduceLocal", x.err)
}

// combineScattered combines a into b, in pieces that stay in the nearest cache.
func combineScattered(combine kernel.ReduceFunc, unit int, a, b layout.Data) {
	piece := min(256*unit, a.Len())
	staging := contiguous(2 * piece).Bytes()
	for at := 0; at < a.Len(); at += piece {
		n := min(piece, a.Len()-at)
		x, y := staging[:n], staging[piece:][:n]
		a.Slice(at, n).Pack(x)
		b.Slice(at, n).Pack(y)
		combine(y, x, y)
		b.Slice(at, n).Unpack(y)
	}
}

// gathered returns data, or a copy if it is not contiguous.
func gathered(data layout.Data) layout.Data {
	if data.Contiguous() {
		return data
	}
	return packed(data)
}
