package sparse

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/parley-mpi/parley/internal/argcheck"
	"github.com/parley-mpi/parley/internal/kernel/huge"
	"github.com/parley-mpi/parley/internal/kernel/probe"
	"github.com/parley-mpi/parley/mpi"
)

// Options steer an iterative solver. The zero value works. They must be alike on
// all ranks.
type Options struct {
	// Preconditioner may be nil, for none.
	Preconditioner Preconditioner
	// Tolerance is the [Result.Residual] to reach. The default is 1e-10.
	Tolerance float64
	// MaxIterations is by default ten times the rows, and at least 1,000.
	MaxIterations int
	// Continue, if set, is called after each iteration with an estimate of the
	// residual. All ranks see the same values, and must give the same answer.
	Continue func(Result) bool
}

// A Result says how far a solver came, whether or not it failed.
type Result struct {
	Iterations int
	// Residual is ‖b − A·x‖₂ / ‖b‖₂, computed afresh from the x that is returned.
	Residual float64
}

// An iteration is what the solvers share. Its operations do nothing once one has
// failed, and the sums are then NaN, which ends every method's loop.
type iteration struct {
	*Matrix
	Options
	Result
	kernels *probe.Kernels
	err     error
	verdict error   // why the method does not suit the matrix
	refusal error   // of the preconditioner, on this rank
	stopped bool    // by MaxIterations or Continue
	unit    float64 // the Residual for which a cycle's r has the length 1
	vectors [][]float64
	pair    [2]float64
}

// A cycle improves d, which starts as zeros, towards A·d = r, where r has the
// length 1. It may overwrite r. It returns when proceed says so, or sooner if it
// needs a restart.
type cycle func(it *iteration, d, r []float64)

// iterate runs cycles on the true residual until that is small enough. So the
// drift of a method's own recurrence cannot pass for convergence, and the scale
// of b cannot make its sums overflow.
func (a *Matrix) iterate(x, b []float64, o Options, run cycle) (Result, error) {
	it := &iteration{Matrix: a, Options: o, kernels: probe.Fastest()}
	if err := it.prepare(x, b); err != nil {
		return Result{}, err
	}
	size := it.safeNorm(b)
	if size == 0 {
		clear(x)
		return Result{}, nil
	}
	d, r := huge.Make[float64](len(x)), huge.Make[float64](len(x))
	for previous, stalls := math.Inf(1), 0; ; previous = min(previous, it.Residual) {
		it.mul(r, x)
		floats.SubTo(r, b, r)
		length := it.safeNorm(r)
		if it.Residual = length / size; it.Residual < 0.999*previous {
			stalls = 0
		} else {
			stalls++
		}
		switch {
		case it.err != nil || it.Residual <= it.Tolerance:
			return it.Result, it.err
		case it.verdict != nil:
			return it.Result, it.verdict
		case math.IsNaN(it.Residual) || math.IsInf(it.Residual, 0):
			return it.Result, failf(ErrNoConvergence, "the residual is not finite after %d iterations", it.Iterations)
		case it.stopped:
			return it.Result, failf(ErrNoConvergence, "the residual is %.2g after %d iterations", it.Residual, it.Iterations)
		case stalls == 2:
			return it.Result, failf(ErrNoConvergence, "the residual stalls at %.2g after %d iterations", it.Residual, it.Iterations)
		}
		for i := range r {
			d[i], r[i] = 0, r[i]/length
		}
		it.unit = it.Residual
		run(it, d, r)
		if it.err == nil && it.Preconditioner != nil {
			it.err = agree(it.comm, it.refusal)
		}
		if it.err != nil {
			return it.Result, it.err
		}
		floats.AddScaled(x, length, d)
	}
}

func (it *iteration) prepare(x, b []float64) error {
	c, n := it.comm, it.rows.held()
	refusal := cmp.Or(it.checkSquare(), checkLength(c, "x", x, n), checkLength(c, "b", b, n), checkApart(c, "x and b", x, b))
	if !(it.Tolerance >= 0) || it.MaxIterations < 0 {
		refusal = cmp.Or(refusal, failf(ErrShape, "a tolerance of %v and at most %d iterations", it.Tolerance, it.MaxIterations))
	}
	if err := agree(c, refusal); err != nil {
		return err
	}
	it.Tolerance = cmp.Or(it.Tolerance, 1e-10)
	it.MaxIterations = cmp.Or(it.MaxIterations, max(10*it.rows.total(), 1000))
	return argcheck.Same(c, "the options", int(math.Float64bits(it.Tolerance)), it.MaxIterations, it.preconditioners())
}

// preconditioners counts them, for a check: their messages need all ranks.
func (o Options) preconditioners() int {
	if o.Preconditioner == nil {
		return 0
	}
	return 1
}

// proceed counts an iteration that has left a residual of this length, and says
// whether the cycle should do another.
func (it *iteration) proceed(length float64) bool {
	it.Iterations++
	estimate := Result{it.Iterations, length * it.unit}
	it.stopped = it.Continue != nil && !it.Continue(estimate) || it.Iterations >= it.MaxIterations
	const rounding = 1e-16 // below which the recurrence says nothing of the true residual
	return !it.stopped && estimate.Residual > it.Tolerance && length > rounding
}

// vector returns the i'th scratch vector, which lasts from cycle to cycle.
func (it *iteration) vector(i int) []float64 {
	for len(it.vectors) <= i {
		it.vectors = append(it.vectors, huge.Make[float64](it.rows.held()))
	}
	return it.vectors[i]
}

func (it *iteration) mul(y, x []float64) {
	if it.err == nil {
		it.err = it.Mul(y, x)
	}
}

func (it *iteration) precondition(z, r []float64) {
	if it.Preconditioner == nil {
		copy(z, r)
	} else if it.err == nil {
		// It may have failed on this rank alone, so the cycle goes on until the NaNs end it on all.
		if err := it.Preconditioner.Precondition(z, r); err != nil {
			it.refusal = cmp.Or(it.refusal, err)
			copy(z, nans(len(z)))
		}
	}
}

// reduce combines each of the values over the ranks.
func (it *iteration) reduce(op mpi.Op, values []float64) {
	if it.err == nil {
		it.err = mpi.Allreduce(it.comm, values, values, op)
	}
	if it.err != nil {
		copy(values, nans(len(values)))
	}
}

func (it *iteration) sum(value float64) float64 {
	value, _ = it.sums(value, 0)
	return value
}

func (it *iteration) sums(x, y float64) (float64, float64) {
	it.pair = [2]float64{x, y}
	it.reduce(mpi.Sum, it.pair[:])
	return it.pair[0], it.pair[1]
}

// safeNorm returns the length of x, even if its square is out of range.
func (it *iteration) safeNorm(x []float64) float64 {
	mine := floats.Norm(x, 2)
	greatest := []float64{mine}
	if it.reduce(mpi.Max, greatest); greatest[0] == 0 {
		return 0
	}
	mine /= greatest[0]
	return greatest[0] * math.Sqrt(it.sum(mine*mine))
}
