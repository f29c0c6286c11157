package mpi

import (
	"fmt"
	"unsafe"

	"github.com/parley-mpi/parley/internal/layout"
)

// A Buffer is the memory of a message: a slice's elements, or some of them.
// The zero Buffer is empty. A Buffer that is not valid makes the call that it
// is given to fail.
type Buffer struct {
	memory layout.Whole
	elem   *layout.Type // nil only in the zero Buffer
}

// Slice returns the Buffer of all the elements of x.
func Slice[T any](x []T) Buffer { return Buffer{layout.WholeOf(x), layout.TypeFor[T]()} }

// View returns the Buffer of what l selects from x, with its origin at x[0].
// That travels as if it lay side by side, so the other rank may use another
// layout, or none. A layout that leaves x makes the Buffer invalid.
//
// The Buffer's elements, which counts refer to, are those that l is built from.
// If l mixes types, each instance of it is one element.
func View[T any](x []T, l Layout) Buffer { return Slice(x).view(0, 1, l) }

// ViewN is a [View] of count instances of l, each one extent after the last.
func ViewN[T any](x []T, count int, l Layout) Buffer { return Slice(x).view(0, count, l) }

// ViewAt is [ViewN] with the origin at x[origin], for a layout that reaches
// backwards.
func ViewAt[T any](x []T, origin, count int, l Layout) Buffer { return Slice(x).view(origin, count, l) }

func (b Buffer) view(origin, count int, l Layout) Buffer {
	if b.elem.Err != nil {
		return b
	}
	plan, err := l.layout.Compile(b.elem)
	if err != nil {
		return Invalid(err)
	}
	size, length := max(b.elem.Size, 1), b.memory.Len()
	switch {
	case origin != 0 && uint(origin) > uint(length/size):
		return Invalid(fmt.Errorf("the origin %d is outside a slice of %d elements", origin, length/size))
	case plan.Elem != b.elem && plan.Size > 0 && !b.elem.MayHold(plan.Elem):
		return Invalid(fmt.Errorf("%v selects %v from a slice of %v", l, plan.Elem.Signature, b.elem.Go))
	}
	data, err := plan.Select(b.data(), origin*size, count)
	if err == nil {
		return Buffer{data.Whole(), plan.Elem}
	}
	switch low, high, err := plan.Span(count); {
	case err != nil:
		return Invalid(fmt.Errorf("a view of %d times %v %w", count, l, err))
	case origin*size+low < 0:
		return Invalid(fmt.Errorf("%v starts %d bytes before the slice", l, -low-origin*size))
	default:
		return Invalid(fmt.Errorf("%v spans %d elements, but the slice has %d", l, origin+(high+size-1)/size, length/size))
	}
}

// UnsafeView returns the Buffer of count instances of l with their origin at
// base, for memory that Go does not manage. If base is nil, the displacements of
// l are addresses. Elements that l leaves open are bytes.
//
// Nothing checks that the memory exists or is free of pointers: a wrong layout
// corrupts the program.
func UnsafeView(base unsafe.Pointer, count int, l Layout) Buffer {
	plan := l.layout.Closed()
	if memory, ok := plan.Solid(base, count); ok {
		return Buffer{memory, plan.Elem}
	}
	return l.unsafeView(base, count)
}

func (l Layout) unsafeView(base unsafe.Pointer, count int) Buffer {
	plan, err := l.inBytes()
	if err != nil {
		return Invalid(err)
	}
	data, err := plan.Raw(base, count)
	if err != nil {
		return Invalid(fmt.Errorf("a view of %d times %v %w", count, l, err))
	}
	return Buffer{data.Whole(), plan.Elem}
}

// Invalid returns a Buffer that fails any call that uses it, with an [ErrBuffer]
// that also wraps err. A collective then fails on the other ranks too, where
// leaving out the call would have them wait.
func Invalid(err error) Buffer { return Buffer{elem: &layout.Type{Err: layoutError{err}}} }

// A layoutError travels in place of an element type, so that Buffer stays small.
type layoutError struct{ error }

func (e layoutError) Unwrap() error { return e.error }

// Len returns the number of elements.
func (b Buffer) Len() int {
	if b.memory.Len() == 0 {
		return 0
	}
	return b.memory.Len() / b.elem.Size
}

func (b Buffer) data() layout.Data { return b.memory.Data() }

func (b Buffer) signature() layout.Signature {
	if b.elem == nil {
		return 0
	}
	return b.elem.Signature
}

// usable is the quick form of check.
func (b Buffer) usable(receive bool) bool {
	return (b.elem == nil || b.elem.Err == nil) && (!receive || !b.data().Repeats())
}

func (b Buffer) check(receive bool) error {
	switch {
	case b.usable(receive):
		return nil
	case b.elem.Err == nil:
		return fmt.Errorf("%w: the blocks of a layout that receives must not overlap", ErrBuffer)
	}
	if _, ok := b.elem.Err.(layoutError); ok { //nolint:errorlint // never wrapped
		return fmt.Errorf("%w: %w", ErrBuffer, b.elem.Err)
	}
	return fmt.Errorf("%w: %w", ErrType, b.elem.Err)
}

// packed returns a contiguous copy of data.
func packed(data layout.Data) layout.Data {
	clone := contiguous(data.Len())
	layout.Copy(clone, data)
	return clone
}

// contiguous returns new memory that is aligned for any element type.
func contiguous(bytes int) layout.Data {
	return layout.Of(make([]uint64, (bytes+7)/8)).Slice(0, bytes)
}

// amount describes a number of bytes in elements of a type.
func amount(bytes int, elem *layout.Type) string {
	if elem == nil || elem.Size == 0 || bytes%elem.Size != 0 {
		return fmt.Sprintf("%d bytes", bytes)
	}
	return fmt.Sprintf("%d %v", bytes/elem.Size, elem.Go)
}
