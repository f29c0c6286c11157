package sparse

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/parley-mpi/parley/internal/argcheck"
	"github.com/parley-mpi/parley/mpi"
)

// Errors wrap one of these, or a class of package mpi.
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

func failf(cause error, format string, args ...any) error {
	return fmt.Errorf("sparse: %w: %s", cause, fmt.Sprintf(format, args...))
}

// agree returns, on every rank, the error of the first rank that has one.
func agree(c *mpi.Comm, own error) error { return argcheck.Agree(c, own, ErrShape, ErrZeroPivot) }

func checkLength[T any](c *mpi.Comm, name string, x []T, want int) error {
	if len(x) == want {
		return nil
	}
	return failf(ErrShape, "%s has %d elements on rank %d, which holds %d", name, len(x), c.Rank(), want)
}

// checkApart refuses a result that is also an operand.
func checkApart(c *mpi.Comm, names string, x, y []float64) error {
	if len(x) == 0 || len(y) == 0 || &x[0] != &y[0] {
		return nil
	}
	return failf(ErrShape, "%s are the same vector on rank %d", names, c.Rank())
}

// nans stands in for the result of a step that has failed.
func nans(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }
