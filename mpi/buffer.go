package mpi

import (
	"fmt"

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

// A Layout selects elements of a slice, for use in a [View]. The zero Layout
// selects all. A Layout is immutable, and faster when it is reused.
type Layout struct{ layout *layout.Layout }

// Vector returns the Layout of count blocks of blockLen elements each, whose
// starts are stride elements apart. A column of a row-major matrix is
// Vector(rows, 1, columns).
func Vector(count, blockLen, stride int) Layout {
	return Layout{layout.Vector(count, blockLen, stride)}
}

// View returns the Buffer of the elements of x that l selects, from x[0] on.
// They travel as if they lay side by side, so the other rank may use another
// layout, or none.
func View[T any](x []T, l Layout) Buffer { return Slice(x).view(l) }

func (b Buffer) view(l Layout) Buffer {
	if l.layout == nil {
		return b
	}
	data, err := l.layout.Select(b.data(), b.elem.Size)
	if err != nil {
		return Buffer{elem: &layout.Type{Err: layoutError{err}}}
	}
	return Buffer{data.Whole(), b.elem}
}

// A layoutError travels in place of an element type, so that Buffer stays small.
type layoutError struct{ error }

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
