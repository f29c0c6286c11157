// Package shm is the transport between the ranks of one host. Processes share
// an anonymous file ([Attach]); goroutines run the same code on the heap
// ([NewHeap]). Memory full of zeros is a valid initial state, so a rank may send
// to one that has not yet started.
//
// Each pair of ranks has a mailbox and two rings (channel.go). Longer payloads
// travel in cells from a pool that the host shares (cells.go). A rank polls the
// channels of its recent correspondents in place, and the others ring its
// doorbell, so idle peers cost nothing.
//
// # Why no wake-up is lost
//
// The handshakes below use only sync/atomic, so all their accesses fall in one
// total order, on any processor. Each handshake has the same shape: one side
// stores X and then loads Y, while the other stores Y and then loads X. In a
// total order, at least one of them sees the other's store.
//
//	sender                      receiver
//	publish frame, load watched clear watched, look for a frame
//	ring doorbell, load armed   set armed, load doorbell
//	publish frame, load armed   set armed, look for a frame
//
// Four kinds of store release, but skip the fence. A mailbox's acknowledgement
// wakes nobody, since a sender that misses it takes the ring. A frame that holds
// only part of its payload is followed by another Send, which fences if it
// succeeds or not. A slot's old stamp is cleared before the frame that leads to it
// is published. And a crowd's idle flags only say whose turn is worth giving: a
// rank whose flag is wrong looks for frames after a bounded wait.
//
// Room in a ring is the same with the roles exchanged. A frame's plain stores
// come before the atomic store that publishes it, and its plain loads before
// the atomic store that gives its memory back.
//
// # On each processor
//
// On arm64 a plain store does not release. There Go's atomic store is STLR and its
// load LDAR, which order the plain accesses around them, and an LDAR never passes
// an earlier STLR, as the handshakes need. The stores that skip the fence are
// [kernel.StoreRelease], which is a plain store only on amd64, whose stores keep
// their order. The string copies of amd64 may write a payload in any order, but
// all of it before a later store.
package shm

import (
	"math/bits"
	"slices"
	"sync/atomic"
	"time"

	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

const (
	alwaysWatched = 4  // this many channels are polled however idle they are
	idlePolls     = 64 // after which a further channel is left to the doorbell
)

// A host is what differs between processes and goroutines.
type host interface {
	// pair returns the zeroed memory that two ranks share; low <= high.
	pair(low, high int) []byte
	sleep(timeout time.Duration) bool
	wake(rank int)
	Expose(buf []byte) (transport.Address, transport.Cost)
	Reaches(peer int, a transport.Address) bool
	Map(peer int, a transport.Address, n int) []byte
	transport.Copier
}

// An Endpoint is one rank's [transport.Transport].
type Endpoint struct {
	_ kernel.Apart

	host
	segment  *segment
	rank     int
	crowd    *transport.Crowd // may be nil
	doorbell []atomic.Uint64
	channels transport.Table[channel]
	watched  []*channel // those that Receive polls
	turn     int        // index in watched of the channel to poll first
	cells    stash
	frame    transport.Frame
	awaited  *channel // is the only one that the next Receive looks at
	source   *channel // of frame

	_ kernel.Apart
}

func newEndpoint(h host, s *segment, rank int) *Endpoint {
	return &Endpoint{
		host: h, segment: s, rank: rank,
		doorbell: s.doorbell(rank),
		channels: transport.NewTable[channel](s.ranks),
		cells:    newStash(s),
	}
}

func (e *Endpoint) open(peer int) *channel {
	c := newChannel(e.pair(min(e.rank, peer), max(e.rank, peer)), e.rank, peer)
	if c.peerArmed = &e.segment.controls[peer].armed; e.crowd != nil {
		c.peerIdle = &e.idle(peer)[0]
	}
	e.channels.Put(peer, c)
	return c
}

// Send implements [transport.Transport].
func (e *Endpoint) Send(peer int, h *transport.Header, payload layout.Data) (n int, ok bool) {
	c := e.channels.Get(peer)
	if c == nil {
		c = e.open(peer)
	}
	n = payload.Len()
	asks := c.asks(h, n)
	if asks && c.suits(h, n) {
		if word := payload.Word(); word != nil {
			c.outbox.payload = *word
		} else if n > 0 {
			payload.Pack(c.outbox.payload[:n])
		}
		c.post(h)
	} else if n, ok = c.push(h, payload, &e.cells); !ok {
		if c.unfenced {
			c.unfenced = false
			c.fence.Add(1)
			e.notify(c)
		}
		return 0, false
	}
	if asks {
		c.pace.learn()
		c.asking = true
	}
	c.sent++
	c.myTurn = false
	e.notify(c)
	return n, true
}

// notify makes sure that the peer will find what has been published.
func (e *Endpoint) notify(c *channel) {
	if c.out.watched.Load() == 0 {
		e.segment.doorbell(c.peer)[e.rank/64].Or(1 << (e.rank % 64))
	}
	e.alert(c)
}

// alert wakes the peer if it has asked for that.
func (e *Endpoint) alert(c *channel) {
	if c.peerIdle != nil {
		kernel.StoreRelease(c.peerIdle, 0)
	}
	if c.peerArmed.Load() != 0 && c.peerArmed.Swap(0) != 0 {
		e.wake(c.peer)
	}
}

// Receive implements [transport.Transport]. Busy peers take turns.
func (e *Endpoint) Receive() *transport.Frame {
	c := e.awaited
	if c == nil {
		return e.search()
	}
	if e.awaited = nil; !c.peek(&e.frame, &e.cells) {
		return nil
	}
	c.idle, e.source = 0, c
	return &e.frame
}

func (e *Endpoint) search() *transport.Frame {
	for i := range e.doorbell {
		if e.doorbell[i].Load() != 0 {
			e.answer(i)
		}
	}
	for range len(e.watched) {
		if e.turn >= len(e.watched) {
			e.turn = 0
		}
		c := e.watched[e.turn]
		found := c.peek(&e.frame, &e.cells)
		if c.idle++; !found && c.idle > idlePolls && len(e.watched) > alwaysWatched {
			c.in.watched.Store(0)
			if found = c.peek(&e.frame, &e.cells); !found {
				c.watching = false
				e.watched = slices.Delete(e.watched, e.turn, e.turn+1)
				continue
			}
			c.in.watched.Store(1)
		}
		e.turn++
		if found {
			c.idle, e.source = 0, c
			return &e.frame
		}
	}
	return nil
}

// answer starts to watch the peers that rang in one word of the doorbell.
func (e *Endpoint) answer(word int) {
	for rung := e.doorbell[word].Swap(0); rung != 0; rung &= rung - 1 {
		peer := word*64 + bits.TrailingZeros64(rung)
		c := e.channels.Get(peer)
		if c == nil {
			c = e.open(peer)
		}
		if c.in.watched.Swap(1) == 0 {
			c.idle, c.watching = 0, true
			e.watched = append(e.watched, c)
		}
	}
}

// Release implements [transport.Transport].
func (e *Endpoint) Release() {
	c := e.source
	c.received++
	c.myTurn = true
	if c.asking {
		c.answered()
	}
	if c.current == nil {
		c.acknowledge()
	} else if c.advance(&e.cells) {
		e.alert(c)
	}
}

// Pause implements [transport.Transport].
func (e *Endpoint) Pause(peer, polls int) {
	var c *channel
	if peer >= 0 {
		c = e.channels.Get(peer)
	}
	// Other peers get their turn, however fast this one sends.
	if c != nil && c.watching && c.received%32 != 0 {
		e.awaited = c
	}
	if c != nil && c.asking && e.crowd == nil {
		c.awaitReply()
	} else if polls > 0 {
		kernel.Pause()
	}
}

// Arm implements [transport.Transport].
func (e *Endpoint) Arm() {
	e.awaited = nil
	e.segment.controls[e.rank].armed.Store(1)
}

// Disarm implements [transport.Transport].
func (e *Endpoint) Disarm() { e.segment.controls[e.rank].armed.Store(0) }

// Wake implements [transport.Transport].
func (e *Endpoint) Wake(rank int) { e.wake(rank) }

// Sleep implements [transport.Transport].
func (e *Endpoint) Sleep(timeout time.Duration) bool { return e.sleep(timeout) }

// Direct implements [transport.Transport].
func (e *Endpoint) Direct() transport.Direct { return e }

// Network implements [transport.Transport].
func (*Endpoint) Network() transport.Network { return nil }

// Word implements [transport.Direct].
func (e *Endpoint) Word(rank, i int) *atomic.Uint64 { return &e.segment.controls[rank].words[i] }
