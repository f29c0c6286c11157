package solve

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

var (
	errSingular = errors.New("the matrix is singular")
	errRange    = errors.New("beyond the range of a float64")
)

// analyze finds what can be known of the matrix in a few passes over it.
func (s *system) analyze() error {
	v := unscaled(s.a)
	rows, cols := v.greatest()
	if i := slices.Index(rows, 0); i >= 0 {
		return fmt.Errorf("%w: row %d is all zeros", errSingular, i+1)
	}
	if j := slices.Index(cols, 0); j >= 0 {
		return fmt.Errorf("%w: column %d is all zeros", errSingular, j+1)
	}
	if s.norm = floats.Max(v.mulMagnitudes(v.colScale)); math.IsInf(s.norm, 0) {
		return fmt.Errorf("the sum of a row is %w; scale the matrix down", errRange)
	}

	s.classify(s.diagonal())
	return s.scale(v, rows, cols)
}

func (s *system) diagonal() []float64 {
	diagonal := make([]float64, s.n)
	for i := range diagonal {
		diagonal[i] = s.a.At(i, i)
	}
	return diagonal
}

// scale makes the views for the methods from v, given the greatest magnitudes in its rows and columns.
func (s *system) scale(v *view, rows, cols []float64) error {
	diagonal := s.diagonal()
	switch {
	case s.definite:
		shrink(v.colScale, diagonal, 2)
		floats.ScaleTo(v.rowScale, math.Copysign(1, diagonal[0]), v.colScale)
	case s.symmetric: // Ruiz's iteration, each step of which halves the exponents
		for step := 0; step < 12 && shrink(v.colScale, rows, 2); step++ {
			copy(v.rowScale, v.colScale)
			rows, _ = v.greatest()
		}
	default:
		v = equilibrate(v, rows, cols)
	}
	s.scaled, s.matched = v, v
	if !slices.Contains(diagonal, 0) {
		return nil
	}
	order, rank := match(v)
	if rank < s.n {
		return fmt.Errorf("%w: the places of its non-zeros allow a rank of at most %d, of %d", errSingular, rank, s.n)
	}
	s.matched = &view{v.a, v.rowScale, v.colScale, order}
	return nil
}

// equilibrate scales first the rows or first the columns, given the greatest
// magnitudes in them. Either leaves no entry much above 1, so the one with the
// greater determinant is the farther from singular.
func equilibrate(v *view, rows, cols []float64) *view {
	byRows, byCols := v, &view{v.a, slices.Clone(v.rowScale), slices.Clone(v.colScale), v.rows}
	shrink(byRows.rowScale, rows, 1)
	shrink(byCols.colScale, cols, 1)
	_, cols = byRows.greatest()
	rows, _ = byCols.greatest()
	shrink(byRows.colScale, cols, 1)
	shrink(byCols.rowScale, rows, 1)
	gain := 0.0
	for i := range rows {
		gain += math.Logb(byCols.rowScale[i]) + math.Logb(byCols.colScale[i]) - math.Logb(byRows.rowScale[i]) - math.Logb(byRows.colScale[i])
	}
	if gain > 0 {
		return byCols
	}
	return byRows
}

// classify finds whether the matrix is symmetric, up to what its assembly may
// have rounded, and whether it or its negative may be positive definite.
func (s *system) classify(diagonal []float64) {
	const rounding = 1e-14
	roots := make([]float64, s.n)
	for i, d := range diagonal {
		roots[i] = math.Sqrt(d * math.Copysign(1, diagonal[0])) // NaN if the signs differ
	}
	s.symmetric, s.definite = true, true
	s.a.DoNonZero(func(i, j int, value float64) {
		s.symmetric = s.symmetric && math.Abs(value-s.a.At(j, i)) <= rounding*math.Abs(value)
		s.definite = s.definite && s.symmetric && math.Abs(value) <= (1+rounding)*roots[i]*roots[j]
	})
}
