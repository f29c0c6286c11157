package engine

import (
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// idle reports whether nothing at all is going on, so that a receive can wait
// for its message without being posted.
func (e *Engine) idle() bool {
	m := &e.matcher
	return m.only == nil && m.indexed+m.waiting+e.parked == 0 && !e.unfinished() && !e.driving && !e.armed && e.err == nil
}

// catch spins for the next frame. If that is a whole message that suits the
// receive in every way, catch stores it in data, and the caller releases it.
func (e *Engine) catch(v Envelope, data layout.Data) *transport.Frame {
	f := e.Transport.Receive()
	for spins := e.spins; f == nil; f = e.Transport.Receive() {
		if spins--; spins < 0 || e.contended() {
			return nil
		}
		pause()
	}
	if n := len(f.Payload); f.Kind == eagerFrame && f.Check == v.Check && int(f.Size) == n && n <= data.Len() &&
		keyOf(f).as(v.key().pattern()) == v.key() {
		data.Unpack(f.Payload)
		e.repay(e.peer(f.Peer), n)
		return f
	}
	e.deliver(f)
	e.Transport.Release()
	return nil
}
