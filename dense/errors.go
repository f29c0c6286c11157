package dense

import (
	"errors"
	"fmt"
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
	kinds := []error{ErrShape, ErrSingular, ErrNotFinite, ErrTooLarge}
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
