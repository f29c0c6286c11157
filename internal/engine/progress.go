package engine

import (
	"math"
	"time"

	"github.com/parley-mpi/parley/internal/transport"
)

// Of the goroutines that wait, one drives the transport: it spins, then yields,
// and when nothing has happened for a while it parks like the others. While any
// is parked and none drives, the transport is armed, and what arrives wakes the
// helper. The helper also takes over transfers that the program has started and
// left alone, and drains the transport when a peer is stuck for room.
const (
	patience  = time.Millisecond      // how long the driver waits before it parks
	tact      = 50 * time.Microsecond // how long it waits before it rouses a peer
	tick      = time.Millisecond      // how often the helper looks for neglected transfers
	pollSteps = 64                    // bounds the work of a call that must not wait
)

type progress struct {
	driving  bool
	armed    bool
	parked   int
	woke     bool // some goroutine has been unparked since the last yield
	deferred int  // steps that have put off a direct copy
	parkers  []Parker

	ticking  bool // the helper's sleep has a timeout
	started  bool // a transfer has been left running since the last tick
	attended bool // the program has polled since the last tick
}

// An event is a counter that goroutines can wait to see change.
type event struct {
	count   uint64
	waiters []Parker
}

func (e *Engine) signal(ev *event) {
	if ev.count++; len(ev.waiters) > 0 {
		e.unpark(ev)
	}
}

func (e *Engine) unpark(ev *event) {
	for _, p := range ev.waiters {
		p.Unpark()
		e.parked--
		e.woke = true
	}
	ev.waiters = ev.waiters[:0]
}

// step does a bounded piece of work, and reports whether there was any.
// It may let go of the lock.
func (e *Engine) step() bool {
	busy := e.moveFrames()
	if e.ready.len > 0 && e.err == nil {
		e.advance()
		busy = true
	}
	if e.copies.len > 0 && e.err == nil {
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
	e.deliver(f)
	e.Transport.Release()
	return true
}

// await returns when ev has moved on from count, or the engine has stopped.
// It lets go of the lock.
func (e *Engine) await(ev *event, count uint64) {
	if !e.driving {
		e.driving, e.attended = true, true
		e.disarm()
		e.drive(ev, count)
		e.driving = false
		if ev.count == count || e.parked > 0 {
			e.arm()
		}
	} else {
		e.rouse()
	}
	if ev.count == count && e.err == nil {
		e.park(ev)
	}
}

func (e *Engine) drive(ev *event, count uint64) {
	const yielding = math.MaxInt // the value of idle once the spinning is over
	var since time.Duration
	for idle := 0; ev.count == count && e.err == nil; {
		switch {
		case e.step():
			idle = 0
			if e.contended() && ev.count == count {
				e.yield()
			}
		case e.woke || e.contended():
			e.yield()
		case idle < e.spins:
			idle++
			e.Transport.Pause(Any, idle)
		default:
			now := e.Scheduler.Now()
			if idle < yielding {
				idle, since = yielding, now
			}
			if now-since > patience {
				return
			}
			if now-since > tact && e.spins > 0 { // crowded peers are often this slow
				e.rouse()
			}
			e.yield()
		}
	}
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
	if e.parked == 0 {
		e.disarm()
	}
	for i := range pollSteps {
		if !e.step() {
			if i == 0 && e.spins == 0 {
				e.yield() // a loop of polls must not keep crowded peers from running
			}
			break
		}
	}
}

func (e *Engine) park(ev *event) {
	if len(e.parkers) == 0 {
		e.parkers = append(e.parkers, e.Scheduler.NewParker())
	}
	p := e.parkers[len(e.parkers)-1]
	e.parkers = e.parkers[:len(e.parkers)-1]
	ev.waiters = append(ev.waiters, p)
	e.parked++
	e.unlock()
	p.Park()
	e.lock()
	e.parkers = append(e.parkers, p)
}

// arm leaves progress to the helper.
func (e *Engine) arm() {
	e.armed = true
	e.Transport.Arm()
	if e.moveFrames() || e.copies.len+e.ready.len > 0 {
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
		if p.awaited = false; p.stalled || p.offers > 0 {
			e.Transport.Wake(p.rank)
		}
	}
	e.awaited = e.awaited[:0]
}

// unfinished reports whether transfers are under way. A receive that is only
// posted does not count: a sender that needs it to be matched will rouse us.
func (e *Engine) unfinished() bool { return e.offers+e.accepts+e.tasks+len(e.stalled) > 0 }

// leave unlocks at the end of a call, and has the helper keep an eye on the
// transfers that it leaves behind.
func (e *Engine) leave() {
	if e.unfinished() {
		if e.started = true; !e.ticking {
			e.ticking = true
			e.Transport.Wake(e.Rank)
		}
	}
	e.unlock()
}

// help is the helper.
func (e *Engine) help() {
	for timeout := transport.Forever; ; {
		if e.Transport.Sleep(timeout) {
			e.lock()
		} else if !e.tryLock() {
			continue // the program is in the engine, and must not be disturbed
		}
		if e.err != nil {
			e.unlock()
			return
		}
		e.relieve()
		if timeout = transport.Forever; e.ticking {
			timeout = tick
		}
		e.unlock()
	}
}

// relieve does the work that nobody else is doing. It lets go of the lock.
func (e *Engine) relieve() {
	e.disarm()
	for !e.driving && e.step() {
		if e.woke || e.contended() {
			e.yield()
		}
	}
	unfinished := e.unfinished()
	if !e.driving && (e.parked > 0 || unfinished && !e.attended) {
		e.arm()
	} else {
		e.rouse()
	}
	e.ticking = e.started || unfinished && e.ticking && !e.armed
	e.started, e.attended = false, false
}
