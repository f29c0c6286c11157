package dense

import (
	"errors"
	"math"

	"github.com/parley-mpi/parley/internal/kernel/linalg"
)

// maxRefinements is LAPACK's limit too.
const maxRefinements = 30

// A Refinement tells how [SolveMixed] came to its solution.
type Refinement struct {
	// Steps is the number of solves with the float32 factors.
	Steps int
	// Fallback is nil if those sufficed. Otherwise it is the float64 factorization, which has overwritten the matrix.
	Fallback *LU
}

// SolveMixed returns the solution of A*x = b, in little over half the time of [Factor] if a is large.
// It factors a copy of a in float32, which takes half as much memory again, and refines x
// until its [Residual] is at most 1/√n, which is what float64 factors give.
//
// Refinement stalls if the condition number is above about 10⁷, or the elements are beyond the range
// of float32. SolveMixed then goes over to Factor and [LU.SolveVec], and returns their errors.
// Only in that case does it overwrite a.
func SolveMixed(a *Matrix, b []float64) ([]float64, Refinement, error) {
	if err := a.checkSquare(); err != nil {
		return nil, Refinement{}, err
	}
	if err := a.checkRightSide(b); err != nil {
		return nil, Refinement{}, err
	}
	x, steps, err := refine(a, b)
	how := Refinement{Steps: steps}
	if x != nil || err != nil {
		return x, how, err
	}
	if how.Fallback, err = Factor(a); err != nil {
		return nil, how, err
	}
	x, err = how.Fallback.SolveVec(b)
	return x, how, err
}

// refine returns the solution by float32 factors, or nil if they do not lead to it.
func refine(a *Matrix, b []float64) (x []float64, steps int, err error) {
	rounded := new(newPart(a.grid, a.rows, a.cols, linalg.New[float32](a.grid.set)))
	norm, err := a.norm(rounded)
	if err != nil {
		return nil, 0, err
	}
	pivots, err := factor(rounded)
	if errors.Is(err, ErrSingular) || errors.Is(err, ErrNotFinite) {
		return nil, 0, nil
	} else if err != nil {
		return nil, 0, err
	}

	x = make([]float64, len(b))
	correction := make([]float32, len(b))
	r, last := b, math.Inf(1)
	for steps < maxRefinements {
		// Residuals soon fall below the range of float32, so they are scaled into it.
		_, exponent := math.Frexp(maxAbs(r))
		for i, v := range r {
			correction[i] = float32(math.Ldexp(v, -exponent))
		}
		if err := substitute(rounded, pivots, correction); err != nil {
			return nil, steps, err
		}
		steps++
		for i, v := range correction {
			x[i] += math.Ldexp(float64(v), exponent)
		}
		var scaled float64
		if r, scaled, err = a.residual(norm, x, b); err != nil {
			return nil, steps, err
		}
		if scaled <= 1/math.Sqrt(float64(len(b))) {
			return x, steps, nil
		}
		if !(scaled < last/2) {
			break
		}
		last = scaled
	}
	return nil, steps, nil
}
