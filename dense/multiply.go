package dense

import (
	"fmt"

	"github.com/parley-mpi/parley/internal/kernel/linalg"
	"github.com/parley-mpi/parley/mpi"
)

// Mul returns the product of a and b, which must be on the same grid.
func Mul(a, b *Matrix) (*Matrix, error) {
	if err := conform(a, b, "multiply"); err != nil {
		return nil, err
	}
	c, err := New(a.grid, a.rows.n, b.cols.n)
	if err != nil {
		return nil, err
	}
	// This is SUMMA: a sum of products of a block of a's columns and a block of b's rows.
	var left, right []float64
	for k := 0; k < a.cols.n; k += a.cols.block {
		columns, err := a.shareColumns(k, 0, a.local.Rows, &left)
		if err != nil {
			return nil, err
		}
		rows, err := b.shareRows(k, &right)
		if err != nil {
			return nil, err
		}
		c.grid.meter.Do(productFlops(columns.Rows, columns.Cols, c.cols.count()), func() { c.kernels.Update(c.local, columns, rows) })
	}
	negate(c.local.Data)
	return c, nil
}

// productFlops is the cost of adding the product of an m x k matrix and a k x n one.
func productFlops(m, k, n int) float64 { return 2 * float64(m) * float64(k) * float64(n) }

// negate undoes the sign of the kernels, which subtract their products. It makes no negative zeros.
func negate(x []float64) {
	for i, v := range x {
		x[i] = 0 - v
	}
}

// conform returns an error unless b has a row for each of a's columns.
func conform(a, b *Matrix, verb string) error {
	if a.grid != b.grid {
		return fmt.Errorf("%w: cannot %s matrices on different grids", ErrShape, verb)
	}
	if a.cols.n != b.rows.n {
		return fmt.Errorf("%w: cannot %s %d x %d and %d x %d", ErrShape, verb, a.rows.n, a.cols.n, b.rows.n, b.cols.n)
	}
	return nil
}

// shareColumns returns local rows [from, to) of the block of columns that starts at k,
// on every rank of this row of the grid.
func (m *Matrix) shareColumns(k, from, to int, buffer *[]float64) (linalg.Mat[float64], error) {
	j := m.cols.before(k)
	return share(m.grid.row, m.cols.owner(k), m.local.Slice(from, to, j, j+m.cols.end(k)-k), buffer)
}

// shareRows returns the block of rows that starts at k, on every rank of this column of the grid.
func (m *Matrix) shareRows(k int, buffer *[]float64) (linalg.Mat[float64], error) {
	i := m.rows.before(k)
	return share(m.grid.column, m.rows.owner(k), m.local.Slice(i, i+m.rows.end(k)-k, 0, m.local.Cols), buffer)
}

// share returns the root's block on every rank of c. The others give only its shape.
func share[T linalg.Float](c *mpi.Comm, root int, block linalg.Mat[T], buffer *[]T) (linalg.Mat[T], error) {
	if c.Size() == 1 {
		return block, nil
	}
	// The stride, unlike the padding, is the same whatever a host's instruction set.
	stride := linalg.Stride[T](block.Cols)
	shared := linalg.Mat[T]{Data: linalg.Grow(buffer, block.Rows*stride), Rows: block.Rows, Cols: block.Cols, Stride: stride}
	if c.Rank() == root {
		shared.Copy(block)
	}
	return shared, mpi.Bcast(c, shared.Data, root)
}

// MulVec returns the product of the matrix and x.
func (m *Matrix) MulVec(x []float64) ([]float64, error) {
	if err := checkVector(m.grid.all, "x", x, m.cols.n); err != nil {
		return nil, err
	}
	own, sums := make([]float64, m.cols.count()), make([]float64, m.local.Rows)
	for c, j := range m.cols.indices() {
		own[c] = x[j]
	}
	m.grid.meter.Do(productFlops(len(sums), len(own), 1), func() { m.kernels.UpdateVec(sums, m.elements(), own) })
	negate(sums)
	return m.addRows(sums)
}

// addRows takes a term for each local row, and returns their totals for all rows.
func (m *Matrix) addRows(terms []float64) ([]float64, error) {
	totals := make([]float64, m.rows.n)
	for r, i := range m.rows.indices() {
		totals[i] = terms[r]
	}
	if err := mpi.Allreduce(m.grid.all, totals, totals, mpi.Sum); err != nil {
		return nil, err
	}
	return totals, nil
}
