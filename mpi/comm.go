package mpi

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/record"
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

	name       atomic.Pointer[string]
	attributes attributes
	outbox     atomic.Pointer[outbox] // nil unless AttachBuffer gave it one
	pending    atomic.Bool            // Idup has yet to learn the context
	idups      atomic.Uint32          // how many have been started
	bridge     atomic.Pointer[Comm]   // of an intercommunicator: both its groups as one

	// These are nil unless the communicator has a topology.
	topology   topology
	neighbours *neighbours

	collectives atomic.Pointer[collectives]

	badge
	recordedAs atomic.Int32 // its number in the rank's record, plus 1
}

type badge = record.Badge

// neighbours are a rank's partners in neighbourhood collectives, in the
// standard's order. Some may be ProcNull.
type neighbours struct {
	sources, destinations []int
	// cartesian means that what goes to destination i arrives from source i^1,
	// which matters where both are the same rank.
	cartesian bool
}

func (m *member) newComm(group coll.Group, rank int, context uint64) *Comm {
	c := &communicator{engine: m.engine, member: m, group: group, peers: group, rank: rank, context: context, badge: m.recorder.Badge()}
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

// privateDup returns a private communicator with the groups of c, and nothing
// else of it. It is collective.
func (c *Comm) privateDup() (*Comm, error) {
	context := []uint64{c.member.newContext()}
	if err := c.everyone().bcast(coll.Dup, Slice(context), 0); err != nil {
		return nil, err
	}
	d := c.like(context[0])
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

// Size returns the number of ranks, which is 0 if c is nil. Like Rank, it refers
// to the local group of an intercommunicator.
func (c *Comm) Size() int {
	if c == nil {
		return 0
	}
	return c.group.Size()
}

func (c *Comm) usable() bool { return c != nil && c.reach.Load() > 0 }

func (c *Comm) check() error {
	switch {
	case c == nil:
		return fmt.Errorf("%w: it is nil", ErrComm)
	case c.pending.Load():
		return fmt.Errorf("%w: the Idup that makes it has not succeeded", ErrComm)
	case !c.usable():
		return fmt.Errorf("%w: it has been freed", ErrComm)
	}
	return nil
}

// checkIntra is check for a call that takes no intercommunicator.
func (c *Comm) checkIntra() error {
	if c.usable() && c.inter {
		return fmt.Errorf("%w: it is an intercommunicator", ErrComm)
	}
	return c.check()
}

// Self returns the communicator of the caller alone, or nil if c is nil. A rank
// has only one, whichever communicator it asks.
func (c *Comm) Self() *Comm {
	if c == nil {
		return nil
	}
	return c.member.self
}

// Compare returns [Ident] for the same communicator, and [Congruent] for two
// with the same ranks in the same order. Otherwise it compares their groups, of
// which an intercommunicator has two.
func (c *Comm) Compare(other *Comm) (Comparison, error) {
	if err := cmp.Or(c.check(), other.check()); err != nil {
		return Unequal, c.failed("Compare", err)
	}
	switch {
	case c.communicator == other.communicator:
		return Ident, nil
	case c.inter != other.inter:
		return Unequal, nil
	}
	return max(Congruent, c.Group().Compare(other.Group()), c.RemoteGroup().Compare(other.RemoteGroup())), nil
}

// Name returns the name that this rank has given c. Until then the world and
// [Comm.Self] have the standard's names, and the others none.
func (c *Comm) Name() string {
	if c == nil {
		return ""
	}
	if name := c.name.Load(); name != nil {
		return *name
	}
	switch c.communicator {
	case c.member.world.communicator:
		return "MPI_COMM_WORLD"
	case c.member.self.communicator:
		return "MPI_COMM_SELF"
	}
	return ""
}

// SetName names c in this rank's reports. Trailing spaces are dropped.
func (c *Comm) SetName(name string) error {
	err := c.check()
	if err == nil {
		c.name.Store(new(strings.TrimRight(name, " ")))
	}
	return c.failed("SetName", err)
}

// Free deletes c's attributes, the newest first, and ends its use. Operations
// that have been started on it complete as usual. Free waits for no other rank.
// If an attribute's OnDelete fails, so does Free, and c can still be used.
func (c *Comm) Free() error {
	err := c.check()
	switch {
	case err != nil:
	case c.communicator == c.member.world.communicator:
		err = fmt.Errorf("%w: the world cannot be freed", ErrComm)
	case c.communicator == c.member.self.communicator:
		err = fmt.Errorf("%w: Self cannot be freed", ErrComm)
	default:
		if err = c.attributes.clear(c); err == nil {
			c.reach.Store(0)
			if s := c.collectives.Load(); s != nil && c.engine.Noticed() && s.TryLock() {
				s.runner.Tidy()
				s.Unlock()
			}
		}
	}
	return c.failed("Free", err)
}

// A communicator's context has these bits set in the traffic that makes other
// communicators from it, which can then meet neither its messages nor its
// collectives.
const (
	createGroupChannel = 1 << 62
	leaderChannel      = 1<<62 | 1
	idupChannel        = 1 << 63 // and the next number, for an intercommunicator's bridge
	edgeChannel        = 3 << 62
	channels           = 3<<62 | 1
)

// aside returns a private communicator like c, on one of c's channels.
func (c *Comm) aside(channel uint64) *Comm {
	d := c.like(c.context | channel)
	d.private, d.ctx = true, c.ctx
	return d
}

// steadfast returns c without its context, for a call of several steps, which
// would strand the other ranks if it stopped after one.
func (c *Comm) steadfast() *Comm { return &Comm{communicator: c.communicator} }

// like returns a communicator with the groups of c, and nothing else of it.
func (c *Comm) like(context uint64) *Comm {
	if c.inter {
		return c.member.newIntercomm(c.group, c.peers, c.rank, context)
	}
	return c.member.newComm(c.group, c.rank, context)
}

// adopt restates, as the error of a call on c, that of a step which the call
// took on some other communicator or under another name.
func (c *Comm) adopt(call string, err error) error {
	if step, ok := err.(*Error); ok { //nolint:errorlint // one that is wrapped is a callback's
		err = step.Err
	}
	return c.failed(call, err)
}
