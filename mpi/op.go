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
	Sum  = Op{kernel.Sum} // of numbers
	Prod = Op{kernel.Prod}

	Min = Op{kernel.Min} // of integers and floats, like Go's min and max
	Max = Op{kernel.Max}

	And = Op{kernel.And} // of bools, and of integers as false (0) or true (1)
	Or  = Op{kernel.Or}
	Xor = Op{kernel.Xor}

	BitAnd = Op{kernel.BitAnd} // of integers
	BitOr  = Op{kernel.BitOr}
	BitXor = Op{kernel.BitXor}
)

func (op Op) String() string { return op.builtin.String() }

// on returns the function that applies op to elements of type elem.
func (op Op) on(elem *layout.Type) (kernel.ReduceFunc, error) {
	if elem == nil { // there is nothing to combine
		return func(_, _, _ []byte) {}, nil
	}
	if f := kernel.Reducer(op.builtin, elem.Kind); f != nil {
		return f, nil
	}
	return nil, fmt.Errorf("%w: %v is not defined on %v", ErrOp, op, elem.Go)
}
