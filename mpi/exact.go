package mpi

import (
	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/exact"
	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
)

// ExactTotal returns the sum of all the elements of all the ranks' x, rounded
// once. The result does not depend on how the numbers are ordered or spread
// among the ranks, whose slices may differ in length. It is collective.
func ExactTotal[T ~float32 | ~float64 | ~complex64 | ~complex128](c *Comm, x []T) (_ T, err error) {
	numbers := Slice(x)
	if c.observed() {
		defer c.observe("ExactTotal", Undefined, Undefined, numbers.data().Len()).end(&err)
	}
	format := exactFormat(numbers.elem)
	ours := Slice(format.Total(numbers.data().Bytes(), numbers.elem.Size/format.Size))
	all := Buffer{contiguous(ours.data().Len()).Whole(), ours.elem}
	var total [1]T
	if err = c.run(&arguments{kind: coll.Allreduce, as: coll.ExactTotal, send: ours, recv: all, op: Sum}, nil); err == nil {
		format.Narrow(layout.Of(total[:]), all.data().Bytes())
	}
	return total[0], err
}

// exactFormat returns the format of the numbers in elem, or nil if they are not floats.
func exactFormat(elem *layout.Type) *exact.Format {
	switch elem.Kind {
	case kernel.Float32, kernel.Complex64:
		return exact.Float32
	case kernel.Float64, kernel.Complex128:
		return exact.Float64
	}
	return nil
}

// widen has an ExactSum work on accumulators, which add as integers.
func (x *plan) widen() {
	format := exactFormat(x.elem)
	x.Unit, x.Wide, x.Widening = format.Size, 8*format.Words(), format
	x.Combine = kernel.Reducer(kernel.Sum, kernel.Int64)
}
