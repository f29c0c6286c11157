package fft

import (
	"cmp"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/parley-mpi/parley/mpi"
)

// Scatter returns the caller's [Block] of the rows of root's matrix. Other ranks
// may pass nil. A sequence is a matrix of one column.
func Scatter(c *mpi.Comm, m mat.CMatrix, root int) ([]complex128, error) {
	x, err := scatterRows[complex128](c, m, root)
	return x, failed("Scatter", err)
}

// ScatterReal is [Scatter] for real numbers.
func ScatterReal(c *mpi.Comm, m mat.Matrix, root int) ([]float64, error) {
	x, err := scatterRows[float64](c, m, root)
	return x, failed("ScatterReal", err)
}

// Gather undoes [Scatter]: root gets the rows × cols matrix of which each rank
// passes its [Block], and other ranks get nil. For a spectrum in [Transposed] order,
// exchange rows and cols, and take the result's T.
func Gather(c *mpi.Comm, block []complex128, rows, cols, root int) (*mat.CDense, error) {
	x, err := gatherRows(c, block, rows, cols, root)
	if x == nil {
		return nil, failed("Gather", err)
	}
	return mat.NewCDense(rows, cols, x), nil
}

// GatherReal is [Gather] for real numbers.
func GatherReal(c *mpi.Comm, block []float64, rows, cols, root int) (*mat.Dense, error) {
	x, err := gatherRows(c, block, rows, cols, root)
	if x == nil {
		return nil, failed("GatherReal", err)
	}
	return mat.NewDense(rows, cols, x), nil
}

// A gonumMatrix is a [mat.Matrix] or a [mat.CMatrix].
type gonumMatrix[T any] interface {
	Dims() (rows, cols int)
	At(i, j int) T
}

func scatterRows[T any](c *mpi.Comm, m gonumMatrix[T], root int) (block []T, err error) {
	t, own := teamOf(c), error(nil)
	var shape [2]int
	switch {
	case t.rank != root:
		own = t.checkRoot(root)
	case m == nil || reflect.ValueOf(m).Kind() == reflect.Pointer && reflect.ValueOf(m).IsNil():
		own = complaint("the root's matrix is nil")
	default:
		shape[0], shape[1] = m.Dims()
		own = checkShape(1, shape[:]...)
	}
	if err := t.agree(own, "the root", [3]int{root}); err != nil {
		return nil, err
	}
	whole := make([]T, shape[0]*shape[1])
	for i := range whole {
		whole[i] = m.At(i/shape[1], i%shape[1])
	}
	if t.alone() {
		return whole, nil
	}
	if err := mpi.Bcast(c, shape[:], root); err != nil {
		return nil, err
	}
	counts, displs := t.counts(blocks{shape[0], shape[1]})
	block = make([]T, counts[t.rank])
	if err := mpi.Scatterv(c, whole, counts, displs, block, root); err != nil {
		return nil, err
	}
	return block, nil
}

func gatherRows[T any](c *mpi.Comm, block []T, rows, cols, root int) (whole []T, err error) {
	t := teamOf(c)
	own := cmp.Or(t.checkRoot(root), checkShape(1, rows, cols), checkLen("the block", len(block), t.own(rows).len()*cols))
	if err := t.agree(own, "the shape or the root", [3]int{rows, cols, root}); err != nil {
		return nil, err
	}
	if t.alone() {
		return slices.Clone(block), nil
	}
	if t.rank == root {
		whole = make([]T, rows*cols)
	}
	counts, displs := t.counts(blocks{rows, cols})
	if err := mpi.Gatherv(c, block, whole, counts, displs, root); err != nil {
		return nil, err
	}
	return whole, nil
}

func (t *team) checkRoot(root int) error {
	if root < 0 || root >= t.size {
		return complain("the root is %d: want 0 to %d", root, t.size-1)
	}
	return nil
}

func (t *team) counts(b blocks) (counts, displs []int) {
	for rank := range t.size {
		s := b.of(t, rank)
		counts, displs = append(counts, s.len()), append(displs, s.start)
	}
	return counts, displs
}
