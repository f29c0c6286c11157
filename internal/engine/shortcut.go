package engine

import (
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// idle reports whether no operation is going on, so that a receive can wait for
// its message without being posted.
func (e *Engine) idle() bool {
	m := &e.matcher
	return m.recent.len+m.indexed+len(e.waiters) == 0 && !e.unfinished() && !e.driving && !e.armed && e.err == nil
}

// catch is a shortcut for the commonest receive. An idle engine spins for the
// next frame, and if that is a whole message that suits in every way, stores it
// in data. Otherwise it starts the receive, and returns its handle.
func (e *Engine) catch(v Envelope, data layout.Data) (Result, Handle) {
	if !e.idle() || v.Peer == Any || data.Len() > EagerLimit || e.matcher.waiting > 0 && e.matcher.findMessage(v.key()) != nil {
		return Result{}, e.receive(v, data)
	}
	p, word := e.peer(int(v.Peer)), data.Word()
	var f *transport.Frame
	for polls := 0; f == nil; polls++ {
		if polls > e.spins || e.contended() {
			return Result{}, e.receive(v, data)
		}
		e.Transport.Pause(p.rank, polls)
		f = e.Transport.Receive()
	}
	n := len(f.Payload)
	if f.Kind != eagerFrame || f.Peer != p.rank || f.Context != v.Context || f.Check != v.Check ||
		f.Tag != v.Tag && v.Tag != Any || int(f.Size) != n || n > data.Len() {
		h := e.receive(v, data) // first, or the frame would be put aside and copied twice
		e.deliver(f)
		e.Transport.Release()
		return Result{}, h
	}
	if word != nil && n == len(word) {
		*word = [8]byte(f.Payload)
	} else {
		data.Unpack(f.Payload)
	}
	result := Result{Peer: v.Peer, Tag: f.Tag, Size: n, Check: v.Check}
	e.Transport.Release()
	e.received++
	p.heard++
	e.repay(p, n)
	return result, Handle{}
}
