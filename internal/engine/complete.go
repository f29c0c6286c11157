package engine

import "slices"

// A Goal says when [Engine.Complete] is done with a set of operations.
type Goal uint8

const (
	All  Goal = iota // collect all of them, or none
	One              // collect one
	Some             // collect all that are complete, at least one
)

// A Patience says what a call does when it cannot yet do its job. The zero
// Patience makes some progress and looks once more.
type Patience struct {
	Wait      bool
	Interrupt *Interrupt // if not nil, may end the wait
}

// Complete collects operations from among handle(0) to handle(n-1), and calls
// report for each, with the lock held. It reports whether the goal was met,
// which it also is when no operation is active. If not, it has collected none.
func (e *Engine) Complete(goal Goal, p Patience, n int, handle func(int) Handle, report func(int, Result, error)) bool {
	e.lock()
	defer e.leave()
	if e.network != nil { // a send is not complete while it is held back
		e.network.Flush()
	}
	if goal == All && !e.awaitAll(p, n, handle) || goal != All && !e.awaitAny(p, n, handle) {
		return false
	}
	if goal == Some { // it is to collect all that can complete, and not only the first
		for i := 0; i < pollSteps && e.receiveFrame(); i++ {
		}
	}
	for i := range n {
		if h := handle(i); !h.pending() || e.err != nil {
			if result, active, err := e.collect(h); active {
				if report(i, result, err); goal == One {
					break
				}
			}
		}
	}
	return true
}

func (e *Engine) awaitAll(p Patience, n int, handle func(int) Handle) bool {
	looked := false
	// Operations mostly complete in order, so waiting first for the last one
	// makes that the only wait.
	if n > 0 && !e.awaitOne(p, &looked, handle(n-1)) {
		return false
	}
	for i := range n - 1 {
		if h := handle(i); h.pending() && !e.awaitOne(p, &looked, h) {
			return false
		}
	}
	return true
}

func (e *Engine) awaitOne(p Patience, looked *bool, h Handle) bool {
	for h.pending() && e.err == nil {
		if !e.endure(p, looked, &wait{event: &h.request.event, count: h.count, request: h.request}, nil) {
			return false
		}
	}
	return true
}

func (e *Engine) awaitAny(p Patience, n int, handle func(int) Handle) bool {
	for looked := false; e.err == nil; {
		pending := false
		for i := range n {
			h := handle(i)
			if h.complete() {
				return true
			}
			pending = pending || h.pending()
		}
		if !pending {
			break
		}
		if !e.endure(p, &looked, &wait{event: &e.completed, count: e.completed.count, n: n}, handle) {
			return false
		}
	}
	return true
}

// endure waits or polls, and reports false instead if patience has run out.
// It lets go of the lock.
func (e *Engine) endure(p Patience, looked *bool, w *wait, handle func(int) Handle) bool {
	switch {
	case p.Wait && !p.Interrupt.hasFired():
		w.interrupt = p.Interrupt
		e.await(w, handle)
	case *looked:
		return false
	default:
		*looked = true
		e.poll()
	}
	return true
}

// Peek is a Complete that tests one operation, and does not collect it.
func (e *Engine) Peek(h Handle, report func(Result, error)) bool {
	e.lock()
	defer e.leave()
	if !e.awaitOne(Patience{}, new(bool), h) {
		return false
	}
	if h.complete() {
		report(h.request.result, h.request.err)
	} else if h.pending() {
		report(h.request.result, e.err)
	}
	return true
}

// Poll takes in the frames that have arrived.
func (e *Engine) Poll() {
	e.lock()
	defer e.leave()
	for i := 0; i < e.MaxEnvelopes && e.receiveFrame(); i++ {
	}
}

// Active reports whether an operation has yet to be collected.
func (e *Engine) Active(h Handle) bool {
	e.lock()
	defer e.unlock()
	return h.pending() || h.complete()
}

// Blocked reports whether some goroutine waits for operations that it has started.
func (e *Engine) Blocked() bool {
	e.lock()
	defer e.unlock()
	parked := slices.ContainsFunc(e.waiters, func(w *waiter) bool { return w.channel == nil })
	return parked || e.driving && (e.matcher.recent.len+e.matcher.indexed > 0 || e.unfinished())
}

// Abandon leaves an operation to complete on its own, after which it is
// collected, and passed to ended if that is not nil, with the lock held.
func (e *Engine) Abandon(h Handle, ended func(Result, error)) {
	e.lock()
	defer e.leave()
	if ended == nil {
		ended = func(Result, error) {}
	}
	if h.complete() {
		result, _, err := e.collect(h)
		ended(result, err)
	} else if h.pending() && h.request.ended == nil {
		// The handle goes out of date now, and whoever waits for it gives up.
		h.request.count++
		e.signal(&h.request.event)
		e.completed.count++
		h.request.ended = ended
	}
}
