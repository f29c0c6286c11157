package engine

import (
	"errors"

	"github.com/parley-mpi/parley/internal/transport"
)

// ErrCancelled is the outcome of an operation that Cancel has withdrawn.
var ErrCancelled = errors.New("request cancelled")

// Cancel withdraws a receive that no message has matched, or a send whose offer
// no receive has. Either way the operation then completes without any further
// call by the peer's program: with ErrCancelled, or as it would have.
func (e *Engine) Cancel(h Handle) {
	e.lock()
	defer e.leave()
	if !h.pending() || e.err != nil {
		return
	}
	switch r := h.request; r.state {
	case posted:
		if r.invites && !e.revoke(r.index, r.number) { // its message is being copied
			return
		}
		e.matcher.withdraw(r)
		e.cancelled(r)
	case offered:
		p := e.peer(int(r.key.peer))
		e.transmit(p, outgoing{header: transport.Header{Kind: cancelFrame, Context: r.key.context, Tag: r.key.tag, Check: uint64(r.id)}})
		e.expect(p)
	}
}

func (e *Engine) cancelled(r *request) {
	r.err = ErrCancelled
	e.complete(r)
}

func (e *Engine) receiveCancel(p *peer, f *transport.Frame) {
	if m := e.matcher.findOffer(keyOf(f), uint32(f.Check)); m != nil {
		e.matcher.release(m)
		e.store.put(m)
		e.transmit(p, outgoing{header: transport.Header{Kind: cancelledFrame, Context: f.Check}})
	}
}

func (e *Engine) receiveCancelled(f *transport.Frame) bool {
	r := e.subject(f)
	if r == nil || r.state != offered || r.streaming > 0 {
		return false
	}
	e.cancelled(r)
	return true
}
