package dense

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/parley-mpi/parley/internal/kernel/linalg"
	"github.com/parley-mpi/parley/mpi"
)

// Solve overwrites b with the solution of A*X = B.
// It returns [ErrNotFinite] if b holds NaN or infinity, or the solution overflows.
func (lu *LU) Solve(b *Matrix) error {
	a := lu.factors
	if err := conform(a, b, "solve with"); err != nil {
		return err
	}
	if a == b {
		return fmt.Errorf("%w: the right-hand sides are the factors themselves", ErrShape)
	}
	if err := b.checkFinite("the right-hand sides"); err != nil {
		return err
	}
	if b.cols.n <= thin {
		return b.setColumns(b, lu.solveVec)
	}
	if err := lu.substituteAll(b.deep()); err != nil {
		return err
	}
	return b.checkFinite("the solution")
}

// substituteAll overwrites b with the solution. The factors travel along the rows of the grid, a block of columns at a time.
func (lu *LU) substituteAll(b part[float64]) error {
	a, swaps := lu.factors.deep(), swapper[float64]{part: &b}
	for k := 0; k < a.rows.n; k += a.rows.block {
		pivots := slices.Clone(lu.pivots[k:a.rows.end(k)])
		for i := range pivots {
			pivots[i] -= k
		}
		if err := swaps.swap(k, pivots, 0, b.cols.count()); err != nil {
			return err
		}
	}

	var left, right []float64
	for k, lower := range substitutions(a.rows) {
		// The block of columns at k is shared from the diagonal outwards, over local rows [from, to).
		first, end := a.rows.before(k), a.rows.before(a.rows.end(k))
		from, to, restFrom, restTo, solve := 0, end, 0, first, a.kernels.SolveUpper
		if lower {
			from, to, restFrom, restTo, solve = first, a.local.Rows, end, a.local.Rows, a.kernels.SolveLower
		}
		j := a.cols.before(k)
		columns, err := share(a.grid.row, a.cols.owner(k), a.local.Slice(from, to, j, j+a.cols.end(k)-k), &left)
		if err != nil {
			return err
		}
		if a.rows.owns(k) {
			a.grid.meter.Do(productFlops(end-first, end-first, b.cols.count())/2, func() {
				solve(columns.Slice(first-from, end-from, 0, columns.Cols), b.rowsAt(k))
			})
		}
		solved, err := share(b.grid.column, b.rows.owner(k), b.rowsAt(k), &right)
		if err != nil {
			return err
		}
		a.grid.meter.Do(productFlops(restTo-restFrom, columns.Cols, b.cols.count()), func() {
			a.kernels.Update(b.local.Slice(restFrom, restTo, 0, b.local.Cols), columns.Slice(restFrom-from, restTo-from, 0, columns.Cols), solved)
		})
	}
	return nil
}

// substitutions yields the start of each block going down, with true, and then going up, with false.
func substitutions(x axis) iter.Seq2[int, bool] {
	return func(yield func(int, bool) bool) {
		blocks := (x.n + x.block - 1) / x.block
		for step := range 2 * blocks {
			if !yield(min(step, 2*blocks-1-step)*x.block, step < blocks) {
				return
			}
		}
	}
}

// SolveVec returns the solution of A*x = b.
// It returns [ErrNotFinite] if b holds NaN or infinity, or the solution overflows.
func (lu *LU) SolveVec(b []float64) ([]float64, error) {
	if err := lu.factors.checkRightSide(b); err != nil {
		return nil, err
	}
	return lu.solveVec(slices.Clone(b))
}

// solveVec overwrites x.
func (lu *LU) solveVec(x []float64) ([]float64, error) {
	if err := substitute(&lu.factors.part, lu.pivots, x); err != nil {
		return nil, err
	}
	if err := checkFinite("the solution", x); err != nil {
		return nil, err
	}
	return x, nil
}

// substitute overwrites x with the solution for the factors in a. The factors stay
// where they are: for each block of x, a row of ranks multiplies its rows by what is known,
// and a column of ranks learns the result. The others need it only at the end.
func substitute[T linalg.Float](a *part[T], pivots []int, x []T) error {
	for i, p := range pivots {
		x[i], x[p] = x[p], x[i]
	}
	if a.grid.alone() {
		a.grid.meter.Do(productFlops(len(x), len(x), 1), func() {
			a.kernels.SolveLowerVec(a.local, x)
			a.kernels.SolveUpperVec(a.local, x)
		})
		return nil
	}
	known := make([]T, a.cols.count()) // x at the local columns
	for k, lower := range substitutions(a.rows) {
		block := x[k:a.rows.end(k)]
		i, j := a.rows.before(k), a.cols.before(k)
		if a.rows.owns(k) {
			from, to, solve := a.cols.before(k+len(block)), len(known), a.kernels.SolveUpperVec
			if lower {
				from, to, solve = 0, j, a.kernels.SolveLowerVec
			}
			if !a.cols.owns(k) {
				clear(block)
			}
			a.grid.meter.Do(productFlops(len(block), to-from, 1), func() {
				a.kernels.UpdateVec(block, a.local.Slice(i, i+len(block), from, to), known[from:to])
			})
			if err := mpi.Reduce(a.grid.row, block, block, mpi.Sum, a.cols.owner(k)); err != nil {
				return err
			}
			if a.cols.owns(k) {
				a.grid.meter.Do(productFlops(len(block), len(block), 1)/2, func() { solve(a.local.Slice(i, i+len(block), j, j+len(block)), block) })
			}
		}
		if a.cols.owns(k) {
			if err := mpi.Bcast(a.grid.column, block, a.rows.owner(k)); err != nil {
				return err
			}
			copy(known[j:], block)
		}
		if !lower && (!a.rows.owns(k) || !a.cols.owns(k)) {
			clear(block)
		}
	}
	return mpi.Allreduce(a.grid.all, x, x, mpi.Sum)
}

func (m *Matrix) checkRightSide(b []float64) error {
	if err := checkVector(m.grid.all, "b", b, m.rows.n); err != nil {
		return err
	}
	return checkFinite("b", b)
}

// checkFinite multiplies by zeros, which gives NaN in just the rows that are not finite.
func (m *Matrix) checkFinite(name string) error {
	e := m.elements()
	zeros := make([]float64, e.Rows+e.Cols)
	m.kernels.UpdateVec(zeros[:e.Rows], e, zeros[e.Rows:])
	return agree(m.grid.all, checkFinite(name, zeros[:e.Rows]))
}

func checkFinite(name string, x []float64) error {
	if !(maxAbs(x) <= math.MaxFloat64) {
		return fmt.Errorf("%w in %s", ErrNotFinite, name)
	}
	return nil
}
