package solve

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/parley-mpi/parley/dense"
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
	denseFlopRate = 50e9 // of a rank
	frontFlopRate = 25e9 // of sparse LU by fronts
	rowFlopRate   = 2e9  // and by rows
	entryRate     = 1e9  // at which a rank goes through a matrix or a vector

	maxSparseSeconds = 200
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
	if sparseLUs, err := s.sparseLUs(); p.admits(err) {
		p.methods = append(p.methods, sparseLUs...)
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

// sparseLUs returns the method by fronts, whose pivoting is lax, and the strict one by rows if that is not too slow.
func (s *session) sparseLUs() ([]method, error) {
	const short, entryBytes = "sparse LU", 14
	v := s.matched
	overhead := 300*float64(s.n) + 24*float64(s.a.NonZeros())
	if err := s.room.admit(short, overhead, 0); err != nil {
		return nil, err
	}
	g := v.graph()
	plan, ok := g.MinimumDegree(maxSparseSeconds * frontFlopRate)
	if !ok {
		return nil, fmt.Errorf("%s would take more than its limit of %.0e operations", short, maxSparseSeconds*frontFlopRate)
	}
	var methods []method
	add := func(short string, seconds float64, factor func(maxBytes float64) (factors, error)) {
		name := "sparse: " + strings.TrimPrefix(short, "sparse ") + " in minimum-degree order, on rank 0" + warnOfWait(seconds)
		methods = append(methods, method{short: short, name: name, view: v, seconds: seconds, prepare: func() (solver, error) {
			lu, err := factor(s.room.spareOnFirst() - overhead)
			return func(b []float64, _ float64) ([]float64, error) { return lu.solve(b), nil }, err
		}})
	}
	moving := 20 * plan.Entries / entryRate
	strictSeconds := 10 * (plan.Flops/rowFlopRate + moving)
	add(short, plan.Flops/frontFlopRate+moving, func(maxBytes float64) (factors, error) {
		// A singular front is put off again and again, and grows each time. The strict method finds the cause sooner.
		return factorFronts(v, g, plan.Order, maxBytes, min(strictSeconds, 2*maxSparseSeconds)*frontFlopRate)
	})
	if plan.Flops/rowFlopRate <= maxSparseSeconds {
		add(short+" with strict pivoting", strictSeconds, func(maxBytes float64) (factors, error) {
			return factorRows(v, plan.Order, maxBytes/entryBytes, maxSparseSeconds*rowFlopRate)
		})
	}
	return methods, s.room.admit(short, overhead+entryBytes*plan.Entries, 0)
}

// factors are those of a sparse LU.
type factors interface{ solve(b []float64) []float64 }

func warnOfWait(seconds float64) string {
	if seconds < 90 {
		return ""
	}
	return fmt.Sprintf("; this takes roughly %.0f minutes", math.Ceil(seconds/60))
}
