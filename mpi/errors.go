package mpi

import (
	"errors"
	"fmt"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/engine"
)

// The classes of error, for use with [errors.Is].
var (
	ErrArg      = errors.New("invalid argument")
	ErrBuffer   = errors.New("invalid buffer")
	ErrComm     = errors.New("invalid communicator")
	ErrOp       = coll.ErrOp
	ErrRank     = errors.New("invalid rank")
	ErrRequest  = errors.New("invalid request")
	ErrRoot     = errors.New("invalid root")
	ErrTag      = errors.New("invalid tag")
	ErrType     = errors.New("wrong element type")
	ErrTruncate = errors.New("receive buffer too short")

	// ErrMismatch means that the ranks gave a collective different arguments.
	ErrMismatch = coll.ErrMismatch
	// ErrLimit means that over 4,194,304 messages waited for receives at one
	// rank, which ends the job.
	ErrLimit = engine.ErrTooManyEnvelopes
	// ErrCancelled is the outcome of a request that [Request.Cancel] withdrew.
	ErrCancelled = engine.ErrCancelled
	// ErrAborted means that another rank of a [Run] has failed.
	ErrAborted = errors.New("job aborted")
	// ErrFinalized means that the rank has left its job.
	ErrFinalized = errors.New("rank has finalized")
)

// An Error describes a call that failed.
type Error struct {
	Call      string
	Rank      int // of the caller in the communicator; Undefined if that was nil
	Peer, Tag int // Undefined unless the call is point-to-point
	Err       error
}

// Error names the call, where it was made, and the cause.
func (e *Error) Error() string {
	s := "mpi: " + e.Call
	if e.Rank != Undefined {
		s += fmt.Sprintf(" on rank %d", e.Rank)
	}
	if e.Peer != Undefined || e.Tag != Undefined {
		s += fmt.Sprintf(" (peer %s, tag %s)", spell(e.Peer), spell(e.Tag))
	}
	return s + ": " + e.Err.Error()
}

// Unwrap returns the cause, for [errors.Is].
func (e *Error) Unwrap() error { return e.Err }

// spell returns a rank, tag or color as a program would write it.
func spell(n int) string {
	switch n {
	case AnySource:
		return "AnySource"
	case AnyTag:
		return "AnyTag"
	case ProcNull:
		return "ProcNull"
	case Root:
		return "Root"
	case Undefined:
		return "Undefined"
	}
	return fmt.Sprint(n)
}

// failed returns the error of a call that has no peer, or nil if err is nil.
func (c *Comm) failed(call string, err error) error {
	return c.failedWith(call, Undefined, Undefined, err)
}

// localError is failed for a call that has no communicator.
func localError(call string, err error) error { return (*Comm)(nil).failed(call, err) }

func (c *Comm) failedWith(call string, peer, tag int, err error) error {
	if err == nil {
		return nil
	}
	return &Error{Call: call, Rank: c.Rank(), Peer: peer, Tag: tag, Err: err}
}
