package sparse

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/parley-mpi/parley/mpi"
)

// Errors wrap one of these, or come from package mpi.
var (
	// ErrShape means that a size, an index or another argument does not fit.
	ErrShape = errors.New("wrong shape")
	// ErrZeroPivot means that a row would have to be divided by zero.
	ErrZeroPivot = errors.New("zero pivot")
	// ErrNotPositiveDefinite comes from [Matrix.CG] and [Matrix.MINRES].
	ErrNotPositiveDefinite = errors.New("not positive definite")
	// ErrNoConvergence means that an iteration has ended short of its tolerance.
	ErrNoConvergence = errors.New("no convergence")
)

// A failure is an error that can travel.
type failure struct {
	Cause int // in causes
	Text  string
}

func causes() []error {
	return []error{ErrShape, ErrZeroPivot, ErrNotPositiveDefinite, ErrNoConvergence}
}

func (f *failure) Error() string { return "sparse: " + f.Unwrap().Error() + ": " + f.Text }
func (f *failure) Unwrap() error { return causes()[f.Cause] }

func failf(cause error, format string, args ...any) *failure {
	return &failure{slices.Index(causes(), cause), fmt.Sprintf(format, args...)}
}

// agree returns on all ranks the failure of the lowest rank that has one.
func agree(c *mpi.Comm, mine *failure) error {
	rank := c.Size()
	if mine != nil {
		rank = c.Rank()
	} else {
		mine = new(failure)
	}
	rank, err := mpi.AllreduceValue(c, rank, mpi.Min)
	if err != nil || rank == c.Size() {
		return err
	}
	first, err := mpi.BcastValue(c, *mine, rank)
	if err != nil {
		return err
	}
	return &first
}

// same checks that all ranks have the same values.
func same(c *mpi.Comm, what string, values ...float64) error {
	greatest := slices.Clone(values)
	for _, v := range values {
		greatest = append(greatest, -v)
	}
	if err := mpi.Allreduce(c, greatest, greatest, mpi.Max); err != nil {
		return err
	}
	for i := range values {
		if least := -greatest[len(values)+i]; least < greatest[i] {
			return failf(ErrShape, "the ranks disagree on %s: %v and %v", what, least, greatest[i])
		}
	}
	return nil
}

func checkLength[T any](c *mpi.Comm, name string, x []T, want int) *failure {
	if len(x) == want {
		return nil
	}
	return failf(ErrShape, "%s has %d elements on rank %d, which holds %d", name, len(x), c.Rank(), want)
}

// checkApart refuses a result that is also an operand.
func checkApart(c *mpi.Comm, names string, x, y []float64) *failure {
	if len(x) == 0 || len(y) == 0 || &x[0] != &y[0] {
		return nil
	}
	return failf(ErrShape, "%s are the same vector on rank %d", names, c.Rank())
}

// nans stands in for a vector that has been refused.
func nans(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }
