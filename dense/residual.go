package dense

import (
	"math"

	"github.com/parley-mpi/parley/internal/kernel/linalg"
)

// epsilon is the most by which rounding changes a float64, relative to its size.
const epsilon = 0x1p-53

// Residual returns the scaled residual of x as a solution of A*x = b, as HPL defines it:
//
//	‖A*x - b‖ / (ε * (‖A‖*‖x‖ + ‖b‖) * n)
//
// in the infinity norm, where ε is 2⁻⁵³. HPL accepts a solution if that is below 16.
// NaN anywhere gives NaN, so write the test as !(r < 16).
func Residual(a *Matrix, x, b []float64) (float64, error) {
	if err := checkVector(a.grid.all, "b", b, a.rows.n); err != nil {
		return 0, err
	}
	norm, err := a.norm(nil)
	if err != nil {
		return 0, err
	}
	_, scaled, err := a.residual(norm, x, b)
	return scaled, err
}

// residual returns b - A*x and the scaled residual, given the norm of A.
func (m *Matrix) residual(norm float64, x, b []float64) (r []float64, scaled float64, err error) {
	if r, err = m.MulVec(x); err != nil {
		return nil, 0, err
	}
	for i := range r {
		r[i] = b[i] - r[i]
	}
	if scaled = maxAbs(r); scaled != 0 {
		// A scale that overflows must not pass every x.
		scaled = scaled / min(norm*maxAbs(x)+maxAbs(b), math.MaxFloat64) / (epsilon * float64(m.cols.n))
	}
	return r, scaled, nil
}

// norm returns the infinity norm. In the same pass it rounds the matrix into rounded, unless that is nil.
func (m *Matrix) norm(rounded *part[float32]) (float64, error) {
	e := m.elements()
	sums := make([]float64, e.Rows)
	var discard []float32
	for i := range sums {
		if rounded != nil {
			sums[i] = linalg.Round(m.kernels, rounded.local.Row(i), e.Row(i))
		} else {
			sums[i] = linalg.Round(m.kernels, linalg.Grow(&discard, e.Cols), e.Row(i))
		}
	}
	totals, err := m.addRows(sums)
	return maxAbs(totals), err
}

// maxAbs returns the infinity norm of x, which is NaN if any element is.
func maxAbs(x []float64) float64 {
	var largest uint64
	for _, v := range x {
		largest = max(largest, linalg.Magnitude(v))
	}
	return math.Float64frombits(largest)
}
