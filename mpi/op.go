package mpi

import (
	"fmt"

	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
)

// An Op is the operation of a reduction. It applies element by element, also to
// arrays and structs that consist of one basic type. A result that is NaN is
// the quiet NaN without a payload.
//
// Every reduction combines its operands in rank order, so an operation must be
// associative but need not be commutative.
type Op struct {
	builtin kernel.Op
	user    *userOp // if builtin is kernel.User
}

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

	MinLoc = Op{builtin: kernel.MinLoc} // of [Loc] pairs
	MaxLoc = Op{builtin: kernel.MaxLoc}

	// ExactSum is the sum of floats or complex numbers, rounded once. So it
	// does not depend on the number or order of the ranks, and overflows only
	// if the true sum does. On more than two ranks each number travels as 584
	// bytes (a float32 as 128), a megabyte at a time. See also [ExactTotal].
	ExactSum = Op{builtin: kernel.ExactSum}
)

// The operations of one-sided accumulation, which reductions refuse.
var (
	Replace = Op{builtin: kernel.Replace} // stores the origin's value
	NoOp    = Op{builtin: kernel.NoOp}    // keeps the target's
)

// String names a built-in operation, and describes any other.
func (op Op) String() string {
	if op.user != nil {
		return fmt.Sprintf("an operation on %v", op.user.elem.Go)
	}
	return op.builtin.String()
}

// Commutative reports whether the order of the operands does not matter.
func (op Op) Commutative() bool {
	if op.user != nil {
		return op.user.commutative
	}
	return op != Replace && op != NoOp
}

// maxBasicSize is a multiple of the size of every basic type.
const maxBasicSize = 16

// plain is the quick form of resolve, for a built-in operation on two slices of one type
// and length, which are the same or apart. Otherwise it returns nil.
func (op Op) plain(a, b Buffer) kernel.ReduceFunc {
	x, y := a.data(), b.data()
	if a.elem == nil || a.elem != b.elem || a.elem.Err != nil || x.Len() != y.Len() || !x.Contiguous() || !y.Contiguous() || x != y && x.Overlaps(y) {
		return nil
	}
	return kernel.Reducer(op.builtin, a.elem.Kind)
}

// resolve returns the function that applies op to elements of type elem, whose
// first operand is that of the lower rank, and the length at whose multiples
// operands may be cut. That is the same on all ranks, however they group their
// elements.
func (op Op) resolve(elem *layout.Type) (combine kernel.ReduceFunc, unit int, err error) {
	switch unit = maxBasicSize; {
	case elem == nil || elem.Size == 0: // there is nothing to combine
		combine = func(_, _, _ []byte) {}
	case op.builtin < kernel.MinLoc:
		combine = kernel.Reducer(op.builtin, elem.Kind)
	case (op == MinLoc || op == MaxLoc) && elem.Partial:
		value, index := packedPairOf(elem)
		combine, unit = locator(op.builtin, value, index, true)
	case op == MinLoc || op == MaxLoc:
		value, index := pairOf(elem.Go)
		combine, unit = locator(op.builtin, value, index, false)
	case op == ExactSum && exactFormat(elem) != nil: // of two numbers, so is the plain sum
		combine = kernel.Reducer(kernel.Sum, elem.Kind)
	case op == Replace:
		combine = func(dst, _, b []byte) { copy(dst, b) }
	case op == NoOp:
		combine = func(dst, a, _ []byte) { copy(dst, a) }
	case op.user != nil && op.user.accepts(elem):
		combine, unit = op.user.combine, op.user.size
	}
	if combine == nil {
		return nil, 0, fmt.Errorf("%w: %v is not defined on %v", ErrOp, op, elem.Go)
	}
	return combine, unit, nil
}
