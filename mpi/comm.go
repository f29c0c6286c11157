package mpi

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/engine"
)

// These values are far from zero so that a slip in arithmetic, such as rank-1
// on rank 0, is an error and not one of them.
const (
	AnySource = -1<<30 - iota // receives from every rank
	AnyTag                    // receives every tag
	ProcNull                  // a peer with whom every transfer ends at once, and moves nothing
	Undefined                 // the color of a rank that joins no new communicator
)

// MaxTag is the largest tag. The smallest is 0.
const MaxTag = 1<<31 - 1

// A Comm is one rank's handle on a communicator: an ordered group of ranks, and
// a space of messages that no other communicator sees.
type Comm struct {
	*communicator
	ctx context.Context // nil unless WithContext gave one that can be cancelled
}

// A communicator is what a Comm shares with its copies from WithContext.
type communicator struct {
	engine  *engine.Engine
	member  *member
	group   coll.Group
	peers   coll.Group // whom messages address: group, or an intercommunicator's remote group
	inter   bool
	rank    int
	context uint64        // even; collectives use the next number
	reach   atomic.Uint64 // the number of peers, or 0 once freed

	// private marks one that Parley uses for its own ends. Interceptors and the
	// checks of strict mode pass over it.
	private bool

	// neighbours is nil unless the communicator has a topology.
	neighbours *neighbours

	collective collectives
}

// neighbours are a rank's partners in neighbourhood collectives, in the
// standard's order. Some may be ProcNull.
type neighbours struct {
	sources, destinations []int
	// cartesian means that what goes to destination i arrives from source i^1,
	// which matters where both are the same rank.
	cartesian bool
}

func (m *member) newComm(group coll.Group, rank int, context uint64) *Comm {
	c := &communicator{engine: m.engine, member: m, group: group, peers: group, rank: rank, context: context}
	c.reach.Store(uint64(group.Size()))
	return &Comm{communicator: c}
}

// newIntercomm is newComm for two disjoint groups.
func (m *member) newIntercomm(local, remote coll.Group, rank int, context uint64) *Comm {
	c := m.newComm(local, rank, context)
	c.peers, c.inter = remote, true
	c.reach.Store(uint64(remote.Size()))
	return c
}

// privateDup returns a private communicator with the ranks of c, which is not
// an intercommunicator, and nothing else of it. It is collective.
func (c *Comm) privateDup() (*Comm, error) {
	context := []uint64{c.member.newContext()}
	if err := c.bcast(coll.Dup, Slice(context), 0); err != nil {
		return nil, err
	}
	d := c.member.newComm(c.group, c.rank, context[0])
	d.private = true
	return d, nil
}

// Rank returns the caller's rank, from 0 to Size()-1, or Undefined if c is nil.
func (c *Comm) Rank() int {
	if c == nil {
		return Undefined
	}
	return c.rank
}

// Size returns the number of ranks, which is 0 if c is nil.
func (c *Comm) Size() int {
	if c == nil {
		return 0
	}
	return c.group.Size()
}

// Transport says what carries the messages: "shared memory" between processes,
// or "goroutines".
func (c *Comm) Transport() string {
	if c.member.goroutines {
		return "goroutines"
	}
	return "shared memory"
}

func (c *Comm) usable() bool { return c != nil && c.reach.Load() > 0 }

func (c *Comm) check() error {
	switch {
	case c == nil:
		return fmt.Errorf("%w: it is nil", ErrComm)
	case !c.usable():
		return fmt.Errorf("%w: it has been freed", ErrComm)
	}
	return nil
}

// Dup returns a new communicator with the same ranks. It is collective.
func (c *Comm) Dup() (*Comm, error) {
	if err := c.check(); err != nil {
		return nil, c.failed("Dup", err)
	}
	d, err := c.privateDup()
	if err == nil {
		d.private = c.private
	}
	return d, err
}

// Split returns a new communicator of the ranks that give the same color,
// ordered by key and then by their rank in c. A color is 0 or more, or
// Undefined, for which Split returns nil. It is collective.
func (c *Comm) Split(color, key int) (*Comm, error) {
	if err := c.check(); err != nil {
		return nil, c.failed("Split", err)
	}
	type vote struct {
		color, key int64
		context    uint64
		rank       int64
	}
	votes := make([]vote, c.Size())
	votes[c.rank] = vote{int64(color), int64(key), c.member.newContext(), int64(c.rank)}
	if err := c.allgather(coll.Split, Slice(votes[c.rank:][:1]), Slice(votes)); err != nil {
		return nil, err
	}
	for _, v := range votes {
		if v.color < 0 && v.color != Undefined {
			return nil, c.failed("Split", fmt.Errorf("%w: rank %d gave color %s", ErrArg, v.rank, spell(int(v.color))))
		}
	}
	if color == Undefined {
		return nil, nil
	}
	votes = slices.DeleteFunc(votes, func(v vote) bool { return v.color != int64(color) })
	slices.SortFunc(votes, func(a, b vote) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.rank, b.rank)) })
	ranks := make([]int32, len(votes))
	for i, v := range votes {
		ranks[i] = c.group.JobRank(int(v.rank))
	}
	rank := slices.Index(ranks, c.group.JobRank(c.rank))
	return c.member.newComm(coll.NewGroup(ranks), rank, votes[0].context), nil
}

// Free ends the use of a communicator that Dup or Split made. Operations that
// have been started on it complete as usual. Free waits for no other rank.
func (c *Comm) Free() error {
	err := c.check()
	if err == nil && c.communicator == c.member.world.communicator {
		err = fmt.Errorf("%w: the world cannot be freed", ErrComm)
	}
	if err == nil {
		c.reach.Store(0)
	}
	return c.failed("Free", err)
}
