package engine

import "github.com/parley-mpi/parley/internal/layout"

// Send returns when data is the caller's again.
func (e *Engine) Send(v Envelope, data layout.Data) (err error) {
	e.lock()
	if h := e.send(v, data); h.request != nil {
		_, _, err = e.finish(h)
	}
	e.leave()
	return err
}

// Recv waits for a message and stores it in data.
func (e *Engine) Recv(v Envelope, data layout.Data) (Result, error) {
	e.lock()
	if result, ok := e.catch(v, data); ok {
		e.unlock()
		return result, nil
	}
	result, _, err := e.finish(e.receive(v, data))
	e.leave()
	return result, err
}

// Isend starts a send. The data is the caller's again once it is collected.
func (e *Engine) Isend(v Envelope, data layout.Data) Handle {
	e.lock()
	e.manner = leaving
	h := e.send(v, data)
	if e.manner = waiting; h.request == nil {
		h = e.settled(v, nil)
	}
	e.leave()
	return h
}

// Irecv starts a receive. The data is the caller's again once it is collected.
func (e *Engine) Irecv(v Envelope, data layout.Data) Handle {
	e.lock()
	h := e.receive(v, data)
	e.leave()
	return h
}

// Settled returns an operation that has already ended, with err, and has moved
// no data.
func (e *Engine) Settled(v Envelope, err error) Handle {
	e.lock()
	defer e.leave()
	return e.settled(v, err)
}

func (e *Engine) settled(v Envelope, err error) Handle {
	r := e.newRequest(v, layout.Data{})
	h := r.handle()
	r.err = err
	e.complete(r)
	return h
}

// A Transfer is one send or receive of an [Engine.Exchange].
type Transfer struct {
	Envelope
	Data    layout.Data
	Receive bool

	Result Result // of a receive, or of a send that failed
	Err    error
	handle Handle
}

// Exchange starts the transfers in order, and waits for all of them.
func (e *Engine) Exchange(transfers []Transfer) {
	e.lock()
	for i := range transfers {
		t, caught := &transfers[i], false
		if t.handle, t.Err = (Handle{}), nil; !t.Receive {
			if transfers[len(transfers)-1].Receive {
				e.manner = crossing
			}
			t.handle, e.manner = e.send(t.Envelope, t.Data), waiting
			continue
		}
		if i == len(transfers)-1 {
			t.Result, caught = e.catch(t.Envelope, t.Data)
		}
		if !caught {
			t.handle = e.receive(t.Envelope, t.Data)
		}
	}
	for i := range transfers {
		if t := &transfers[i]; t.handle.request != nil {
			t.Result, _, t.Err = e.finish(t.handle)
		}
	}
	e.leave()
}

// Probe describes the message that a receive would take, and leaves it there.
// If there is none it waits, or else makes some progress and looks once more.
func (e *Engine) Probe(v Envelope, wait bool) (result Result, found bool, err error) {
	e.lock()
	defer e.leave()
	for looked := false; e.err == nil; looked = true {
		switch m := e.matcher.findMessage(v.key()); {
		case m != nil:
			return Result{Peer: m.key.peer, Tag: m.key.tag, Size: m.size, Check: m.check}, true, nil
		case wait:
			e.await(&e.arrived, e.arrived.count)
		case looked:
			return Result{}, false, nil
		default:
			e.poll()
		}
	}
	return Result{}, false, e.err
}

// A Goal says when [Engine.Complete] is done with a set of operations.
type Goal uint8

const (
	All  Goal = iota // collect all of them, or none
	One              // collect one
	Some             // collect all that are complete, at least one
)

// Complete collects operations from among handle(0) to handle(n-1), and calls
// report for each, with the lock held. If the goal cannot yet be met it waits,
// or else makes some progress and looks once more. It reports whether the goal
// was met, which it also is when no operation is active.
func (e *Engine) Complete(goal Goal, wait bool, n int, handle func(int) Handle, report func(int, Result, error)) bool {
	e.lock()
	defer e.leave()
	for looked := false; (goal != All || !wait) && !e.met(goal, n, handle); looked = true {
		switch {
		case wait:
			e.await(&e.completed, e.completed.count)
		case looked:
			return false
		default:
			e.poll()
		}
	}
	for i := range n {
		h := handle(i)
		if h.pending() && e.err == nil {
			if goal != All {
				continue
			}
			e.await(&h.request.event, h.count)
		}
		if result, active, err := e.collect(h); active {
			if report(i, result, err); goal == One {
				break
			}
		}
	}
	return true
}

func (e *Engine) met(goal Goal, n int, handle func(int) Handle) bool {
	pending := false
	for i := range n {
		h := handle(i)
		if goal != All && h.complete() {
			return true
		}
		if pending = pending || h.pending(); pending && goal == All {
			break
		}
	}
	return !pending || e.err != nil
}
