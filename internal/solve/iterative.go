package solve

import (
	"errors"
	"fmt"
	"strings"

	"github.com/parley-mpi/parley/sparse"
)

// iterativeMethods returns those that suit the matrix and fit in memory.
func (s *session) iterativeMethods() (methods []method) {
	add := func(k krylov, v *view, short, preconditioner string, sweeps, passes, vectors float64) {
		n, entries := float64(s.n), float64(s.a.NonZeros())
		if s.plans.admits(s.room.admit(short, 24*entries, 70*entries+(100+8*vectors)*n)) {
			cost := 5e-6 + (sweeps*entries+passes*n)/entryRate/float64(s.world.Size())
			methods = append(methods, s.iterative(k, v, short, preconditioner, cost))
		}
	}
	if s.definite {
		add(conjugateGradients, s.scaled, "conjugate gradients", " with symmetric Gauss-Seidel", 1, 6, 6)
	}
	// With zeros on the diagonal, iterations seldom succeed. They are for want of anything better.
	if s.matched != s.scaled && len(s.directMethods()) > 0 && s.directMethods()[0].seconds < 10 {
		return methods
	}
	if s.symmetric {
		add(minres, s.scaled, "MINRES", "", 0.5, 6, 9)
	}
	add(biCGStab, s.matched, "BiCGStab", " with incomplete LU", 3, 10, 9)
	if !s.symmetric {
		add(gmres, s.matched, "GMRES", "", 0.5, 50, 56)
	}
	return methods
}

// mayIterate reports whether iterations have so far cost less than a direct
// method would. Stopping then at most doubles the time of the better choice.
func (s *session) mayIterate() bool {
	// Until they have cost as much as the ordering would, there is no need to ask.
	if s.spent < 0.1+300*float64(s.a.NonZeros())/entryRate {
		return true
	}
	direct := s.directMethods()
	return len(direct) == 0 || s.spent < direct[0].seconds
}

func (s *session) iterative(k krylov, v *view, short, preconditioner string, cost float64) method {
	m := method{short: short, view: v, iterations: new(int)}
	m.name = "sparse: " + short + preconditioner + ", on " + plural(s.world.Size(), "rank")
	solve := func(b []float64, tolerance float64) ([]float64, error) {
		var p progress
		var reason error
		s.persevere = func(r sparse.Result) bool {
			*m.iterations++
			s.spent += cost
			if reason = p.follow(r); reason == nil && !s.mayIterate() {
				reason = fmt.Errorf("after %s, a direct method is quicker", plural(*m.iterations, "iteration"))
			}
			return reason == nil
		}
		x, err := s.command(order{Step: solveKrylov, Krylov: k, Tolerance: tolerance}, nil, b)
		if errors.Is(err, sparse.ErrNoConvergence) && reason != nil {
			return x, reason
		}
		return x, reword(err)
	}
	m.prepare = func() (solver, error) {
		_, err := s.command(order{Step: prepareKrylov, Krylov: k}, v, nil)
		return solve, reword(err)
	}
	return m
}

// reword puts an error of package sparse in terms of the user's matrix.
func reword(err error) error {
	switch {
	case errors.Is(err, sparse.ErrNotPositiveDefinite):
		return errors.New("the matrix is not positive definite")
	case errors.Is(err, sparse.ErrZeroPivot):
		return errors.New("the preconditioner meets a zero pivot")
	case errors.Is(err, sparse.ErrNoConvergence):
		return errors.New(strings.TrimPrefix(err.Error(), "sparse: no convergence: "))
	}
	return err
}

// progress follows the residuals of an iteration.
type progress struct {
	best float64 // when it last halved
	at   int
}

// follow returns an error once the residual has exploded, or has not halved for
// long. The longer an iteration has made progress, the longer a plateau it may cross.
func (p *progress) follow(r sparse.Result) error {
	if p.at == 0 || r.Residual < p.best/2 {
		p.best, p.at = r.Residual, r.Iterations
	}
	switch {
	case !(r.Residual < 1e12*min(p.best, 1)):
		return errors.New("the residual diverges")
	case r.Iterations-p.at > 400+p.at/2:
		return fmt.Errorf("the residual stalls at %.1e after %s", p.best, plural(r.Iterations, "iteration"))
	}
	return nil
}
