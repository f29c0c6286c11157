package engine

import (
	"fmt"

	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// A peer is what a rank knows of another, or of itself as a destination.
type peer struct {
	_ kernel.Apart

	rank int
	far  bool // on another host

	// Flow control. An eager message costs credit until it meets its receive,
	// which bounds the payload that the peer holds for us.
	credit int // what we may still spend
	grace  int // what more we may consume before we give credit back
	early  int // the credit that its messages hold here, which may not pass the budget

	backlog         queue[outgoing] // envelopes, in order, and short frames
	streams         queue[outgoing] // data frames, which hold up nothing else
	stalled         bool            // listed in Engine.stalled
	awaited         bool            // listed in Engine.awaited
	offers, accepts int             // as in Engine
	answers         int             // frames in backlog that the peer's own have called for

	wary wariness
	guest
	incoming incoming
	note     []byte // as much as has arrived
	noting   bool   // a note for it is in the backlog

	_ kernel.Apart
}

// overhead is the credit that an eager message takes beyond its payload.
const overhead = 160

const totalCredit = 4 << 20

// creditBudget shares totalCredit among the senders to a rank, but leaves each room
// for two of the longest eager messages.
func creditBudget(ranks int) int { return max(totalCredit/ranks, 2*(EagerLimit+overhead)) }

func (e *Engine) peer(rank int) *peer {
	p := e.peers.Get(rank)
	if p == nil {
		p = &peer{rank: rank, credit: e.budget, grace: e.budget / 4, far: e.Hosts != nil && e.Hosts[rank] != e.Hosts[e.Rank]}
		if e.Model != nil {
			p.credit, p.far = 0, true // which keeps its messages off every shortcut
		}
		e.peers.Put(rank, p)
	}
	return p
}

// Correspondents returns the ranks that this one has sent to or heard from.
func (e *Engine) Correspondents() (ranks []int) {
	e.lock()
	defer e.unlock()
	for rank := range e.Size {
		if e.peers.Get(rank) != nil {
			ranks = append(ranks, rank)
		}
	}
	return ranks
}

// repay notes that an eager message has met its receive. Over a network, credit
// waits a while for a message with which it can go back.
func (e *Engine) repay(p *peer, size int) {
	if p.grace -= size + overhead; p.grace < 0 && (!p.far || p.grace < -e.budget/4) {
		e.refund(p, false)
	}
}

func (e *Engine) refund(p *peer, followed bool) {
	e.transmit(p, outgoing{header: transport.Header{Kind: creditFrame, Check: uint64(e.budget/4 - p.grace), Followed: followed}})
	p.grace = e.budget / 4
}

// An outgoing is a frame, or a run of them, that has yet to be sent.
type outgoing struct {
	header    transport.Header
	arguments arguments
	data      layout.Data
	request   *request // accounts for data as it goes
}

// transmit sends a frame without data, now or when there is room.
func (e *Engine) transmit(p *peer, o outgoing) {
	if p.backlog.len == 0 && e.sendFrame(p, &o) {
		return
	}
	if e.enqueue(p, &p.backlog, o); o.answer() {
		if p.answers++; p.answers > MaxEnvelopes {
			e.fatal(fmt.Errorf("%w: rank %d reads none of the answers to its frames", ErrProtocol, p.rank))
		}
	}
}

func (o *outgoing) answer() bool {
	kind := o.header.Kind
	return kind == creditFrame || kind == doneFrame || kind == cancelledFrame
}

func (e *Engine) enqueue(p *peer, q *queue[outgoing], o outgoing) {
	q.push(o)
	if !p.stalled {
		p.stalled, e.stalled = true, append(e.stalled, p)
	}
	e.expect(p)
}

// expect notes that we depend on p to read what we have sent.
func (e *Engine) expect(p *peer) {
	if !p.awaited {
		p.awaited, e.awaited = true, append(e.awaited, p)
	}
}

// sendFrame sends the next frame of o, and reports whether there was room.
func (e *Engine) sendFrame(p *peer, o *outgoing) bool {
	e.header = o.header
	payload := o.data
	if kind := o.header.Kind; kind == offerFrame || kind == pullFrame || kind == shareFrame || kind == inviteFrame {
		e.arguments = o.arguments
		payload = e.arguments.data()
	}
	n, ok := e.Transport.Send(p.rank, &e.header, payload)
	switch {
	case !ok:
		return false
	case o.header.Kind == noteFrame:
		o.data = o.data.Slice(n, o.data.Len()-n)
		p.noting = o.data.Len() > 0
		return true
	case o.request != nil:
		o.data = o.data.Slice(n, o.data.Len()-n)
		if o.header.Kind == dataFrame {
			o.header.Check += uint64(n)
			o.request.streaming -= n
		} else {
			o.header.Kind = moreFrame
		}
		e.account(o.request, n)
	}
	e.sent++
	return true
}

// flush sends a frame to each stalled peer that has room, and reports whether
// any had.
func (e *Engine) flush() (sent bool) {
	still := e.stalled[:0]
	for _, p := range e.stalled {
		q := &p.backlog
		if q.len == 0 {
			q = &p.streams
		}
		if o := q.at(0); e.sendFrame(p, o) {
			sent = true
			e.expect(p)
			if o.answer() {
				p.answers--
			}
			if o.data.Len() == 0 {
				q.pop()
			}
		}
		if p.stalled = p.backlog.len+p.streams.len > 0; p.stalled {
			still = append(still, p)
		}
	}
	e.stalled = still
	return sent
}
