package solve

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/parley-mpi/parley/dense"
	"github.com/parley-mpi/parley/internal/graph"
)

// A method is a way to solve with a view of the matrix.
type method struct {
	short, name string
	view        *view
	prepare     func() (solver, error)
	iterations  *int    // nil for a direct method
	seconds     float64 // that a direct method is expected to take
}

// A solver returns x for the view's b. An iterative one aims at a relative
// residual of tolerance, and may return its last x with an error.
type solver func(b []float64, tolerance float64) ([]float64, error)

// Costs are modelled and not timed, so that a system is always solved in the
// same way. They need only be right to within a few times.
const (
	denseFlopRate  = 50e9 // of a rank
	sparseFlopRate = 2e9
	entryRate      = 1e9 // at which a rank goes through a matrix or a vector

	maxSparseFlops = 4e11
)

// methods yields those to try, each once the one before has failed.
func (s *session) methods(yield func(method) bool) {
	if !s.isDense() {
		for _, m := range s.iterativeMethods() {
			if s.mayIterate() && !yield(m) {
				return
			}
		}
	}
	for _, m := range s.directMethods() {
		if !yield(m) {
			return
		}
	}
}

// isDense reports whether a tenth of the elements are not zero.
func (s *system) isDense() bool { return s.a.NonZeros() >= s.n*s.n/10 }

// directPlans are the direct methods that fit, the quickest first, and why other methods do not.
type directPlans struct {
	made      bool
	methods   []method
	obstacles []string
}

func (p *directPlans) admits(obstacle error) bool {
	if obstacle != nil {
		p.obstacles = append(p.obstacles, obstacle.Error())
	}
	return obstacle == nil
}

// directMethods is put off for as long as may be, since ordering a large matrix takes seconds.
func (s *session) directMethods() []method {
	p := &s.plans
	if p.made {
		return p.methods
	}
	p.made = true
	denseLU, err := s.denseLU()
	if p.admits(err) {
		p.methods = append(p.methods, denseLU)
	}
	if s.isDense() || err == nil && s.n <= 2000 { // where its greater stability costs next to nothing
		return p.methods
	}
	if sparseLU, err := s.sparseLU(); p.admits(err) {
		p.methods = append(p.methods, sparseLU)
	}
	slices.SortFunc(p.methods, func(a, b method) int { return cmp.Compare(a.seconds, b.seconds) })
	return p.methods
}

func (s *session) denseLU() (method, error) {
	n, ranks := float64(s.n), s.world.Size()
	m := method{short: "dense LU", view: s.scaled, seconds: 2*n*n*n/3/denseFlopRate/float64(ranks) + 10*n*n/entryRate}
	m.name = "dense: LU with partial pivoting, on " + plural(ranks, "rank") + warnOfWait(m.seconds)
	m.prepare = func() (solver, error) {
		_, err := s.command(order{Step: factorDense}, m.view, nil)
		if errors.Is(err, dense.ErrSingular) {
			err = fmt.Errorf("%w: elimination leaves a column without a pivot", errSingular)
		}
		return func(b []float64, _ float64) ([]float64, error) {
			return s.command(order{Step: solveDense, Rows: s.n}, nil, b)
		}, err
	}
	return m, s.room.admit(m.short, 0, 1.15*8*n*n)
}

func (s *session) sparseLU() (method, error) {
	const entryBytes = 14
	m := method{short: "sparse LU", view: s.matched}
	n, entries := float64(s.n), float64(s.a.NonZeros())
	overhead := 200*n + 16*entries
	if err := s.room.admit(m.short, overhead, 0); err != nil {
		return m, err
	}
	plan, ok := graph.New(s.n, func(join func(i, j int32)) {
		m.view.DoNonZero(func(i, j int, _ float64) { join(int32(i), int32(j)) })
	}).MinimumDegree(maxSparseFlops)
	if !ok {
		return m, fmt.Errorf("%s would take more than its limit of %.0e operations", m.short, maxSparseFlops)
	}
	m.seconds = plan.Flops/sparseFlopRate + 20*plan.Entries/entryRate
	m.name = "sparse: LU in minimum-degree order, on rank 0" + warnOfWait(m.seconds)
	m.prepare = func() (solver, error) {
		lu, err := factorSparse(m.view, plan.Order, (s.room.spareOnFirst()-overhead)/entryBytes, maxSparseFlops)
		return func(b []float64, _ float64) ([]float64, error) { return lu.solve(b), nil }, err
	}
	return m, s.room.admit(m.short, overhead+entryBytes*plan.Entries, 0)
}

func warnOfWait(seconds float64) string {
	if seconds < 90 {
		return ""
	}
	return fmt.Sprintf("; this takes roughly %.0f minutes", math.Ceil(seconds/60))
}
