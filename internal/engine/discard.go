package engine

import "github.com/parley-mpi/parley/internal/layout"

// Discard drops every message with this context and tag that has no receive,
// now and until Admit. Their sends complete as usual.
func (e *Engine) Discard(context uint64, tag int32) {
	e.lock()
	defer e.leave()
	k := key{context, Any, tag}
	if e.discarded == nil {
		e.discarded = make(map[key]bool)
	}
	e.discarded[k] = true
	for e.err == nil && e.matcher.findMessage(k) != nil {
		e.post(e.sink(k))
	}
}

// Admit ends a Discard.
func (e *Engine) Admit(context uint64, tag int32) {
	e.lock()
	defer e.unlock()
	delete(e.discarded, key{context, Any, tag})
}

// receiveFor removes and returns the receive for a message, or returns nil.
func (e *Engine) receiveFor(k key) *request {
	r := e.matcher.takeReceive(k)
	if r == nil && len(e.discarded) > 0 && e.discarded[k.as(anyPeer)] {
		return e.sink(k)
	}
	return r
}

// sink returns a receive that takes no data, and that nobody waits for.
func (e *Engine) sink(k key) *request {
	r := e.newRequest(Envelope{Context: k.context, Peer: k.peer, Tag: k.tag}, layout.Data{})
	r.ended = func(Result, error) {}
	return r
}
