package dense

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/parley-mpi/parley/internal/kernel/linalg"
	"github.com/parley-mpi/parley/mpi"
)

// Solve overwrites b with the solution of A*X = B. For one right-hand side [LU.SolveVec] is faster.
// It returns [ErrNotFinite] if b holds NaN or infinity, or the solution overflows.
func (lu *LU) Solve(b *Matrix) error {
	a := lu.factors
	if err := conform(a, b, "solve with"); err != nil {
		return err
	}
	if a == b {
		return fmt.Errorf("%w: the right-hand sides are the factors themselves", ErrShape)
	}
	if err := agree(a.grid.all, b.checkFinite("the right-hand sides")); err != nil {
		return err
	}
	swaps := swapper[float64]{part: &b.part}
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
		columns, err := a.shareColumns(k, from, to, &left)
		if err != nil {
			return err
		}
		if a.rows.owns(k) {
			a.grid.meter.Do(productFlops(end-first, end-first, b.cols.count())/2, func() {
				solve(columns.Slice(first-from, end-from, 0, columns.Cols), b.local.Slice(first, end, 0, b.local.Cols))
			})
		}
		solved, err := b.shareRows(k, &right)
		if err != nil {
			return err
		}
		a.grid.meter.Do(productFlops(restTo-restFrom, columns.Cols, b.cols.count()), func() {
			a.kernels.Update(b.local.Slice(restFrom, restTo, 0, b.local.Cols), columns.Slice(restFrom-from, restTo-from, 0, columns.Cols), solved)
		})
	}
	return agree(a.grid.all, b.checkFinite("the solution"))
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
	x := slices.Clone(b)
	if err := substitute(&lu.factors.part, lu.pivots, x); err != nil {
		return nil, err
	}
	if err := checkFinite("the solution", x); err != nil {
		return nil, err
	}
	return x, nil
}

// substitute overwrites x with the solution for the factors in a. The factors stay
// where they are: for each block of x, a row of ranks multiplies its rows by what is known.
func substitute[T linalg.Float](a *part[T], pivots []int, x []T) error {
	for i, p := range pivots {
		x[i], x[p] = x[p], x[i]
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
			if err := mpi.Allreduce(a.grid.row, block, block, mpi.Sum); err != nil {
				return err
			}
			if a.cols.owns(k) {
				a.grid.meter.Do(productFlops(len(block), len(block), 1)/2, func() { solve(a.local.Slice(i, i+len(block), j, j+len(block)), block) })
			}
		}
		if err := mpi.Bcast(a.grid.all, block, a.grid.rank(a.rows.owner(k), a.cols.owner(k))); err != nil {
			return err
		}
		if a.cols.owns(k) {
			copy(known[j:], block)
		}
	}
	return nil
}

func (m *Matrix) checkRightSide(b []float64) error {
	if err := checkVector(m.grid.all, "b", b, m.rows.n); err != nil {
		return err
	}
	return checkFinite("b", b)
}

// checkFinite looks at this rank's part.
func (m *Matrix) checkFinite(name string) error {
	for e, i := m.elements(), 0; i < e.Rows; i++ {
		if err := checkFinite(name, e.Row(i)); err != nil {
			return err
		}
	}
	return nil
}

func checkFinite(name string, x []float64) error {
	if !(maxAbs(x) <= math.MaxFloat64) {
		return fmt.Errorf("%w in %s", ErrNotFinite, name)
	}
	return nil
}
