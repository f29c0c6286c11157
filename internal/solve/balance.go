package solve

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/parley-mpi/parley/sparse"
)

// balanced returns the matrix as Curtis and Reid scale it: with the logarithms of its entries
// nearest to zero, by least squares. That undoes any units of the rows and the columns together,
// which scaling by the greatest entries does not, but it takes a solve of its own.
//
// It returns nil if scaling cannot be what keeps the matrix from being solved, or if this one does not fit.
func (s *session) balanced() (*view, error) {
	const (
		harmless = 0x1p-10 // the least entry of a matrix that is scaled well enough
		seconds  = 2
	)
	least := 1.0
	s.scaled.DoNonZero(func(_, _ int, value float64) { least = min(least, math.Abs(value)) })
	n, entries := s.n, float64(s.a.NonZeros())
	if s.definite || least > harmless || s.room.admit("scaling", 220*entries+300*float64(n), 0) != nil {
		return nil, nil
	}

	// These are the normal equations for the exponents of the rows, and then of the columns.
	terms, logs, counts := make([]sparse.Entry, 0, 2*(s.a.NonZeros()+n)), make([]float64, 2*n), make([]float64, 2*n)
	s.a.DoNonZero(func(i, j int, value float64) {
		log := math.Log2(math.Abs(value))
		for _, e := range [...]sparse.Entry{{Row: i, Col: n + j, Value: 1}, {Row: n + j, Col: i, Value: 1}} {
			terms = append(terms, e)
			logs[e.Row] -= log
			counts[e.Row]++
		}
	})
	for i, count := range counts {
		terms = append(terms, sparse.Entry{Row: i, Col: i, Value: count})
	}
	normal, err := sparse.New(s.world.Self(), 2*n, 2*n, terms)
	if err != nil {
		return nil, err
	}
	exponents := make([]float64, 2*n)
	jacobi, err := normal.Jacobi()
	if err == nil {
		// An answer that is short of the tolerance still scales the matrix.
		_, err = normal.CG(exponents, logs, sparse.Options{Preconditioner: jacobi, MaxIterations: 50 + int(seconds*entryRate/(2*entries+12*float64(n)))})
	}
	if err := errors.Join(err, normal.Free()); IsBreakdown(err) {
		return nil, err
	}

	v := unscaled(s.a)
	for i := range n {
		row, col := exponents[i], exponents[n+i]
		if s.symmetric {
			row, col = (row+col)/2, (row+col)/2
		}
		v.rowScale[i], v.colScale[i] = math.Exp2(math.Round(row)), math.Exp2(math.Round(col))
	}
	if rows, cols := v.greatest(); !isFinite(rows) || floats.Min(slices.Concat(rows, cols)) == 0 {
		return nil, nil
	}
	return v, nil
}
