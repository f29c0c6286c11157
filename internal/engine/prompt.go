package engine

import (
	"fmt"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// An eager message in memory that its receiver maps is offered instead, since
// one copy that both ranks share is faster than two. Such a prompt offer costs
// credit, and waits for no receive: if none is ready to share the copying, the
// receiver takes the sender's memory as the payload of an eager frame. The sender
// then goes back to frames for a while, as it does when an answer is slow.

// PromptLimit is the shortest message whose second copy costs more than an
// offer and its answers.
const PromptLimit = 32 << 10

// A wariness counts the messages that go in frames after a prompt offer has failed.
type wariness struct{ left, penalty int }

func (w *wariness) failed() {
	if w.left == 0 {
		w.penalty = min(2*w.penalty+8, 4096)
		w.left = w.penalty
	}
}

// prompt reports whether to offer an eager message.
func (e *Engine) prompt(p *peer, data layout.Data) bool {
	if e.crowded || p.far || p.rank == e.Rank || data.Len() > EagerLimit {
		return false
	}
	if p.wary.left > 0 {
		p.wary.left--
		return false
	}
	if !e.mappable(data) {
		p.wary.failed()
		return false
	}
	p.wary.penalty -= p.wary.penalty / 8
	return true
}

// receivePrompt acts on a prompt offer.
func (e *Engine) receivePrompt(p *peer, f *transport.Frame, size int, o offer) bool {
	if e.direct == nil || p.far || size > EagerLimit {
		return false
	}
	if e.halted { // the sender may have its buffer back
		e.receiveOffer(p, f, size, o)
		return true
	}
	r, mapped := e.receiveFor(keyOf(f)), e.direct.Reaches(p.rank, o.address)
	if mapped && e.readyToShare(r, size) {
		p.heard, p.curt = p.heard+1, p.curt || r.invites
		r.match(keyOf(f), f.Check, size)
		e.repay(p, size)
		e.accept(p, r, o)
		return true
	}
	eager := *f
	if eager.Size = uint32(size); mapped {
		eager.Payload = e.direct.Map(p.rank, o.address, size)
	} else { // out of address space
		eager.Payload = make([]byte, size)
		if err := e.direct.Read(p.rank, eager.Payload, o.address); err != nil {
			e.fatal(fmt.Errorf("reading a message from rank %d: %w", p.rank, err))
			return true
		}
	}
	ok := e.takeEager(p, r, &eager)
	e.transmit(p, outgoing{header: transport.Header{Kind: doneFrame, Context: uint64(o.id), Check: uint64(size), Tag: unready}})
	return ok
}

// readyToShare reports whether r, which may be nil, has room for a message in
// memory that the sender maps.
func (e *Engine) readyToShare(r *request, size int) bool {
	return r != nil && r.allocate == nil && r.data.Len() >= size && e.mappable(r.data.Slice(0, size))
}

func (e *Engine) mappable(data layout.Data) bool {
	address, cost := e.address(data)
	return address != 0 && cost == transport.Free
}

// unready is the Tag of a done frame for a prompt offer that was taken as eager.
const unready = 1
