package solve

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// A rowLU is a factorization on one rank, row by row, by the method of Gilbert
// and Peierls: a search finds which earlier rows a row needs, so the time goes
// with the arithmetic. Pivoting swaps columns.
//
// Row order[k] of the matrix is upper[k] + Σ lower[k][j]·upper[j], where upper[k]
// also has pivots[k] in column pivotCols[k].
type rowLU struct {
	order, pivotCols []int32
	pivots           []float64
	lower, upper     []sparseRow // by earlier steps, and by columns
}

type sparseRow struct {
	places []int32
	values []float64
}

// A pivot stays on the diagonal, where the order expects it, unless it is smaller
// than this share of the greatest candidate. Each that leaves adds fill.
const threshold = 0.05

var errFill = errors.New("pivoting fills the factors beyond their budget")

// An eliminator is the state of a factorization.
type eliminator struct {
	rowLU
	stepOf   []int32   // of each column, or unmatched until it has a pivot
	work     []float64 // the current row
	seen     []int32   // the last step, from 1, whose row had each column
	searched []int32   // how many places of each upper row a search must follow
	needed   []int32   // the steps that the current row needs, each before those that it needs
	open     []int32   // its columns that have no pivot yet
	stack    []hop
}

func factorRows(v *view, order []int32, maxEntries, maxFlops float64) (*rowLU, error) {
	n := len(order)
	e := &eliminator{
		rowLU:  rowLU{order, make([]int32, n), make([]float64, n), make([]sparseRow, n), make([]sparseRow, n)},
		stepOf: slices.Repeat([]int32{unmatched}, n),
		work:   make([]float64, n), seen: make([]int32, n), searched: make([]int32, n),
	}
	entries, flops := 0, 0
	for k := range int32(n) {
		e.needed, e.open = e.needed[:0], e.open[:0]
		v.DoRowNonZero(int(order[k]), func(_, j int, value float64) {
			e.work[j] = value
			e.reach(int32(j), k)
		})
		flops += e.eliminate(k)
		if !e.pivot(k) {
			return nil, fmt.Errorf("%w: row %d is a combination of others", errSingular, v.rows[order[k]]+1)
		}
		e.prune(k)
		if entries += len(e.needed) + len(e.open); float64(entries) > maxEntries || float64(flops) > maxFlops {
			return nil, errFill
		}
	}
	return &e.rowLU, nil
}

// reach adds to needed and open all that an entry in column j leads to.
func (e *eliminator) reach(j, k int32) {
	visit := func(j int32) {
		if e.seen[j] = k + 1; e.stepOf[j] == unmatched {
			e.open = append(e.open, j)
		} else {
			e.stack = append(e.stack, hop{row: e.stepOf[j]})
		}
	}
	if e.seen[j] != k+1 {
		visit(j)
	}
	for len(e.stack) > 0 {
		top := &e.stack[len(e.stack)-1]
		rest := e.upper[top.row].places[top.tried:e.searched[top.row]]
		if i := slices.IndexFunc(rest, func(j int32) bool { return e.seen[j] != k+1 }); i >= 0 {
			top.tried += i + 1
			visit(rest[i])
		} else {
			e.needed, e.stack = append(e.needed, top.row), e.stack[:len(e.stack)-1]
		}
	}
}

// eliminate clears the columns that have pivots, and returns the flops.
func (e *eliminator) eliminate(k int32) (flops int) {
	slices.Reverse(e.needed)
	lower := sparseRow{slices.Clone(e.needed), make([]float64, len(e.needed))}
	for i, step := range e.needed {
		col := e.pivotCols[step]
		lower.values[i], e.work[col] = e.work[col]/e.pivots[step], 0
		e.upper[step].subtractFrom(e.work, lower.values[i])
		flops += 2 * len(e.upper[step].places)
	}
	e.lower[k] = lower
	return flops
}

// pivot chooses a pivot and stores the rest of the row, unless that is all zeros.
func (e *eliminator) pivot(k int32) bool {
	best, greatest := int32(unmatched), 0.0
	for _, j := range e.open {
		if size := math.Abs(e.work[j]); !(size <= greatest) {
			best, greatest = j, size
		}
	}
	if best == unmatched {
		return false
	}
	if diagonal := e.order[k]; e.stepOf[diagonal] == unmatched && math.Abs(e.work[diagonal]) > threshold*greatest {
		best = diagonal
	}
	e.stepOf[best], e.pivotCols[k], e.pivots[k] = k, best, e.work[best]
	upper := sparseRow{make([]int32, 0, len(e.open)-1), make([]float64, 0, len(e.open)-1)}
	for _, j := range e.open {
		if j != best {
			upper.places, upper.values = append(upper.places, j), append(upper.values, e.work[j])
		}
		e.work[j] = 0
	}
	e.upper[k], e.searched[k] = upper, int32(len(upper.places))
	return true
}

// prune shortens later searches, as Eisenstat and Liu do. If row k needed an upper
// row that has k's pivot column, that row's open columns are all found through k.
func (e *eliminator) prune(k int32) {
	for _, step := range e.needed {
		row := e.upper[step]
		if int(e.searched[step]) < len(row.places) || !slices.Contains(row.places, e.pivotCols[k]) {
			continue
		}
		kept := 0
		for i, j := range row.places {
			if e.stepOf[j] != unmatched {
				row.places[i], row.places[kept] = row.places[kept], j
				row.values[i], row.values[kept] = row.values[kept], row.values[i]
				kept++
			}
		}
		e.searched[step] = int32(kept)
	}
}

func (lu *rowLU) solve(b []float64) []float64 {
	y, x := make([]float64, len(b)), make([]float64, len(b))
	for k, i := range lu.order {
		y[k] = b[i] - lu.lower[k].dot(y)
	}
	for k, j := range slices.Backward(lu.pivotCols) {
		x[j] = (y[k] - lu.upper[k].dot(x)) / lu.pivots[k]
	}
	return x
}

func (r sparseRow) subtractFrom(x []float64, times float64) {
	values := r.values[:len(r.places)]
	for i, j := range r.places {
		x[j] -= times * values[i]
	}
}

func (r sparseRow) dot(x []float64) (sum float64) {
	for i, j := range r.places {
		sum += r.values[i] * x[j]
	}
	return sum
}
