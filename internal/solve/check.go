package solve

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/parley-mpi/parley/dense"
)

// As in HPL.
const (
	epsilon     = 0x1p-53
	maxResidual = 16
)

// attempt returns the solution by one method, if it passes every check.
func (s *session) attempt(m method) (x *mat.Dense, err error) {
	defer func() {
		if !IsBreakdown(err) {
			_, failure := s.command(order{Step: release}, nil, nil)
			err = errors.Join(err, failure)
		}
	}()
	solve, err := m.prepare()
	if err != nil {
		return nil, err
	}
	condition, err := probe(m, solve)
	if err != nil {
		return nil, err
	}
	_, sides := s.b.Dims()
	x = mat.NewDense(s.n, sides, nil)
	worst := 0.0
	for j := range sides {
		column, residual, err := s.refine(m, solve, mat.Col(nil, j, s.b))
		if err != nil {
			return nil, err
		}
		x.SetCol(j, column)
		worst = max(worst, residual)
	}

	if m.iterations != nil {
		s.say("", "%s, with those of the test for singularity", plural(*m.iterations, "iteration"))
	}
	s.say("residual", "%.3g (scaled as in HPL; under %d passes)", worst, maxResidual)
	if s.forOnes {
		s.say("error", "%.1e (the greatest distance of x from 1)", floats.Distance(x.RawMatrix().Data, slices.Repeat([]float64{1}, s.n), math.Inf(1)))
	}
	if condition > 1e10 {
		s.say("note", "the condition number is over %.0e, so x may have few or no right digits", condition)
	} else if floats.Max(m.view.colScale) > 1e10*floats.Min(m.view.colScale) {
		s.say("note", "some columns are far smaller than others, and their elements of x may have few or no right digits")
	}
	return x, nil
}

// probe tests whether the matrix is singular, which a small residual cannot show:
// A·ones has solutions for any A. It returns a lower bound on the condition number.
//
// It solves A·y = A·w for a random w, and takes w − y as the next w. That vanishes
// unless the matrix is singular, and then what remains is a vector that A annuls.
func probe(m method, solve solver) (condition float64, err error) {
	const (
		vanished = 1e-5 // the odds that a singular matrix passes
		singular = 1e15
	)
	random := rand.New(rand.NewPCG(1, 2))
	w := make([]float64, len(m.view.rows))
	for i := range w {
		w[i] = random.NormFloat64()
	}
	for range 10 {
		size := floats.Norm(w, 2)
		image := m.view.mul(w)
		ratio := floats.Norm(m.view.mulMagnitudes(w), 2) / floats.Norm(image, 2)
		if size > 0 && ratio > condition {
			condition = ratio
		}
		switch {
		case size <= vanished:
			return condition, nil
		case condition >= singular:
			return 0, fmt.Errorf("%w to working precision: its condition number is over %.0e", errSingular, singular)
		case err != nil:
			return 0, err
		}
		// Asking for more than rounding leaves of the image would make a singular system inconsistent.
		tolerance := max(min(1e-3, vanished/size/1e3), ratio/singular/2)
		var y []float64
		if y, err = solve(image, tolerance); y == nil {
			return 0, err
		}
		floats.Sub(w, y)
	}
	if m.iterations == nil && condition > singular/100 {
		return 0, fmt.Errorf("%w to working precision: its condition number is over %.0e", errSingular, condition)
	}
	return 0, errors.New("it cannot tell whether the matrix is singular")
}

// refine solves, and corrects by the residual of the system as it was given. It
// returns x and its scaled residual.
func (s *session) refine(m method, solve solver, b []float64) (x []float64, residual float64, err error) {
	n := float64(s.n)
	// HPL's test grows lax with n, so an iteration that is cut short must pass a stricter one.
	goal, strict := epsilon*min(n, 100), epsilon*maxResidual*min(n, 100)
	if m.iterations == nil {
		goal = epsilon * min(n, 8) // since a step costs little
	}
	x = make([]float64, s.n)
	r, backward := b, math.Inf(1)
	for step := 0; step < 10 && backward > goal && err == nil; step++ {
		rhs := m.view.rightHandSide(r)
		var next []float64
		if isFinite(rhs) {
			next, err = solve(rhs, max(1e-14, goal/backward/10))
		}
		if next == nil && err != nil && !errors.Is(err, dense.ErrNotFinite) {
			return nil, 0, err
		}
		for j := range next {
			next[j] = x[j] + next[j]*m.view.colScale[j]
		}
		if next == nil || !isFinite(next) {
			if next != nil && err != nil {
				return nil, 0, err
			}
			return nil, 0, fmt.Errorf("the solution is %w", errRange)
		}
		nextR, nextBackward := s.backwardError(next, b)
		if !(nextBackward < backward) {
			break
		}
		x, r, backward = next, nextR, nextBackward
	}
	switch residual = backward / epsilon / n; {
	case err != nil && backward >= strict:
		return nil, 0, err
	case !(residual < maxResidual):
		return nil, 0, fmt.Errorf("the answer fails its check, with a scaled residual of %.3g where under %d passes", residual, maxResidual)
	}
	return x, residual, nil
}

// backwardError returns r = b − A·x, and ‖r‖ / (‖A‖·‖x‖ + ‖b‖) in the infinity norm.
func (s *system) backwardError(x, b []float64) ([]float64, float64) {
	r := slices.Clone(b)
	s.a.DoNonZero(func(i, j int, value float64) { r[i] -= value * x[j] })
	norm := func(v []float64) float64 { return floats.Norm(v, math.Inf(1)) }
	scale := s.norm*norm(x) + norm(b)
	switch {
	case !isFinite(r):
		return r, math.Inf(1)
	case norm(r) == 0:
		return r, 0
	}
	return r, norm(r) / min(scale, math.MaxFloat64)
}

func isFinite(x []float64) bool {
	return !slices.ContainsFunc(x, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
}
