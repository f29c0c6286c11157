package engine

import (
	"slices"

	"github.com/parley-mpi/parley/internal/layout"
)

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
	e.drop(k)
}

// drop receives into nothing the early messages that fit k.
func (e *Engine) drop(k key) {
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

// Notice is the Check of a message that its receiver may turn out not to want.
const Notice = 1<<64 - 1

func (e *Engine) listNotice(k key) {
	if e.notices == nil {
		e.notices = make(map[uint64][]key)
	}
	e.notices[k.context] = append(e.notices[k.context], k)
	e.noticed.Store(true)
}

// Noticed reports whether DropNotices may have work. It takes no lock.
func (e *Engine) Noticed() bool { return e.noticed.Load() }

// DropNotices drops a context's notices whose tags are stale, and whatever else
// has their envelopes, so that their senders get their credit back.
func (e *Engine) DropNotices(context uint64, stale func(tag int32) bool) {
	e.lock()
	defer e.leave()
	if e.notices[context] == nil {
		return
	}
	e.notices[context] = slices.DeleteFunc(e.notices[context], func(k key) bool {
		if !stale(k.tag) {
			return false
		}
		e.drop(k)
		return true
	})
	if len(e.notices[context]) == 0 {
		delete(e.notices, context)
	}
	e.noticed.Store(len(e.notices) > 0)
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
