package dense

import (
	"fmt"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/parley-mpi/parley/internal/argcheck"
	"github.com/parley-mpi/parley/internal/kernel/huge"
	"github.com/parley-mpi/parley/internal/kernel/linalg"
	"github.com/parley-mpi/parley/mpi"
)

// maxSide keeps the number of bytes in a matrix within an int.
const maxSide = 1 << 29

// A Matrix is a matrix of float64, of which each rank of a grid holds a part.
type Matrix struct {
	part[float64]
}

// A part is one rank's share of a matrix.
type part[T linalg.Float] struct {
	grid       *Grid
	rows, cols axis
	kernels    *linalg.Kernels[T]
	local      linalg.Mat[T] // with the padding that the kernels want
}

// New returns a matrix of zeros.
func New(g *Grid, rows, cols int) (*Matrix, error) {
	if err := g.ballot.Cast(g.all, nil, "a matrix's size", rows, cols); err != nil {
		return nil, err
	}
	if rows < 1 || cols < 1 {
		return nil, fmt.Errorf("%w: a matrix of %d x %d", ErrShape, rows, cols)
	}
	if rows > maxSide || cols > maxSide {
		return nil, fmt.Errorf("dense: %w: %d x %d, where a side is at most %d", mpi.ErrSize, rows, cols, maxSide)
	}
	r := axis{rows, g.blockFor(rows), g.column.Size(), g.column.Rank()}
	c := axis{cols, g.blockFor(cols), g.row.Size(), g.row.Rank()}
	if err := checkRoom(g, rows, cols, r.count()*linalg.Stride[float64](c.count())); err != nil {
		return nil, err
	}
	return &Matrix{newPart(g, r, c, g.kernels)}, nil
}

// checkRoom refuses a matrix of which some host cannot hold its ranks' elements.
func checkRoom(g *Grid, rows, cols, elements int) error {
	return argcheck.Room(g.all, 8*float64(elements), "a dense matrix of %d x %d", rows, cols)
}

func newPart[T linalg.Float](g *Grid, rows, cols axis, k *linalg.Kernels[T]) part[T] {
	stride := linalg.Stride[T](cols.count())
	local := linalg.Mat[T]{Data: huge.Make[T](rows.count() * stride), Rows: rows.count(), Cols: k.Pad(cols.count()), Stride: stride}
	return part[T]{g, rows, cols, k, local}
}

// deep returns the part with blocks that suit products and substitutions. Only a rank that is alone has the choice.
func (p *part[T]) deep() part[T] {
	q := *p
	if p.grid.alone() {
		q.rows.block, q.cols.block = onePanel, onePanel
	}
	return q
}

// elements returns the part without its padding.
func (p *part[T]) elements() linalg.Mat[T] { return p.local.Slice(0, p.local.Rows, 0, p.cols.count()) }

// Dims returns the numbers of rows and columns. It is local.
func (m *Matrix) Dims() (rows, cols int) { return m.rows.n, m.cols.n }

// Block returns the numbers of rows and columns in a block. It is local.
func (m *Matrix) Block() (rows, cols int) { return m.rows.block, m.cols.block }

// Owner returns the rank that holds the element in row i and column j. It is local,
// and panics if there is no such element.
func (m *Matrix) Owner(i, j int) int {
	if uint(i) >= uint(m.rows.n) || uint(j) >= uint(m.cols.n) {
		panic(fmt.Sprintf("dense: no element (%d, %d) in a matrix of %d x %d", i, j, m.rows.n, m.cols.n))
	}
	return m.grid.rank(m.rows.owner(i), m.cols.owner(j))
}

// Set sets an element if this rank is its [Matrix.Owner], and otherwise does nothing. It is local.
func (m *Matrix) Set(i, j int, value float64) {
	if m.Owner(i, j) == m.grid.all.Rank() {
		m.local.Row(m.rows.before(i))[m.cols.before(j)] = value
	}
}

// Fill sets each element that this rank holds to f of its row and column. It is local.
func (m *Matrix) Fill(f func(i, j int) float64) {
	cols := m.cols.indices()
	for r, i := range m.rows.indices() {
		row := m.local.Row(r)
		for c, j := range cols {
			row[c] = f(i, j)
		}
	}
}

// Local returns this rank's part of the matrix, which is not a copy, and the rows and columns
// of the whole that it consists of. The part is empty if either list is. It is local.
func (m *Matrix) Local() (part *mat.Dense, rows, cols []int) {
	part = new(mat.Dense)
	if e := m.elements(); e.Rows > 0 && e.Cols > 0 {
		part.SetRawMatrix(blas64.General{Rows: e.Rows, Cols: e.Cols, Stride: e.Stride, Data: e.Data})
	}
	return part, m.rows.indices(), m.cols.indices()
}

// Clone returns a copy of the matrix. It is local.
func (m *Matrix) Clone() *Matrix {
	clone := &Matrix{newPart(m.grid, m.rows, m.cols, m.kernels)}
	copy(clone.local.Data, m.local.Data)
	return clone
}
