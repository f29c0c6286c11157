// Package linalg does dense linear algebra on one core, in float32 and float64.
//
// Matrices are stored by rows, which makes a row exchange a pair of plain copies
// and lets products and triangular solves share one register tile: vectors run
// along the rows of the result, and elements of the left operand are broadcast.
// So the left operand is never packed. Only the search for pivots wants columns,
// and its kernel transposes a strip one vector wide.
//
// The assembly works on whole vectors. Columns that are left over go to the
// twins in Go, so callers that want speed pad their rows; see [Kernels.Pad].
// The program in ../gen/linalg writes the files named kernels_*.
package linalg

import (
	"github.com/parley-mpi/parley/internal/kernel/huge"
	"github.com/parley-mpi/parley/internal/kernel/isa"
)

//go:generate go run -C ../gen ./linalg -dir ../linalg

// Kernels are the routines of one instruction set, with their scratch space.
// They serve one goroutine at a time.
type Kernels[T Float] struct {
	assembly[T]
	run    tiles[T] // here, since an argument would escape to the heap
	sums   [maxLanes]T
	packed []T // a block of a right operand
	strip  []T // the transposed columns that are being factored
}

// assembly lists the generated routines of an instruction set. The zero value has none.
type assembly[T Float] struct {
	lanes  int // elements in a vector
	height int // rows in the tallest tile

	// update and solve are indexed by the logarithm of a tile's rows, and by its vectors less one.
	update, solve [4][tileVectors]func(t *tiles[T])

	// factor is factorTwin on a strip one vector wide, through scratch of rows+2*lanes vectors.
	// It also swaps so many bytes of the whole rows, which start at whole. All strides are in bytes.
	factor func(a *T, stride, rows int, pivots *int, steps int, scratch, whole *T, bytes int)
	// swap is swapTwin on so many bytes of each row.
	swap func(a *T, stride, bytes int, pivots *int, count int)
	// dots sets sums, which has room for maxLanes, to dotRows rows of a times x.
	dots func(a *T, stride, bytes int, x, sums *T)
	// round is Round on so many bytes of src, with a vector for the sum. It is for float64 only.
	round func(dst *float32, src *T, bytes int, sums *T)
}

const (
	tileVectors = 3  // across the widest tile
	maxLanes    = 16 // of any instruction set
	dotRows     = 8
)

// New returns the kernels of an instruction set, which must be usable.
func New[T Float](set isa.Set) *Kernels[T] {
	k := new(Kernels[T])
	singles, doubles := generated(set)
	switch a := any(&k.assembly).(type) {
	case *assembly[float32]:
		*a = singles
	case *assembly[float64]:
		*a = doubles
	}
	return k
}

// Pad returns the least number of columns, from cols up, that leaves none to the twins.
// It is never more than [Stride] gives.
func (k *Kernels[T]) Pad(cols int) int {
	if k.lanes == 0 {
		return cols
	}
	return (cols + k.lanes - 1) & -k.lanes
}

// whole returns how many of so many columns the assembly can take.
func (k *Kernels[T]) whole(cols int) int { return cols & -k.lanes }

// width returns the columns in the widest tile.
func (k *Kernels[T]) width() int { return tileVectors * max(k.lanes, 1) }

// Grow returns n elements of *scratch, which it replaces if that is too short.
func Grow[T Float](scratch *[]T, n int) []T {
	if len(*scratch) < n {
		*scratch = huge.Make[T](n)
	}
	return (*scratch)[:n]
}
