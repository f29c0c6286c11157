package engine

import (
	"math"
	"time"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// A Model is a simulated machine, as one rank meets it. An engine that has one sends
// only the frames that the machine would: it keeps no credit, copies nothing
// directly, and never spins. Nor has it a helper, since the simulation calls
// [Engine.Advance] at the very time that there is work.
type Model interface {
	// Eager returns the longest message that leaves before its receive is posted.
	// It is below 2^31, and negative if none may.
	Eager(peer int) int

	// Carry sends a frame with all the bytes of a message, which stay untouched
	// until it calls sent. Other frames go through the Transport.
	Carry(peer int, h transport.Header, data layout.Data, sent func())

	// Accept charges the rank for a message that was complete at an earlier Time.
	Accept(peer, size int, eager bool, arrived float64)
	Time() float64

	// Detain has release called if the job can go on in no other way, unless
	// forget is called first.
	Detain(release func()) (forget func())

	// Poll lets the time of a vain poll pass, and Nap a given time.
	Poll()
	Nap(time.Duration)
}

// boundless is the budget of an engine with a Model. No peer spends enough of it to be repaid.
const boundless = math.MaxInt / 2

// Advance acts on a frame, unless that is nil, and does all the work that needs no other.
func (e *Engine) Advance(f *transport.Frame) {
	e.lock()
	defer e.unlock()
	if f != nil && e.err == nil {
		e.deliver(f)
	}
	e.work()
}

func (e *Engine) work() {
	for e.err == nil && e.step() {
	}
	if e.neglected() {
		e.recruit()
	}
}

// Await carries out a task, and returns its error. Under a Model that spares the
// caller a turn for each round.
func (e *Engine) Await(t Task) error {
	h := e.Start(t)
	e.lock()
	defer e.leave()
	_, _, err := e.finish(h)
	return err
}

// Nap lets some time pass on the rank's clock.
func (e *Engine) Nap(d time.Duration) {
	if e.Model != nil {
		e.Model.Nap(d)
	} else {
		time.Sleep(d)
	}
}

func (e *Engine) sendModelled(v Envelope, data layout.Data) Handle {
	p, size := e.peer(int(v.Peer)), data.Len()
	switch {
	case e.err != nil:
		return e.settled(v, e.err)
	case size <= e.Model.Eager(p.rank):
		r := e.newRequest(v, data)
		r.send, r.remaining = true, size
		e.carry(p, r, transport.Header{Kind: eagerFrame, Context: v.Context, Check: v.Check, Tag: v.Tag, Size: uint32(size)}, data)
		return r.handle()
	case size <= EagerLimit:
		return e.sendDetained(p, v, data)
	}
	return e.sendOffer(p, v, data, 0)
}

// sendDetained sends a message that waits for its receive on the machine, but that
// a program may count on Parley to buffer. So it offers a copy, and the send can end early.
func (e *Engine) sendDetained(p *peer, v Envelope, data layout.Data) Handle {
	r, packed := e.newRequest(v, layout.Data{}), make([]byte, data.Len())
	r.send = true
	data.Pack(packed)
	h := r.handle()
	end := func() {
		if r != nil {
			e.complete(r)
			r = nil
		}
	}
	forget := e.Model.Detain(e.later(end))
	e.sendOffer(p, v, layout.Of(packed), 0).request.ended = func(Result, error) {
		forget()
		end()
	}
	return h
}

// carry sends bytes of r's message.
func (e *Engine) carry(p *peer, r *request, h transport.Header, data layout.Data) {
	e.sent++
	e.Model.Carry(p.rank, h, data, e.later(func() {
		if h.Kind == dataFrame {
			r.streaming -= data.Len()
		}
		e.account(r, data.Len())
	}))
}

// later returns f for the Model to call, without the lock.
func (e *Engine) later(f func()) func() {
	return func() {
		e.lock()
		defer e.unlock()
		if e.err == nil {
			f()
			e.work()
		}
	}
}

// charge has the rank pay for the message that a complete request has received, if any.
func (e *Engine) charge(r *request) {
	if r.matched {
		e.Model.Accept(int(r.result.Peer), r.result.Size, !r.pulled, r.arrived)
	}
	r.matched, r.pulled = false, false
}
