// Package argcheck holds the checks of arguments that packages dense, fft and sparse
// share. Those that take a communicator are collective, and fail alike on all ranks.
package argcheck

import (
	"errors"
	"fmt"
	"slices"

	"github.com/parley-mpi/parley/mpi"
)

// maxValues is how many values the ranks can compare at once.
const maxValues = 3

// A Ballot is the memory for a vote, which a caller keeps so as not to allocate.
type Ballot [1 + 2*maxValues]int

// Cast is [Agree] and then [Same], in one reduction. It is also a barrier.
func (b *Ballot) Cast(c *mpi.Comm, own error, what string, values ...int) error {
	return b.cast(c, own, nil, what, values)
}

// Agree returns the error of the first rank that has one. On the other ranks it has the
// same text, and wraps whichever of the kinds, or of mpi's classes for arguments, that one does.
func Agree(c *mpi.Comm, own error, kinds ...error) error {
	return new(Ballot).cast(c, own, kinds, "", nil)
}

// Same returns [mpi.ErrMismatch] unless all ranks give the same values, which what describes.
func Same(c *mpi.Comm, what string, values ...int) error {
	return new(Ballot).cast(c, nil, nil, what, values)
}

func (b *Ballot) cast(c *mpi.Comm, own error, kinds []error, what string, values []int) error {
	switch {
	case c == nil:
		return fmt.Errorf("%w: it is nil", mpi.ErrComm)
	case c.IsInter():
		return fmt.Errorf("%w: it is an intercommunicator", mpi.ErrComm)
	}
	clear(b[:])
	if own != nil {
		b[0] = c.Size() - c.Rank()
	}
	for i, v := range values {
		b[1+2*i], b[2+2*i] = v, ^v // whose greatest gives the least, and cannot overflow
	}
	if err := mpi.Allreduce(c, b[:], b[:], mpi.Max); err != nil {
		return err
	}
	if b[0] > 0 {
		return spread(c, c.Size()-b[0], own, kinds)
	}
	for i := range values {
		if b[1+2*i] != ^b[2+2*i] {
			return fmt.Errorf("%w on %s", mpi.ErrMismatch, what)
		}
	}
	return nil
}

// A remoteError is another rank's.
type remoteError struct {
	text string
	kind error
}

func (e *remoteError) Error() string { return e.text }
func (e *remoteError) Unwrap() error { return e.kind }

// spread returns the culprit's error on every rank.
func spread(c *mpi.Comm, culprit int, own error, kinds []error) error {
	kinds = slices.Concat(kinds, []error{mpi.ErrArg, mpi.ErrMismatch, mpi.ErrRoot, mpi.ErrSize})
	var news struct {
		Kind int
		Text string
	}
	if own != nil {
		news.Kind = slices.IndexFunc(kinds, func(kind error) bool { return errors.Is(own, kind) })
		news.Text = own.Error()
	}
	news, err := mpi.BcastValue(c, news, culprit)
	switch {
	case err != nil:
		return err
	case own != nil && own.Error() == news.Text:
		return own
	case news.Kind < 0:
		return errors.New(news.Text)
	}
	return &remoteError{news.Text, kinds[news.Kind]}
}
