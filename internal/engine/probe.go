package engine

import "github.com/parley-mpi/parley/internal/layout"

// Probe describes the message that a receive would take, and leaves it there.
func (e *Engine) Probe(v Envelope, p Patience) (result Result, found bool, err error) {
	e.lock()
	defer e.leave()
	if m := e.probe(v, p, false); m != nil {
		return m.result(), true, nil
	}
	return Result{}, false, e.err
}

func (e *Engine) probe(v Envelope, p Patience, claims bool) *message {
	for looked := false; e.err == nil; {
		if m := e.matcher.findMessage(v.key()); m != nil {
			return m
		}
		if !e.endure(p, &looked, &wait{event: &e.arrived, count: e.arrived.count, probe: v, claims: claims}, nil) {
			break
		}
	}
	return nil
}

// A probeKey is what parked probes have in common.
type probeKey struct {
	key
	claims bool
}

// announce tells the probes that a message has come early. Of those that would
// claim it, one for each key is enough: it takes this message, or another.
func (e *Engine) announce(k key) {
	e.arrived.count++
	for p := pattern(0); p < patterns && len(e.probes) > 0; p++ {
		if ev := e.probes[probeKey{k.as(p), false}]; ev != nil {
			e.unpark(ev)
		}
		for ev, parked := e.probes[probeKey{k.as(p), true}], false; ev != nil && len(ev.waiters) > 0 && !parked; {
			w := ev.waiters[0]
			ev.waiters, parked = ev.waiters[1:], w.index >= 0
			e.release(w)
		}
	}
}

func (m *message) result() Result {
	return Result{Peer: m.key.peer, Tag: m.key.tag, Size: m.size, Check: m.check}
}

// A Claim is a message that has been matched, but has no buffer yet.
type Claim struct {
	Result
	message *message // nil once it has been redeemed
}

// Claim is a Probe that takes the message out of the reach of other receives.
// It returns nil if there is none.
func (e *Engine) Claim(v Envelope, p Patience) (*Claim, error) {
	e.lock()
	defer e.leave()
	m := e.probe(v, p, true)
	if m == nil {
		return nil, e.err
	}
	e.matcher.release(m)
	e.claims++
	return &Claim{m.result(), m}, nil
}

// Redeem starts to receive a claimed message. It returns the zero Handle if
// that has been done before.
func (e *Engine) Redeem(c *Claim, check uint64, data layout.Data) Handle {
	e.lock()
	defer e.leave()
	m, v := c.message, Envelope{Check: check, Peer: c.Peer, Tag: c.Tag}
	if c.message = nil; m == nil {
		return Handle{}
	}
	if e.claims--; e.err != nil {
		return e.settled(v, e.err)
	}
	v.Context = m.key.context
	r := e.newRequest(v, data)
	h := r.handle()
	e.adopt(r, m)
	return h
}
