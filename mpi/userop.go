package mpi

import (
	"sync"

	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
)

// OpCreate returns the operation that f defines. F must be associative, and sets
// inout[i] = in[i] op inout[i], where in comes from the lower ranks. It gets any
// run of whole elements, on any goroutine, and must neither keep the slices nor
// call Parley. If it panics, the reduction fails with an [ErrOp] that has the
// value and the stack.
//
// The operation applies to buffers of T, and to others with the same sequence of
// basic types: one on [4]float64 takes a []float64 four at a time. With a nil f
// it applies to none. Operands are kept in rank order even if it is commutative.
func OpCreate[T any](f func(in, inout []T), commutative bool) Op {
	u := &userOp{elem: layout.TypeFor[T](), commutative: commutative}
	spares := sync.Pool{New: func() any { return new([]T) }}
	if f != nil {
		u.combine = func(dst, a, b []byte) {
			result := layout.As[T](dst)
			in, right := layout.As[T](a)[:len(result)], layout.As[T](b)
			if len(result) == 0 {
				return
			}
			if &result[0] == &in[0] { // f overwrites the right operand, not the left
				spare := spares.Get().(*[]T)
				defer spares.Put(spare)
				*spare = append((*spare)[:0], in...)
				in = *spare
			}
			copy(result, right)
			f(in, result)
		}
	}
	return Op{kernel.User, u}
}

// OpFunc is [OpCreate] for a function of two elements, of which a comes from the
// lower ranks.
func OpFunc[T any](f func(a, b T) T, commutative bool) Op {
	u := &userOp{elem: layout.TypeFor[T](), commutative: commutative}
	if f != nil {
		u.combine = func(dst, a, b []byte) {
			result, left, right := layout.As[T](dst), layout.As[T](a), layout.As[T](b)
			for i := range result {
				result[i] = f(left[i], right[i])
			}
		}
	}
	return Op{kernel.User, u}
}

type userOp struct {
	elem        *layout.Type
	combine     kernel.ReduceFunc
	commutative bool
}

func (u *userOp) accepts(elem *layout.Type) bool {
	return u.elem.Err == nil && u.elem.Size > 0 && u.elem.Signature == elem.Signature
}
