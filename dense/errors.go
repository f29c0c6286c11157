package dense

import (
	"errors"
	"fmt"
	"math"
	"math/bits"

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
	if c.Size() == 1 && len(x) == length {
		return nil
	}
	own := hash(x)
	first := []uint64{own}
	err := mpi.Bcast(c, first, 0)
	switch {
	case err != nil:
		return err
	case len(x) != length:
		err = fmt.Errorf("%w: %s has %d elements on rank %d, not %d", ErrShape, name, len(x), c.Rank(), length)
	case own != first[0]:
		err = fmt.Errorf("dense: %w: %s differs between ranks 0 and %d, which must each hold all of it", mpi.ErrMismatch, name, c.Rank())
	}
	return agree(c, err)
}

// hash sums a term for each element, so that none waits for the one before.
func hash(x []float64) (sum uint64) {
	for i, v := range x {
		high, low := bits.Mul64(math.Float64bits(v)^uint64(i+1)*0xbf58476d1ce4e5b9, 0x9e3779b97f4a7c15)
		sum += high ^ low
	}
	return sum
}
