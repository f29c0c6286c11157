package mpi

import (
	"fmt"

	"github.com/parley-mpi/parley/internal/layout"
)

// A Layout is the standard's datatype: it selects memory, for use in a [View].
//
// The zero Layout is one element of whatever slice it is applied to, and [TypeOf]
// is one of a given type. Each method that returns a Layout builds on instances
// of its receiver, and the functions of the same names build on the zero Layout.
// Strides and displacements may be negative. Layouts nest up to 1,000 deep, and
// their sizes and displacements stay below 2^60 bytes.
//
// A Layout is immutable, and is compiled on its first use, so reuse it. Bad
// arguments surface when it is used or measured.
type Layout struct{ layout *layout.Layout }

// TypeOf returns the Layout of one T. It is the whole of a Go struct, padding
// included, as in a [Slice].
func TypeOf[T any]() Layout { return Layout{layout.TypeFor[T]().Layout} }

// Contiguous returns the Layout of count instances of l, each one extent after
// the last.
func (l Layout) Contiguous(count int) Layout { return Layout{l.layout.Contiguous(count)} }

// Vector returns the Layout of count blocks of blockLen instances of l, whose
// starts are stride extents apart.
func (l Layout) Vector(count, blockLen, stride int) Layout {
	return Layout{l.layout.Vector(count, blockLen, stride, layout.Extents)}
}

// Hvector is Vector with a stride in bytes.
func (l Layout) Hvector(count, blockLen, stride int) Layout {
	return Layout{l.layout.Vector(count, blockLen, stride, layout.Bytes)}
}

// Indexed returns the Layout whose block i has blockLens[i] instances of l, and
// starts displs[i] extents from the origin.
func (l Layout) Indexed(blockLens, displs []int) Layout {
	return Layout{l.layout.Indexed(blockLens, displs, layout.Extents)}
}

// Hindexed is Indexed with displacements in bytes.
func (l Layout) Hindexed(blockLens, displs []int) Layout {
	return Layout{l.layout.Indexed(blockLens, displs, layout.Bytes)}
}

// IndexedBlock is Indexed with blocks of one length.
func (l Layout) IndexedBlock(blockLen int, displs []int) Layout {
	return Layout{l.layout.IndexedBlock(blockLen, displs, layout.Extents)}
}

// HindexedBlock is IndexedBlock with displacements in bytes.
func (l Layout) HindexedBlock(blockLen int, displs []int) Layout {
	return Layout{l.layout.IndexedBlock(blockLen, displs, layout.Bytes)}
}

// Struct returns the Layout whose block i has blockLens[i] instances of
// layouts[i], and starts displs[i] bytes from the origin. Like every extent that
// Resized has not set, its own is rounded up to the alignment of its types.
func Struct(blockLens, displs []int, layouts []Layout) Layout {
	members := make([]*layout.Layout, len(layouts))
	for i, l := range layouts {
		members[i] = l.layout
	}
	return Layout{layout.Struct(blockLens, displs, members)}
}

// Resized returns l with another lower bound and extent, in bytes. They stick:
// the bounds of a layout that contains resized ones come from those alone.
func (l Layout) Resized(lb, extent int) Layout { return Layout{l.layout.Resized(lb, extent)} }

// Untyped returns the Layout of the same memory as bytes of type [Packed], which
// match any type.
func (l Layout) Untyped() Layout { return Layout{l.layout.Untyped()} }

// An Order says which index of an array varies fastest in memory.
type Order = layout.Order

const (
	RowMajor    = layout.RowMajor    // the last, as in Go and C
	ColumnMajor = layout.ColumnMajor // the first, as in Fortran
)

// Subarray returns the Layout of a block of an array of l. In dimension i, the
// array has sizes[i] indexes, and the block the subsizes[i] from starts[i] on.
// Its extent is that of the whole array.
func (l Layout) Subarray(sizes, subsizes, starts []int, order Order) Layout {
	return Layout{l.layout.Subarray(sizes, subsizes, starts, order)}
}

// A Distribution says how [Darray] deals out a dimension.
type Distribution = layout.Distribution

const (
	DistributeBlock  = layout.Block     // one block to each rank; by default, the shortest that suffices
	DistributeCyclic = layout.Cyclic    // blocks in turn; by default, of one index
	DistributeNone   = layout.Undivided // all in one block
)

// Darray returns the Layout of one rank's share of an array of l. Dimension i has
// sizes[i] indexes, which are dealt out to grid[i] ranks in blocks of
// blockLens[i], where 0 asks for the default. The ranks form the grid in row-major
// order, whatever the array's. The extent is that of the whole array.
func (l Layout) Darray(ranks, rank int, sizes []int, distributions []Distribution, blockLens, grid []int, order Order) Layout {
	return Layout{l.layout.Darray(ranks, rank, sizes, distributions, blockLens, grid, order)}
}

// Contiguous is [Layout.Contiguous] for elements.
func Contiguous(count int) Layout { return Layout{}.Contiguous(count) }

// Vector is [Layout.Vector] for elements. A column of a row-major matrix is
// Vector(rows, 1, columns).
func Vector(count, blockLen, stride int) Layout { return Layout{}.Vector(count, blockLen, stride) }

// Indexed is [Layout.Indexed] for elements.
func Indexed(blockLens, displs []int) Layout { return Layout{}.Indexed(blockLens, displs) }

// IndexedBlock is [Layout.IndexedBlock] for elements.
func IndexedBlock(blockLen int, displs []int) Layout { return Layout{}.IndexedBlock(blockLen, displs) }

// Subarray is [Layout.Subarray] for elements.
func Subarray(sizes, subsizes, starts []int, order Order) Layout {
	return Layout{}.Subarray(sizes, subsizes, starts, order)
}

// Darray is [Layout.Darray] for elements.
func Darray(ranks, rank int, sizes []int, distributions []Distribution, blockLens, grid []int, order Order) Layout {
	return Layout{}.Darray(ranks, rank, sizes, distributions, blockLens, grid, order)
}

// Measures describe a Layout, in bytes.
type Measures struct {
	Size               int // of what it selects
	LB, Extent         int // its lower bound, and the distance between instances
	TrueLB, TrueExtent int // the bounds of what it selects, without padding or Resized
}

// Measure returns the measures of l, or what is wrong with it. An element whose
// type is open counts as one byte.
func (l Layout) Measure() (Measures, error) {
	plan, err := l.inBytes()
	if err != nil {
		return Measures{}, localError("Measure", fmt.Errorf("%w: %w", ErrArg, err))
	}
	return Measures(plan.Measures), nil
}

// Elements returns how many values of basic types the first bytes of a message
// of instances of l hold. It is Undefined if those end inside a value, or if l
// is not valid.
func (l Layout) Elements(bytes int) int {
	if plan, err := l.inBytes(); err == nil && bytes >= 0 {
		if count, whole := plan.Elements(bytes); whole {
			return count
		}
	}
	return Undefined
}

// Descends reports whether some run of bytes that l selects starts before the one that
// precedes it. The standard forbids that in the view of a file; [File.SetView] allows it
// if the file is only read.
func (l Layout) Descends() bool {
	plan, err := l.inBytes()
	if err != nil || plan.Ascends(plan.Size) {
		return false
	}
	last := plan.TrueLB
	for at := range plan.Runs(0, plan.Size) {
		if at < last {
			return true
		}
		last = at
	}
	return false
}

// String names the outermost constructor.
func (l Layout) String() string { return l.layout.String() }

func (l Layout) inBytes() (*layout.Plan, error) { return l.layout.Compile(layout.TypeFor[byte]()) }
