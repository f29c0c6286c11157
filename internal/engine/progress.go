package engine

import (
	"math"
	"time"
)

// Of the goroutines that wait, one drives the transport: it spins, then yields,
// and when nothing has happened for a while it parks like the others. While any
// is parked and none drives, the transport is armed, and what arrives wakes the
// helper. The helper also takes over transfers that the program has started and
// left alone, and drains the transport when a peer is stuck for room.
const (
	tact      = 50 * time.Microsecond // how long the driver waits before it rouses a peer
	tick      = time.Millisecond      // how often to look for neglected transfers
	pollSteps = 64                    // bounds the work of a call that must not wait
)

type progress struct {
	driving  bool
	armed    bool
	waiters  []*waiter
	idlers   []*waiter // for reuse
	woke     bool      // some goroutine has been unparked since the last yield
	vain     int       // calls of poll in a row that found nothing
	deferred int       // steps that have put off a direct copy

	catches uint // calls of catchInTurn
	served  bool // a task has answered a peer
	rivals

	roused   bool // the helper was woken, and has left the matter to the driver
	ticking  bool // look is due to be called
	started  bool // a transfer has been left running since the last tick
	attended bool // the program has polled since the last tick
}

// step does a bounded piece of work, and reports whether there was any.
// It may let go of the lock.
func (e *Engine) step() bool {
	busy := e.moveFrames()
	if e.ready.len > 0 && e.err == nil {
		e.advance(e.ready.pop())
		busy = true
	}
	if e.copies.len > 0 && !e.halted {
		// Peers wait for frames, so they go first, though not for ever.
		if e.deferred++; busy && e.deferred < pollSteps {
			return true
		}
		e.deferred = 0
		e.copyChunk()
		return true
	}
	return busy
}

func (e *Engine) moveFrames() bool {
	busy := e.receiveFrame()
	if len(e.stalled) > 0 && e.err == nil {
		busy = e.flush() || busy
	}
	return busy
}

func (e *Engine) receiveFrame() bool {
	if e.err != nil {
		return false
	}
	f := e.Transport.Receive()
	if f == nil {
		return false
	}
	if !e.hand(f) {
		e.deliver(f)
	}
	e.Transport.Release()
	return true
}

// drive returns when the wait is over or has gone on for long, and reports whether
// it has called the scheduler's Idle. It lets go of the lock.
func (e *Engine) drive(w *wait) (idled bool) {
	const yielding = math.MaxInt // the value of idle once the spinning is over
	var since time.Duration
	turns := 0 // since the last piece of work
	for idle := 0; !w.over() && e.err == nil; {
		switch {
		case e.step() || e.runErrand():
			idle = 0
			if e.contended() && !w.over() {
				e.yield()
			}
		case e.woke || e.contended():
			e.yield()
		case w.request != nil && w.request.state == promised && w.request.runs == nil:
			return idled // to the goroutine that does the work, which may need to drive
		case idle < e.spins:
			idle++
			e.Transport.Pause(Any, idle)
		case len(e.invited) > 0 && e.goAlone():
		case e.Model != nil:
			return idled
		default:
			now := e.Scheduler.Now()
			if idle < yielding {
				idle, since, turns = yielding, now, 0
				if r := w.request; r != nil && r.state == offered && r.data.Len() <= EagerLimit {
					e.peer(int(r.key.peer)).wary.failed()
				}
			}
			if turns++; e.losesPatience(w, now-since, turns) {
				return idled
			}
			if now-since > tact && e.spins > 0 { // crowded peers are often this slow
				e.rouse()
			}
			e.unlock()
			e.Scheduler.Idle()
			e.lock()
			e.spins, idled = e.Scheduler.Spins(), true
			e.noteYield(w, now)
		}
	}
	return idled
}

// yield lets go of the lock while others run.
func (e *Engine) yield() {
	local := e.woke || e.contended()
	e.woke = false
	e.unlock()
	e.Scheduler.Yield(local)
	e.lock()
	e.spins = e.Scheduler.Spins()
}

// poll makes some progress without waiting. It lets go of the lock.
func (e *Engine) poll() {
	e.attended = true
	if len(e.waiters) == 0 {
		e.disarm()
	}
	for i := range pollSteps {
		if e.step() || e.runErrand() {
			e.vain = 0
			continue
		}
		if i == 0 && e.Model != nil {
			e.unlock()
			e.Model.Poll()
			e.lock()
			break
		}
		// A loop of polls is a spin too, and must not keep peers from running.
		if e.vain++; i == 0 && e.vain > e.spins {
			e.vain = 0
			e.yield()
		}
		break
	}
}

// catchUp takes the frames for which a peer may have roused the helper. Waking
// the helper again would keep it busy: it would only meet the next driver.
func (e *Engine) catchUp() {
	for range pollSteps {
		if !e.receiveFrame() {
			return
		}
	}
	e.Transport.Wake(e.Rank)
}

// arm leaves progress to the helper.
func (e *Engine) arm() {
	e.armed = true
	e.Transport.Arm()
	if e.moveFrames() || e.hasLocalWork() {
		e.Transport.Wake(e.Rank) // there may be more
	}
	e.rouse()
}

func (e *Engine) disarm() {
	if e.armed {
		e.armed = false
		e.Transport.Disarm()
	}
}

// rouse wakes the helpers of peers that we depend on, in case they are
// computing. Each is woken once for what it has been sent, or two sleeping
// ranks would keep each other awake.
func (e *Engine) rouse() {
	for _, p := range e.awaited {
		if p.awaited = false; p.stalled || p.offers+p.accepts > 0 {
			e.Transport.Wake(p.rank)
		}
	}
	e.awaited = e.awaited[:0]
}
