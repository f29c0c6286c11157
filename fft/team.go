package fft

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/parley-mpi/parley/internal/argcheck"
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
	ballot     argcheck.Ballot
}

func teamOf(c *mpi.Comm) *team {
	if c == nil {
		return &team{size: 1}
	}
	return &team{comm: c, rank: c.Rank(), size: c.Size(), meter: work.On(c)}
}

// newTeam returns a team with a communicator of its own, for an array of the given lengths.
// All ranks must agree on those, and on the variant of the transform.
func newTeam(c *mpi.Comm, own error, variant int, lengths ...int) (_ *team, err error) {
	t := teamOf(c)
	own = cmp.Or(own, checkShape(t.size, lengths...))
	if err := t.agree(own, "the size or the kind of the plan", append([]int{variant}, lengths...)...); err != nil {
		return nil, err
	}
	if err := t.checkRoom(lengths...); err != nil {
		return nil, err
	}
	if t.alone() {
		t.comm = nil
		return t, nil
	}
	t.comm, err = c.Dup()
	return t, err
}

// checkRoom refuses an array of which some host cannot hold its ranks' shares.
func (t *team) checkRoom(lengths ...int) error {
	what, bytes := "the size %d"+strings.Repeat(" by %d", len(lengths)-1), elementSize/float64(t.size)
	for _, n := range lengths {
		bytes *= float64(n)
	}
	if t.alone() {
		return argcheck.RoomHere(bytes, what, lengths...)
	}
	return argcheck.Room(t.comm, bytes, what, lengths...)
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
func (t *team) agree(own error, what string, args ...int) error {
	switch {
	case t.freed:
		return errFreed
	case t.comm == nil:
		return own
	case own != nil && !t.alone():
		own = fmt.Errorf("rank %d: %w", t.rank, own)
	}
	return t.ballot.Cast(t.comm, own, what, args...)
}

// begin starts a transform, once all ranks have finished the last.
func (t *team) begin(d direction, own error) error {
	return t.agree(own, "the direction of the transform", int(d))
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

// flops returns the customary count for so many transforms of n complex numbers.
func flops(transforms, n int) float64 { return 5 * float64(transforms*n) * math.Log2(float64(n)) }
