package dense

import (
	"errors"
	"fmt"
	"math"

	"github.com/parley-mpi/parley/internal/argcheck"
	"github.com/parley-mpi/parley/mpi"
)

// Errors wrap one of these, or a class of package mpi. Test for them with [errors.Is].
var (
	ErrShape     = errors.New("dense: wrong shape")
	ErrSingular  = errors.New("dense: singular matrix")
	ErrNotFinite = errors.New("dense: NaN or infinity")
)

// agree returns, on every rank, the error of the first rank that has one.
func agree(c *mpi.Comm, own error) error { return argcheck.Agree(c, own, ErrShape, ErrNotFinite) }

// checkVector returns an error, on every rank, unless all give the same x, of the wanted length.
// Without it, a vector that only one rank has filled in would give a wrong result.
func checkVector(c *mpi.Comm, name string, x []float64, length int) error {
	var hash uint64
	for _, v := range x {
		hash = (hash ^ math.Float64bits(v)) * 0x9e3779b97f4a7c15
		hash ^= hash >> 32
	}
	first, err := mpi.BcastValue(c, hash, 0)
	switch {
	case err != nil:
		return err
	case len(x) != length:
		err = fmt.Errorf("%w: %s has %d elements on rank %d, not %d", ErrShape, name, len(x), c.Rank(), length)
	case hash != first:
		err = fmt.Errorf("dense: %w: %s differs between ranks 0 and %d, which must each hold all of it", mpi.ErrMismatch, name, c.Rank())
	}
	return agree(c, err)
}
