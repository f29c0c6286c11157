package fft

import (
	"errors"
	"fmt"

	"github.com/parley-mpi/parley/internal/work"
	"github.com/parley-mpi/parley/mpi"
)

// Block returns which of n elements or rows the caller holds: those from start up
// to, but without, end. Blocks follow each other in the order of the ranks, and
// their lengths differ by at most one. Block is not collective.
func Block(c *mpi.Comm, n int) (start, end int) {
	own := teamOf(c).own(max(0, n))
	return own.start, own.end
}

// A span is the indexes from start up to, but without, end.
type span struct{ start, end int }

func (s span) len() int { return s.end - s.start }

// within returns the part of s that lies in t, counted from the start of t.
func (s span) within(t span) span {
	clamp := func(i int) int { return min(max(i, t.start), t.end) - t.start }
	return span{clamp(s.start), clamp(s.end)}
}

// A team is the ranks that share a transform.
type team struct {
	comm       *mpi.Comm // nil for the caller alone
	rank, size int
	meter      work.Meter
	freed      bool
	votes      [7]int
}

func teamOf(c *mpi.Comm) *team {
	if c == nil {
		return &team{size: 1}
	}
	return &team{comm: c, rank: c.Rank(), size: c.Size(), meter: work.On(c)}
}

// newTeam returns a team with a communicator of its own, if all ranks agree as in [team.agree].
func newTeam(c *mpi.Comm, own error, what string, args [3]int) (_ *team, err error) {
	t := teamOf(c)
	if err := t.agree(own, what, args); err != nil {
		return nil, err
	}
	if t.alone() {
		t.comm = nil
		return t, nil
	}
	t.comm, err = c.Dup()
	return t, err
}

func (t *team) alone() bool { return t.size == 1 }

func (t *team) block(n, rank int) span {
	each, extra := n/t.size, n%t.size
	return span{rank*each + min(rank, extra), (rank+1)*each + min(rank+1, extra)}
}

func (t *team) own(n int) span { return t.block(n, t.rank) }

var errFreed = complaint("the plan has been freed")

// agree returns the same error on all ranks: that of the first rank to have one of
// its own, or a mismatch if args, which are described by what, differ between
// ranks. It is also a barrier.
func (t *team) agree(own error, what string, args [3]int) error {
	if t.freed {
		return errFreed
	}
	if t.comm != nil && t.comm.IsInter() {
		return complaint("the communicator is an intercommunicator")
	}
	if t.alone() {
		return own
	}
	votes := t.votes[:]
	clear(votes)
	if own != nil {
		votes[0] = t.size - t.rank
	}
	for i, arg := range args {
		votes[1+2*i], votes[2+2*i] = arg, -arg
	}
	if err := mpi.Allreduce(t.comm, votes, votes, mpi.Max); err != nil {
		return err
	}
	if votes[0] > 0 {
		culprit := t.size - votes[0]
		text, err := mpi.BcastValue(t.comm, fmt.Sprint(own), culprit)
		if err != nil {
			return err
		}
		return complain("rank %d: %s", culprit, text)
	}
	for i := range args {
		if votes[1+2*i] != -votes[2+2*i] {
			return fmt.Errorf("%w: the ranks differ in %s", mpi.ErrMismatch, what)
		}
	}
	return nil
}

// begin starts a transform, once all ranks have finished the last.
func (t *team) begin(d direction, own error) error {
	return t.agree(own, "the direction of the transform", [3]int{int(d)})
}

// free ends the use of the team and of its exchange.
func (t *team) free(x *exchange) error {
	if t.freed {
		return errFreed
	}
	t.freed = true
	if t.alone() {
		return nil
	}
	return errors.Join(x.free(), t.comm.Free())
}
