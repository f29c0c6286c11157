package engine

import (
	"runtime"
	"slices"
)

// An event is a counter that goroutines can wait to see change.
type event struct {
	count   uint64
	waiters []*waiter
}

// A waiter is a parked goroutine, or a channel that one may be selecting on.
type waiter struct {
	parker   Parker
	channel  chan struct{}
	index    int        // in progress.waiters; -1 once released
	requests []*request // that it waits for

	recruited bool // it has been woken for an errand, not by an event

	// The rest is for [Engine.Waits].
	stack       [24]uintptr
	depth       int
	probe       Envelope // if there are no requests
	cancellable bool
}

// A wait is the arguments of await.
type wait struct {
	event     *event
	count     uint64
	interrupt *Interrupt // may be nil

	// What is awaited: a request, any of n, or else a message to probe.
	request *request
	n       int
	probe   Envelope
	claims  bool // the probe will take the message
}

func (w *wait) over() bool { return w.event.count != w.count || w.interrupt.hasFired() }

// An Interrupt lets one goroutine end the wait of another. Each serves one call.
type Interrupt struct {
	fired  bool
	waiter *waiter // while the call is parked
}

func (i *Interrupt) hasFired() bool { return i != nil && i.fired }

// Interrupt makes the call that was given i return, now or when it would wait.
func (e *Engine) Interrupt(i *Interrupt) {
	e.lock()
	defer e.unlock()
	if i.fired = true; i.waiter != nil {
		e.release(i.waiter)
	}
}

func (e *Engine) signal(ev *event) {
	if ev.count++; len(ev.waiters) > 0 {
		e.unpark(ev)
	}
}

func (e *Engine) unpark(ev *event) {
	for _, w := range ev.waiters {
		e.release(w)
	}
	ev.waiters = ev.waiters[:0]
}

func (e *Engine) enlist(w *waiter) {
	w.depth = runtime.Callers(3, w.stack[:])
	w.index, e.waiters = len(e.waiters), append(e.waiters, w)
}

// release wakes w, unless one of its other events has.
func (e *Engine) release(w *waiter) {
	if w.index < 0 {
		return
	}
	last := e.waiters[len(e.waiters)-1]
	e.waiters[w.index], last.index = last, w.index
	e.waiters, w.index = e.waiters[:len(e.waiters)-1], -1
	if e.woke = true; w.channel != nil {
		if close(w.channel); e.Model != nil {
			e.Scheduler.NewParker().Unpark() // which holds the clock for whoever selects on it
		}
	} else {
		w.parker.Unpark()
	}
}

// await returns when the wait is over or the engine has stopped. If it is for
// any of several requests, handle gives them. It lets go of the lock.
func (e *Engine) await(w *wait, handle func(int) Handle) {
	for {
		if !e.driving {
			e.driving, e.attended = true, true
			e.disarm()
			if e.drive(w) {
				e.Scheduler.Resume()
			}
			e.driving = false
			e.handOver(w.over())
		} else {
			e.rouse()
		}
		if w.over() || e.err != nil || !e.neglected() && !e.park(w, handle) {
			return
		}
	}
}

// handOver provides for progress once a goroutine has stopped driving.
func (e *Engine) handOver(served bool) {
	if !served || len(e.waiters) > 0 {
		e.arm()
	} else if e.roused {
		e.catchUp()
	}
	e.roused = false
}

// park sleeps, and reports whether it was woken for an errand. It lets go of the lock.
func (e *Engine) park(w *wait, handle func(int) Handle) (recruited bool) {
	if len(e.idlers) == 0 {
		e.idlers = append(e.idlers, &waiter{parker: e.Scheduler.NewParker()})
	}
	me := e.idlers[len(e.idlers)-1]
	e.idlers = e.idlers[:len(e.idlers)-1]
	me.requests, me.probe, me.cancellable = me.requests[:0], w.probe, w.interrupt != nil
	if w.request != nil {
		me.requests = append(me.requests, w.request)
	}
	for i := range w.n {
		if h := handle(i); h.pending() {
			me.requests = append(me.requests, h.request)
		}
	}
	// A goroutine sleeps on just the events that concern it, or each message
	// would wake them all.
	k := probeKey{w.probe.key(), w.claims}
	events := func(yield func(*event) bool) {
		for _, r := range me.requests {
			yield(&r.event)
		}
		if ev := e.probes[k]; len(me.requests) == 0 && ev != nil {
			yield(ev)
		}
	}
	if len(me.requests) == 0 && e.probes[k] == nil {
		e.probes[k] = new(event)
	}
	for ev := range events {
		ev.waiters = append(ev.waiters, me)
	}
	if e.enlist(me); w.interrupt != nil {
		w.interrupt.waiter = me
	}

	e.unlock()
	me.parker.Park()
	e.lock()

	if recruited, me.recruited = me.recruited, false; w.interrupt != nil {
		w.interrupt.waiter = nil
	}
	for ev := range events {
		if len(me.requests) > 1 || recruited || w.interrupt.hasFired() { // otherwise this event has woken us
			ev.waiters = slices.DeleteFunc(ev.waiters, func(other *waiter) bool { return other == me })
		}
		if len(me.requests) == 0 && len(ev.waiters) == 0 {
			delete(e.probes, k)
		}
	}
	e.idlers = append(e.idlers, me)
	return recruited
}

// Done returns a channel that is closed once the operation is not pending.
func (e *Engine) Done(h Handle) <-chan struct{} {
	e.lock()
	defer e.leave()
	if !h.pending() || e.err != nil {
		closed := make(chan struct{})
		close(closed)
		return closed
	}
	for _, w := range h.request.waiters {
		if w.channel != nil {
			return w.channel
		}
	}
	w := &waiter{channel: make(chan struct{}), requests: []*request{h.request}}
	h.request.waiters = append(h.request.waiters, w)
	if e.enlist(w); !e.driving {
		e.arm()
	}
	return w.channel
}
