package dense

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/parley-mpi/parley/mpi"
)

// The errors on which all ranks agree. Test for them with [errors.Is].
var (
	ErrShape     = errors.New("dense: wrong shape")
	ErrSingular  = errors.New("dense: singular matrix")
	ErrNotFinite = errors.New("dense: NaN or infinity")
	ErrTooLarge  = errors.New("dense: matrix too large")
)

// A sharedError is one that some rank has told the others of.
type sharedError struct {
	kind error
	text string
}

func (e *sharedError) Error() string { return e.text }
func (e *sharedError) Unwrap() error { return e.kind }

// agree returns, on every rank, the error of the first rank that has one.
func agree(c *mpi.Comm, own error) error {
	first := c.Size()
	if own != nil {
		first = c.Rank()
	}
	first, err := mpi.AllreduceValue(c, first, mpi.Min)
	if err != nil || first == c.Size() {
		return err
	}
	kinds := []error{ErrShape, ErrSingular, ErrNotFinite, ErrTooLarge, mpi.ErrArg}
	var news struct {
		Kind int
		Text string
	}
	if own != nil {
		news.Kind = slices.IndexFunc(kinds, func(kind error) bool { return errors.Is(own, kind) })
		news.Text = own.Error()
	}
	if news, err = mpi.BcastValue(c, news, first); err != nil {
		return err
	}
	return &sharedError{kinds[news.Kind], news.Text}
}

// same returns an error, on every rank, unless all give the same values.
func same(c *mpi.Comm, what string, values ...int) error {
	first := slices.Clone(values)
	err := mpi.Bcast(c, first, 0)
	if err != nil {
		return err
	}
	if !slices.Equal(first, values) {
		err = fmt.Errorf("%w: rank 0 gives %s as %v, and rank %d as %v", ErrShape, what, first, c.Rank(), values)
	}
	return agree(c, err)
}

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
		err = fmt.Errorf("dense: %w: %s differs between ranks 0 and %d, which must each hold all of it", mpi.ErrArg, name, c.Rank())
	}
	return agree(c, err)
}
