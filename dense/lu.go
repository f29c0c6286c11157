package dense

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/parley-mpi/parley/internal/kernel/linalg"
)

// An LU is the factorization P*A = L*U of a square matrix, where P swaps rows,
// L is lower triangular with ones on its diagonal, and U is upper triangular.
type LU struct {
	factors *Matrix
	pivots  []int
}

// Factor overwrites a with its factors: U on and above the diagonal, and L below it.
// The LU goes on using a. To keep the matrix, factor its [Matrix.Clone].
//
// It returns [ErrSingular] at a pivot that is zero or subnormal, and [ErrNotFinite] if the
// matrix holds NaN or infinity or the elimination overflows; a is then left part done.
// As in LAPACK, rounding can hide that a matrix is singular.
func Factor(a *Matrix) (*LU, error) {
	if err := a.checkSquare(); err != nil {
		return nil, err
	}
	pivots, err := factor(&a.part)
	if err != nil {
		return nil, err
	}
	return &LU{a, pivots}, nil
}

// Pivots returns the swaps that make up P, as gonum's lapack64.Getrf gives them:
// row i was swapped with row pivots[i], for each i in turn. Of candidates that are
// equally large, any may have been the pivot. It is local.
func (lu *LU) Pivots() []int { return slices.Clone(lu.pivots) }

func (m *Matrix) checkSquare() error {
	if m.rows.n != m.cols.n {
		return fmt.Errorf("%w: a matrix of %d x %d is not square", ErrShape, m.rows.n, m.cols.n)
	}
	return nil
}

// factor overwrites a with its factors, and returns the pivots.
func factor[T linalg.Float](a *part[T]) ([]int, error) {
	n := a.cols.n
	pivots := make([]int, n)
	if a.grid.alone() && n <= a.cols.block {
		// Setting up a pipeline would take as long as a small matrix does.
		a.grid.meter.Do(2*float64(n*n*n)/3, func() { a.kernels.Factor(a.local, pivots, nil) })
		a.reportProgress(n)
		return pivots, checkPivots(a.local, 0, n)
	}
	one, other := &panel[T]{part: a}, &panel[T]{part: a}
	if err := cmp.Or(pipeline(a, pivots, one, other), one.release(), other.release()); err != nil {
		return nil, err
	}
	for i := range pivots {
		pivots[i] += i - i%a.cols.block
	}
	return pivots, nil
}

// pipeline is the right-looking factorization, a block of columns at a time. The ranks that hold
// the next panel bring it up to date, factor it and send it off before they update their other
// columns, so it is there when the others want it.
//
// Each pivot counts from the start of its block. They may be in transit until the panels are released.
func pipeline[T linalg.Float](a *part[T], pivots []int, current, next *panel[T]) error {
	swaps := swapper[T]{part: a}
	if err := current.start(0, pivots); err != nil {
		return err
	}
	for k := 0; k < a.cols.n; k = a.cols.end(k) {
		if err := current.await(); err != nil {
			return err
		}
		end := a.cols.end(k)
		if end < a.cols.n {
			from, rest := a.cols.before(end), a.cols.before(a.cols.end(end))
			if from < rest {
				if err := swaps.eliminate(current, from, rest); err != nil {
					return err
				}
			}
			if err := next.start(end, pivots); err != nil {
				return err
			}
			if err := swaps.eliminateRest(current, rest, next); err != nil {
				return err
			}
		}
		if err := swaps.swap(k, current.pivots, 0, a.cols.before(k)); err != nil {
			return err
		}
		a.reportProgress(end)
		current, next = next, current
	}
	return nil
}

// reportProgress tells the grid's user that so many columns are factored.
func (p *part[T]) reportProgress(columns int) {
	if p.grid.progress != nil {
		left := 1 - float64(columns)/float64(p.cols.n)
		p.grid.progress(1 - left*left*left)
	}
}

// checkPivots looks at the diagonal of the factored block that starts at column k.
// Any NaN or infinity in a matrix reaches the diagonal: below it as the largest
// candidate, and above it by spreading down its column.
func checkPivots[T linalg.Float](block linalg.Mat[T], k, count int) error {
	const smallestNormal = 0x1p-1022
	for i := range count {
		switch pivot := math.Abs(float64(block.Data[i*block.Stride+i])); {
		case pivot < smallestNormal:
			return fmt.Errorf("%w: column %d, counted from 0, has no pivot", ErrSingular, k+i)
		case !(pivot <= math.MaxFloat64):
			return fmt.Errorf("%w in the matrix, or an overflow, met at column %d, counted from 0", ErrNotFinite, k+i)
		}
	}
	return nil
}
