package fft

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/parley-mpi/parley/internal/argcheck"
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
	t := teamOf(c)
	own := argcheck.RootAmong(t.size, root)
	var shape [2]int
	if t.rank == root {
		if own = argcheck.NotNil(m); own == nil {
			shape[0], shape[1] = m.Dims()
			own = checkWhole(shape[0], shape[1])
		}
	}
	if err := t.agree(own, "the root", root); err != nil {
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
	own := cmp.Or(argcheck.RootAmong(t.size, root), checkWhole(rows, cols), checkLen("the block", len(block), t.own(rows).len()*cols))
	if err := t.agree(own, "the shape or the root", rows, cols, root); err != nil {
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

// checkWhole checks the shape of a matrix that one rank is to hold.
func checkWhole(rows, cols int) error {
	if min(rows, cols) < 1 {
		return complain("the matrix is %d by %d: want at least 1 by 1", rows, cols)
	}
	return teamOf(nil).checkRoom(rows, cols)
}

func (t *team) counts(b blocks) (counts, displs []int) {
	for rank := range t.size {
		s := b.of(t, rank)
		counts, displs = append(counts, s.len()), append(displs, s.start)
	}
	return counts, displs
}
