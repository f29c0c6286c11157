package engine

import "github.com/parley-mpi/parley/internal/transport"

// These calls serve one-sided communication, which reaches into the memory of
// ranks that take no part in it.

// Expose returns the address by which peers may try to reach buf, or 0. The
// caller keeps buf alive for as long as they do.
func (e *Engine) Expose(buf []byte) (transport.Address, transport.Cost) {
	if e.direct == nil || len(buf) == 0 {
		return 0, transport.Free
	}
	e.lock()
	defer e.unlock()
	return e.direct.Expose(buf)
}

// Reach returns n bytes that a peer has exposed, if loads and stores reach them.
// Otherwise it returns what may copy from and to them, if anything may.
func (e *Engine) Reach(peer int, a transport.Address, n int) (mapped []byte, copier transport.Copier) {
	if e.direct == nil || a == 0 {
		return nil, nil
	}
	e.lock()
	defer e.unlock()
	if !e.direct.Reaches(peer, a) {
		return nil, nil
	}
	if mapped = e.direct.Map(peer, a, n); mapped != nil {
		return mapped, nil
	}
	return nil, e.direct
}

// Relax makes some progress, and lets others run, for a caller that polls
// memory. It returns the error of an engine that has stopped.
func (e *Engine) Relax() error {
	e.lock()
	defer e.leave()
	if e.err == nil {
		if e.poll(); e.spins > 0 {
			e.yield()
		}
	}
	return e.err
}

// OnSummons has the first [Engine.Summon] for a context call f, which runs with
// the lock held. Until then it costs nothing, unlike a posted receive. A nil f
// withdraws the last one.
func (e *Engine) OnSummons(context uint64, f func()) {
	e.lock()
	defer e.unlock()
	if e.summons == nil {
		e.summons = make(map[uint64]func())
	}
	if e.summons[context] = f; f == nil {
		delete(e.summons, context)
	}
}

// Summon alerts a peer, even one that computes. A peer that is just leaving a
// call may notice only when it is summoned again.
func (e *Engine) Summon(peer int, context uint64) {
	e.lock()
	defer e.leave()
	if e.err == nil {
		e.transmit(e.peer(peer), outgoing{header: transport.Header{Kind: summonsFrame, Context: context}})
		e.Transport.Wake(peer)
	}
}

func (e *Engine) receiveSummons(context uint64) {
	if f := e.summons[context]; f != nil {
		delete(e.summons, context)
		f()
	}
}

// Fail ends the job after an error that no call can return, unless the engine
// has stopped.
func (e *Engine) Fail(err error) {
	e.lock()
	defer e.unlock()
	e.fatal(err)
}
