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
// in data. Otherwise it starts the receive, and returns its handle. It may let go
// of the lock.
func (e *Engine) catch(v Envelope, data layout.Data) (Result, Handle) {
	if !e.idle() || v.Peer == Any || data.Len() > EagerLimit || e.matcher.waiting > 0 && e.matcher.findMessage(v.key()) != nil {
		return Result{}, e.receive(v, data)
	}
	p, word := e.peer(int(v.Peer)), data.Word()
	var f *transport.Frame
	for polls := 0; f == nil; polls++ {
		if polls > e.spins || e.contended() {
			if f = e.catchInTurn(v); f != nil {
				break
			}
			return Result{}, e.receive(v, data)
		}
		e.Transport.Pause(p.rank, polls)
		f = e.Transport.Receive()
	}
	if !suits(f, v.key(), v.Check, data.Len()) {
		h := e.receive(v, data) // first, or the frame would be put aside and copied twice
		e.deliver(f)
		e.Transport.Release()
		return Result{}, h
	}
	n := len(f.Payload)
	if word != nil && n == len(word) {
		*word = [8]byte(f.Payload)
	} else {
		data.Unpack(f.Payload)
	}
	result := Result{Peer: v.Peer, Tag: f.Tag, Size: n, Check: v.Check}
	e.Transport.Release()
	e.took(p, n)
	return result, Handle{}
}

// suits reports whether a frame is a whole message that a receive takes as it is.
func suits(f *transport.Frame, k key, check uint64, room int) bool {
	return f.Kind == eagerFrame && f.Peer == int(k.peer) && f.Context == k.context && f.Check == check &&
		(f.Tag == k.tag || k.tag == Any && f.Tag >= 0) && int(f.Size) == len(f.Payload) && len(f.Payload) <= room
}

// took accounts for such a message.
func (e *Engine) took(p *peer, n int) {
	e.received++
	p.heard++
	e.repay(p, n)
}

// hand is the same shortcut for the oldest posted receive. It reports whether
// that has taken the frame.
func (e *Engine) hand(f *transport.Frame) bool {
	m := &e.matcher
	if m.indexed > 0 || m.recent.len == 0 {
		return false
	}
	r := *m.recent.at(0)
	if r.invites || r.allocate != nil || !suits(f, r.key, r.result.Check, r.data.Len()) {
		return false
	}
	m.recent.pop()
	n := len(f.Payload)
	if word := r.data.Word(); word != nil && n == len(word) {
		*word = [8]byte(f.Payload)
	} else {
		r.data.Unpack(f.Payload)
	}
	r.result.Tag, r.result.Size = f.Tag, n
	e.took(e.peer(f.Peer), n)
	e.complete(r)
	return true
}

// catchInTurn gives a crowded rank's frame a few turns of the core to come, or
// returns nil. It reads no clock, so it leaves some waits to drive, which notices
// slow yields. It lets go of the lock.
func (e *Engine) catchInTurn(v Envelope) (f *transport.Frame) {
	if e.catches++; !e.crowded || e.suspicious || e.catches%16 == 1 {
		return nil
	}
	for turns := 0; f == nil && turns < 4; turns++ {
		e.driving = true
		e.unlock()
		e.Scheduler.Idle()
		e.lock()
		if e.driving = false; !e.idle() || e.roused || e.matcher.findMessage(v.key()) != nil {
			e.handOver(true)
			break
		}
		e.Transport.Pause(int(v.Peer), 0)
		f = e.Transport.Receive()
	}
	e.Scheduler.Resume()
	return f
}
