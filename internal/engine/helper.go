package engine

import (
	"time"

	"github.com/parley-mpi/parley/internal/transport"
)

// unfinished reports whether transfers are under way. A receive that is only
// posted does not count: a sender that needs it to be matched will rouse us.
func (e *Engine) unfinished() bool { return e.offers+e.accepts+e.tasks+len(e.stalled) > 0 }

// hasLocalWork reports whether there is something to do that needs no frame first.
func (e *Engine) hasLocalWork() bool { return e.copies.len+e.ready.len > 0 && !e.halted }

// leave unlocks at the end of a call, and has an eye kept on the transfers that
// it leaves behind.
func (e *Engine) leave() {
	if e.unfinished() {
		if e.Model != nil {
			e.armed = true // in effect it always is
		} else if e.started = true; !e.ticking {
			e.ticking = true
			e.Scheduler.After(tick, e.look)
		}
		if e.armed && !e.driving && e.hasLocalWork() { // which no frame will bring the helper to
			e.disarm()
			e.Transport.Wake(e.Rank)
		}
		if e.neglected() {
			e.recruit()
		}
	}
	e.unlock()
}

// look hands neglected transfers to the helper. It runs on a timer, since a
// helper that woke for each tick would keep the runtime's monitor thread busy,
// and that thread would take its time from a rank. It takes the lock.
func (e *Engine) look() {
	if !e.tryLock() { // the program is in the engine, and must not be disturbed
		e.Scheduler.After(tick, e.look)
		return
	}
	defer e.unlock()
	watching := e.unfinished() && !e.armed && e.err == nil
	if watching && !e.driving {
		if e.rouse(); !e.attended {
			e.Transport.Wake(e.Rank)
		}
	}
	if e.ticking = watching || e.started; e.ticking {
		e.Scheduler.After(tick, e.look)
	}
	e.started, e.attended = false, false
}

// help is the helper.
func (e *Engine) help() {
	for stopped := false; !stopped; {
		e.Transport.Sleep(transport.Forever)
		e.lock()
		if stopped = e.err != nil; !stopped {
			e.relieve()
		}
		e.leave()
	}
}

// relieve does the work that nobody else is doing. It lets go of the lock.
func (e *Engine) relieve() {
	e.disarm()
	e.served = false
	for until := time.Duration(0); !e.driving && (e.step() || e.goAlone() || e.linger(&until)); {
		if e.woke || e.contended() {
			e.yield()
		}
	}
	if e.roused = e.driving; !e.driving && (len(e.waiters) > 0 || e.unfinished() && !e.attended) {
		e.arm()
	} else {
		e.rouse()
	}
}

// linger keeps the helper awake for a while after it has served a peer, which is
// likely to ask again. It reports whether it did, and then has let go of the lock.
func (e *Engine) linger(until *time.Duration) bool {
	if e.served {
		e.served, *until = false, e.Scheduler.Now()+patience
	}
	if *until == 0 || e.Scheduler.Now() > *until {
		return false
	}
	e.yield()
	return true
}
