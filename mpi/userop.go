package mpi

import (
	"cmp"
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
	u := newUserOp[T](commutative)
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
	u := newUserOp[T](commutative)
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

// OpView is [OpCreate] for the instances of a layout, which may mix types. F gets
// two pieces of memory that each hold count instances as l lays them out, the first
// with its origin so many bytes in. That may be outside the piece, if l selects
// nothing near its origin. The operation applies to views of l, and to other buffers
// with the same sequence of basic types.
func OpView(l Layout, f func(in, inout []byte, origin, count int), commutative bool) Op {
	plan, err := l.inBytes()
	if err != nil || f == nil {
		return OpCreate[byte](nil, commutative)
	}
	spares := sync.Pool{New: func() any { return new([]byte) }}
	// spread copies packed instances to their places in spare memory.
	spread := func(spare *[]byte, packed []byte) (memory []byte, data layout.Data, origin int) {
		count := len(packed) / plan.Size
		low, high, _ := plan.Span(count) // a buffer has held as many
		low &^= maxBasicSize - 1
		if n := high - low + max(plan.Extent, 0); cap(*spare) < n { // f may copy whole extents
			*spare = contiguous(n + maxBasicSize - n%maxBasicSize).Bytes()
		}
		memory = (*spare)[:high-low]
		data, _ = plan.Select(layout.Of(memory), -low, count)
		data.Unpack(packed)
		return memory, data, -low
	}
	dense := plan.TrueLB == 0 && plan.Extent == plan.Size && plan.Dense(plan.Size)
	combine := func(dst, a, b []byte) {
		if len(dst) == 0 {
			return
		}
		a, b = a[:len(dst)], b[:len(dst)]
		if dense && &dst[0] != &a[0] {
			copy(dst, b)
			f(a, dst, 0, len(dst)/plan.Size)
			return
		}
		left, right := spares.Get().(*[]byte), spares.Get().(*[]byte)
		defer spares.Put(left)
		defer spares.Put(right)
		in, _, origin := spread(left, a)
		inout, result, _ := spread(right, b)
		f(in, inout, origin, len(dst)/plan.Size)
		result.Pack(dst)
	}
	return Op{kernel.User, &userOp{elem: cmp.Or(plan.Elem, layout.TypeFor[byte]()), size: plan.Size, combine: combine, commutative: commutative}}
}

// InForeground returns op for a function that must not run while the program computes,
// such as one in C. A nonblocking collective then calls it only from a goroutine that
// waits or tests, for that collective or for anything else, and does not go on without one.
func (op Op) InForeground() Op {
	if op.user != nil {
		u := *op.user
		u.foreground, op.user = true, &u
	}
	return op
}

type userOp struct {
	elem        *layout.Type
	size        int // of what it takes at a time
	combine     kernel.ReduceFunc
	commutative bool
	foreground  bool
	number      int32 // from 1, if it is registered
}

func newUserOp[T any](commutative bool) *userOp {
	elem := layout.TypeFor[T]()
	return &userOp{elem: elem, size: elem.Size, commutative: commutative}
}

func (u *userOp) accepts(elem *layout.Type) bool {
	return u.elem.Err == nil && u.size > 0 && u.elem.Signature == elem.Signature
}
