package mpi

import (
	"fmt"

	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
)

// An Op is the operation of a reduction. It applies element by element, also to
// arrays and structs that consist of one basic type. A result that is NaN is
// the quiet NaN without a payload.
type Op struct{ builtin kernel.Op }

// The built-in operations.
var (
	Sum  = Op{builtin: kernel.Sum} // of numbers
	Prod = Op{builtin: kernel.Prod}

	Min = Op{builtin: kernel.Min} // of integers and floats, like Go's min and max
	Max = Op{builtin: kernel.Max}

	And = Op{builtin: kernel.And} // of bools, and of integers as false (0) or true (1)
	Or  = Op{builtin: kernel.Or}
	Xor = Op{builtin: kernel.Xor}

	BitAnd = Op{builtin: kernel.BitAnd} // of integers
	BitOr  = Op{builtin: kernel.BitOr}
	BitXor = Op{builtin: kernel.BitXor}
)

// The operations of one-sided accumulation, which reductions refuse.
var (
	Replace = Op{builtin: kernel.Replace} // stores the origin's value
	NoOp    = Op{builtin: kernel.NoOp}    // keeps the target's
)

func (op Op) String() string { return op.builtin.String() }

// on returns the function that applies op to elements of type elem. Its first
// operand is that of the lower rank, or the target's.
func (op Op) on(elem *layout.Type) (kernel.ReduceFunc, error) {
	switch {
	case elem == nil: // there is nothing to combine
		return func(_, _, _ []byte) {}, nil
	case op == Replace:
		return func(dst, _, b []byte) { copy(dst, b) }, nil
	case op == NoOp:
		return func(dst, a, _ []byte) { copy(dst, a) }, nil
	}
	if f := kernel.Reducer(op.builtin, elem.Kind); f != nil {
		return f, nil
	}
	return nil, fmt.Errorf("%w: %v is not defined on %v", ErrOp, op, elem.Go)
}
