package mpi

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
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
	engine  *engine.Engine
	member  *member
	group   coll.Group
	rank    int
	context uint64        // even; collectives use the next number
	reach   atomic.Uint64 // the group's size, or 0 once freed

	collective struct {
		sync.Mutex
		coll.Runner
		value []uint64 // holds the operand and result of AllreduceValue
	}
}

func (m *member) newComm(group coll.Group, rank int, context uint64) *Comm {
	c := &Comm{engine: m.engine, member: m, group: group, rank: rank, context: context}
	c.reach.Store(uint64(group.Size()))
	c.collective.Runner = coll.Runner{Engine: m.engine, Group: &c.group, Context: context + 1}
	return c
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
	context := []uint64{c.member.newContext()}
	if err := c.bcast(coll.Dup, Slice(context), 0); err != nil {
		return nil, err
	}
	return c.member.newComm(c.group, c.rank, context[0]), nil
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
	if err == nil && c == c.member.world {
		err = fmt.Errorf("%w: the world cannot be freed", ErrComm)
	}
	if err == nil {
		c.reach.Store(0)
	}
	return c.failed("Free", err)
}
