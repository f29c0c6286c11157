// Package rma lets ranks read, write and lock each other's memory without the
// owner's help. It works on bytes, and leaves types and epochs to its caller.
//
// An access takes the first of these routes that is open:
//
//   - loads and stores, if the transport maps the target's memory;
//   - the transport's copier, which costs a system call;
//   - messages to a service at the target (courier.go, service.go), which
//     are the only route between hosts, and the quicker for many short runs.
//
// Each rank has a control block that its peers map (control.go). Whichever the
// route, atomic accesses hold one mutex there and lock requests join one queue,
// so routes may be mixed. An origin that cannot map the block sends messages
// for everything.
package rma

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
	"github.com/parley-mpi/parley/internal/transport/shm"
)

// ErrRange is the class of accesses outside a target's memory.
var ErrRange = errors.New("access outside the window")

// A Config is what one rank's part of a Window is made from.
type Config struct {
	Engine *engine.Engine
	Arena  *shm.Arena // may be nil
	Group  *coll.Group
	Rank   int

	// Context is that of the window's messages, whose tags are FirstTag and up.
	Context uint64

	Resolve Resolver

	// A dynamic window's memory is what is attached. Any other's is Memory.
	Dynamic   bool
	Memory    []byte
	Signature layout.Signature

	// Parts, if not nil, is every rank's Memory, which the caller has mapped.
	Parts [][]byte
}

// FirstTag is the first of the tags that this package uses.
const FirstTag = 8

const (
	orderTag   = FirstTag + iota
	replyTag   // in the sequence of the orders
	bulkTag    // the same
	grantedTag // plus the rank whose lock it is
)

// A Window is one rank's view of the memory that a group has exposed. All ranks
// call [Open], [Window.Connect] and [Window.Agree], each with what all returned
// from the step before. From then on it is safe for concurrent use.
type Window struct {
	Config
	Targets []Target // by rank
	self    *Target

	distant  bool // some target's control block cannot be mapped
	attached attachments
	courier  courier
	service  chan engine.Handle // holds it once it has started
	owned    [][]byte           // from the arena
	scratch  sync.Pool          // of *staging
	fences   atomic.Uint64
	syncs    atomic.Uint32

	shortCalls atomic.Int32 // since the last fence; see chatters
}

// A Target is a rank whose memory is accessed.
type Target struct {
	// Region is all its memory, unless the window is dynamic.
	Region

	window  *Window
	rank    int
	peer    int      // its rank in the job
	control *control // nil if it cannot be mapped
	queue   []waiter
	inbox   *inbox      // may be nil
	denied  atomic.Bool // the copier has failed

	mail      *mail       // nil until it is needed
	unsettled atomic.Bool // there may be something in it
}

// A Card tells the other ranks how to reach one.
type Card struct {
	Extent
	Control, Inbox transport.Address
}

// Open sets up the caller's part of a window.
func Open(config Config) (*Window, Card) {
	w := &Window{Config: config, Targets: make([]Target, config.Group.Size()), service: make(chan engine.Handle, 1)}
	for rank := range w.Targets {
		t := &w.Targets[rank]
		t.window, t.rank, t.peer = w, rank, int(w.Group.JobRank(rank))
	}
	w.self = &w.Targets[w.Rank]
	w.self.Extent, w.self.Mapped = Extent{Size: len(w.Memory), Signature: w.Signature}, w.Memory
	if w.Parts == nil {
		w.self.Address = w.expose(w.Memory)
	}

	block := w.own(controlSize(len(w.Targets)))
	w.self.setControl(block)
	card := Card{Extent: w.self.Extent, Control: w.expose(block)}
	if w.Arena != nil && len(w.Targets) > 1 && w.self.Address != 0 && !w.Arena.Holds(w.Memory) {
		block = w.own(inboxSize)
		w.self.inbox, card.Inbox = inboxIn(block), w.expose(block)
	}
	w.Engine.OnSummons(w.Context, func() { go w.startService() })
	return w, card
}

// Needs are what origins have found lacking in a target. They combine by "or".
type Needs uint8

const (
	needsService Needs = 1 << iota
	needsNoInbox
)

// Connect finds the route to each rank, given all their cards.
func (w *Window) Connect(cards []Card) []Needs {
	needs := make([]Needs, len(cards))
	for rank, card := range cards {
		t := &w.Targets[rank]
		if w.Parts != nil {
			t.Region = Region{Extent: card.Extent, Mapped: w.Parts[rank]}
		} else if t != w.self {
			t.Region = w.reach(t.peer, card.Extent)
		}
		if t == w.self {
			continue
		}
		if block, _ := w.Engine.Reach(t.peer, card.Control, controlSize(len(cards))); block != nil {
			t.setControl(block)
		} else {
			w.distant = true
		}
		if t.control == nil || t.Size > 0 && t.Mapped == nil && t.copier == nil {
			needs[rank] |= needsService
		}
		if block, _ := w.Engine.Reach(t.peer, card.Inbox, inboxSize); block != nil && t.Mapped == nil {
			t.inbox = inboxIn(block)
		} else {
			needs[rank] |= needsNoInbox
		}
	}
	return needs
}

// Agree acts on the needs of all origins together.
func (w *Window) Agree(needs []Needs) {
	for rank := range w.Targets {
		if needs[rank]&needsNoInbox != 0 {
			w.Targets[rank].inbox = nil
		}
	}
	if needs[w.Rank]&needsService != 0 {
		w.startService()
	}
}

// Close ends the caller's part, which no rank may use any more.
func (w *Window) Close() error {
	w.Engine.OnSummons(w.Context, nil)
	err := w.stopService()
	for _, block := range w.owned {
		w.Arena.Free(block)
	}
	return err
}

// own returns zeroed memory that lasts until Close, and that peers can map if
// they can map any.
func (w *Window) own(bytes int) []byte {
	if block := w.Arena.Alloc(bytes); block != nil {
		w.owned = append(w.owned, block)
		return block
	}
	return layout.Of(make([]uint64, (bytes+7)/8)).Bytes()[:bytes]
}

func (w *Window) expose(memory []byte) transport.Address {
	address, _ := w.Engine.Expose(memory)
	return address
}

func (w *Window) envelope(rank, tag int) engine.Envelope {
	v := engine.Envelope{Context: w.Context, Peer: engine.Any, Tag: int32(tag)}
	if rank != engine.Any {
		v.Peer = w.Group.JobRank(rank)
	}
	return v
}
