package engine

import (
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// A message that is long, or that has no credit, sends only its envelope: an
// offer. Once a receive has matched it, each of its bytes is copied directly by
// one side or the other (direct.go), or streamed in data frames, or refused.
// Whoever settles some bytes tells the other side, and each side is complete
// when it has accounted for all of them.

// An offer names a request at a peer, and its buffer.
type offer struct {
	id      uint32
	address transport.Address // 0 if the buffer cannot be reached
	cost    transport.Cost
	left    bool // the sender may have gone to compute
}

// A manner says what a rank does once it has started a send.
type manner uint8

const (
	waiting  manner = 0
	crossing manner = 1 // it has a receive to copy for too
	leaving  manner = 2 // it may go and compute
	meeting  manner = 4 // it waits, and so will the receiver, as in a blocking collective
)

// expose returns the address of data for a peer, or 0 if frames would serve
// better whatever the receiver's memory.
func (e *Engine) expose(p *peer, data layout.Data, m manner) (transport.Address, transport.Cost) {
	if p.far {
		return 0, transport.Free
	}
	address, cost := e.address(data)
	if cost != transport.Free && m&crossing != 0 && data.Len() < e.Cache/2 && !e.crowded {
		return 0, cost
	}
	return address, cost
}

// The terms of an offer are the cost of its memory, and these bits.
const (
	leftTerm = 1 << (8 + iota) // see offer.left
	promptTerm
)

func (e *Engine) address(data layout.Data) (transport.Address, transport.Cost) {
	if e.direct == nil || !data.Contiguous() || data.Len() < PromptLimit {
		return 0, transport.Free
	}
	return e.direct.Expose(data.Bytes())
}

func (e *Engine) sendOffer(p *peer, v Envelope, data layout.Data, terms uint32) Handle {
	if e.err != nil {
		return e.settled(v, e.err)
	}
	r := e.newRequest(v, data)
	r.state, r.send, r.remaining = offered, true, data.Len()
	e.say(p, v, r)
	e.offers++
	p.offers++
	e.expect(p)
	address, cost := e.expose(p, data, e.manner)
	if address != 0 && e.restage(r, cost) {
		address, cost = e.address(r.data)
	}
	terms |= uint32(cost)
	if e.manner&leaving != 0 && data.Len() >= 2*directChunk {
		terms |= leftTerm
	}
	e.transmit(p, outgoing{
		header:    transport.Header{Kind: offerFrame, Context: v.Context, Check: v.Check, Tag: v.Tag, Size: terms},
		arguments: arguments{uint64(r.id), uint64(address), uint64(data.Len())},
	})
	return r.handle()
}

func (e *Engine) receiveOffer(p *peer, f *transport.Frame, size int, o offer) {
	p.heard, p.curt = p.heard+1, false
	if r := e.receiveFor(keyOf(f)); r != nil {
		r.match(keyOf(f), f.Check, size)
		e.accept(p, r, o)
		return
	}
	m := e.hold(f, size)
	m.offered, m.offer, m.number = true, o, p.heard-1
	e.matcher.listOffer(m)
}

// accept takes on the offer that a receive has matched.
func (e *Engine) accept(p *peer, r *request, o offer) {
	r.state, r.pulled = accepted, true
	e.accepts++
	p.accepts++
	if !r.invites || r.err != nil || r.data.Len() <= EagerLimit { // which the sender will not copy alone
		e.answer(p, r, o)
		return
	}
	c := newDirectCopy(p, r, o, r.data.Len(), 1)
	c.word, c.index, c.number = e.direct.Word(e.Rank, int(r.index)), r.index, r.number
	c.tentative, c.invited = true, true
	e.copies.push(c)
}

// answer tells the sender how the bytes of an accepted offer will move.
func (e *Engine) answer(p *peer, r *request, o offer) {
	wanted := r.data.Len()
	if refused := r.remaining - wanted; refused > 0 || wanted == 0 {
		e.settle(p, r, o.id, refused)
	}
	switch {
	case wanted == 0:
	case o.address != 0 && e.direct != nil && r.data.Contiguous() && e.startDirect(p, r, o):
	default:
		e.pull(p, r, o.id, 0, wanted)
	}
}

// settle accounts for n bytes of r, and of the peer's request id.
func (e *Engine) settle(p *peer, r *request, id uint32, n int) {
	e.transmit(p, outgoing{header: transport.Header{Kind: doneFrame, Context: uint64(id), Check: uint64(n)}})
	e.account(r, n)
}

func (e *Engine) receiveDone(f *transport.Frame) bool {
	r := e.subject(f)
	if r == nil || f.Check > uint64(r.remaining-r.streaming) {
		return false
	}
	if f.Tag == unready {
		e.peer(f.Peer).wary.failed()
	}
	e.account(r, int(f.Check))
	return true
}

// pull asks the peer's request id for part of the message that r receives.
func (e *Engine) pull(p *peer, r *request, id uint32, offset, n int) {
	e.expect(p)
	e.transmit(p, outgoing{
		header:    transport.Header{Kind: pullFrame, Context: uint64(id), Loose: e.Model != nil},
		arguments: arguments{uint64(r.id), uint64(offset), uint64(n)},
	})
}

func (e *Engine) receivePull(p *peer, f *transport.Frame, id uint32, offset uint64, n int) bool {
	r := e.subject(f)
	if r == nil || r.state != offered || n == 0 || !r.covers(offset, n) {
		return false
	}
	e.stream(p, r, id, int(offset), n)
	for range 4 { // a head start keeps the receiver from waiting on each piece
		e.flush()
	}
	return true
}

// stream sends part of r's message to the peer's request id.
func (e *Engine) stream(p *peer, r *request, id uint32, offset, n int) {
	r.streaming += n
	h, data := transport.Header{Kind: dataFrame, Context: uint64(id), Check: uint64(offset), Loose: true}, r.data.Slice(offset, n)
	if e.Model != nil {
		e.carry(p, r, h, data)
	} else {
		e.enqueue(p, &p.streams, outgoing{header: h, data: data, request: r})
	}
}

func (e *Engine) receiveData(f *transport.Frame) bool {
	r, offset, n := e.subject(f), f.Check+uint64(f.Offset), len(f.Payload)
	if r == nil || r.state != accepted || !r.covers(offset, n) {
		return false
	}
	unpack(r.data.Slice(int(offset), n), f.Payload)
	e.account(r, n)
	return true
}
