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
	if err == nil {
		err = c.Mul(a, b)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Mul sets m to the product of two other matrices on its grid. Unlike the function [Mul] it needs
// no new memory for the result, which is most of the time of a small or a shallow product.
func (m *Matrix) Mul(a, b *Matrix) error {
	switch err := conform(a, b, "multiply"); {
	case err != nil:
		return err
	case m.grid != a.grid || m == a || m == b:
		return fmt.Errorf("%w: a product must go to a third matrix on the same grid", ErrShape)
	case m.rows.n != a.rows.n || m.cols.n != b.cols.n:
		return fmt.Errorf("%w: a product of %d x %d does not fit %d x %d", ErrShape, a.rows.n, b.cols.n, m.rows.n, m.cols.n)
	case m.grid.alone():
		m.multiply(a.elements(), b.local, linalg.Replace)
		return nil
	case b.cols.n <= thin:
		return m.setColumns(b, a.mulVec)
	}
	return m.summa(a, b)
}

// summa adds up products of some of a's columns and those of b's rows. It takes the columns of one
// column of ranks after another, several blocks at a time, since a deep product is the faster.
func (m *Matrix) summa(a, b *Matrix) error {
	var left, right []float64
	block, effect := a.cols.block, linalg.Replace
	depth, stride := max(1, onePanel/block)*block, linalg.Stride[float64](b.local.Cols)
	for owner := range a.cols.ranks {
		for j, count := 0, a.cols.at(owner).count(); j < count; j += depth {
			columns, err := share(a.grid.row, owner, a.local.Slice(0, a.local.Rows, j, min(j+depth, count)), &left)
			if err != nil {
				return err
			}
			rows := linalg.Mat[float64]{Data: linalg.Grow(&right, columns.Cols*stride), Rows: columns.Cols, Cols: b.local.Cols, Stride: stride}
			for i := 0; i < rows.Rows; i += block {
				k := (j+i)*a.cols.ranks + owner*block
				some := rows.Slice(i, min(i+block, rows.Rows), 0, rows.Cols)
				if err := broadcast(b.grid.column, b.rows.owner(k), some, b.rowsAt(k)); err != nil {
					return err
				}
			}
			m.multiply(columns, rows, effect)
			effect = linalg.Add
		}
	}
	return nil
}

func (m *Matrix) multiply(a, b linalg.Mat[float64], effect linalg.Effect) {
	m.grid.meter.Do(productFlops(a.Rows, a.Cols, m.cols.count()), func() { m.kernels.Multiply(m.local, a, b, effect) })
}

// thin is the most columns that are best taken one by one, as vectors, so that the other matrix need not travel.
const thin = 3

// setColumns sets each column of m to f of that column of b, which may be m.
func (m *Matrix) setColumns(b *Matrix, f func([]float64) ([]float64, error)) error {
	for j := range b.cols.n {
		own := make([]float64, b.local.Rows)
		for r := 0; r < len(own) && b.cols.owns(j); r++ {
			own[r] = b.local.Row(r)[b.cols.before(j)]
		}
		column, err := b.addRows(own)
		if err == nil {
			column, err = f(column)
		}
		if err != nil {
			return err
		}
		if m.cols.owns(j) {
			for r, i := range m.rows.indices() {
				m.local.Row(r)[m.cols.before(j)] = column[i]
			}
		}
	}
	return nil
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

// rowsAt returns the block of rows that starts at k. Only its shape is right where it is not held.
func (p *part[T]) rowsAt(k int) linalg.Mat[T] {
	i := p.rows.before(k)
	return p.local.Slice(i, i+p.rows.end(k)-k, 0, p.local.Cols)
}

// share returns the root's block on every rank of c. The others give only its shape.
func share(c *mpi.Comm, root int, block linalg.Mat[float64], buffer *[]float64) (linalg.Mat[float64], error) {
	if c.Size() == 1 {
		return block, nil
	}
	// The stride, unlike the padding, is the same whatever a host's instruction set.
	shared := block
	shared.Stride = linalg.Stride[float64](block.Cols)
	shared.Data = linalg.Grow(buffer, shared.Rows*shared.Stride)
	return shared, broadcast(c, root, shared, block)
}

// broadcast sets dst to the root's block. It has one stride on all ranks.
func broadcast(c *mpi.Comm, root int, dst, block linalg.Mat[float64]) error {
	if c.Rank() == root {
		dst.Copy(block)
	}
	return mpi.Bcast(c, dst.Data[:dst.Rows*dst.Stride], root)
}

// MulVec returns the product of the matrix and x.
func (m *Matrix) MulVec(x []float64) ([]float64, error) {
	if err := checkVector(m.grid.all, "x", x, m.cols.n); err != nil {
		return nil, err
	}
	return m.mulVec(x)
}

func (m *Matrix) mulVec(x []float64) ([]float64, error) {
	own, sums := x, make([]float64, m.local.Rows)
	if m.cols.ranks > 1 {
		own = make([]float64, m.cols.count())
		m.cols.take(own, x)
	}
	m.grid.meter.Do(productFlops(len(sums), len(own), 1), func() { m.kernels.UpdateVec(sums, m.elements(), own) })
	negate(sums)
	return m.addRows(sums)
}

// addRows takes a term for each local row, and returns their totals for all rows. It may overwrite the terms.
func (m *Matrix) addRows(terms []float64) ([]float64, error) {
	totals := terms
	if m.rows.ranks > 1 {
		totals = make([]float64, m.rows.n)
		m.rows.put(totals, terms)
	}
	if m.grid.alone() {
		return totals, nil
	}
	if err := mpi.Allreduce(m.grid.all, totals, totals, mpi.Sum); err != nil {
		return nil, err
	}
	return totals, nil
}
