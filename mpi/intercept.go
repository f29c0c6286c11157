package mpi

import (
	"github.com/parley-mpi/parley/internal/record"
	"github.com/parley-mpi/parley/internal/sim"
)

// A Call describes a call to an [Interceptor].
type Call struct {
	Name string // as in an [Error]
	Comm *Comm  // for a window or a file, the communicator that it was made from
	Peer int    // the destination, source, root or target; else Undefined
	Tag  int    // Undefined unless the call is point-to-point

	// Bytes is the size of the buffer that the call sends or writes, or if it
	// has none, of the one that it receives or reads.
	Bytes int
}

// An Interceptor is told of each call as it begins. It may return a function,
// which is told how the call ended. It runs on the caller's goroutine, and is
// told of its own calls too.
type Interceptor func(Call) (ended func(error))

// Intercept has f see every later call of this rank that communicates or waits,
// on any communicator, window or file. It returns the interceptor that f
// replaces, or nil, which f may call in turn. A nil f sees nothing.
func (c *Comm) Intercept(f Interceptor) (previous Interceptor) {
	if c == nil {
		return nil
	}
	var next *Interceptor
	if f != nil {
		next = &f
	}
	old := c.member.interceptor.Swap(next)
	if c.member.watched.Store(f != nil || c.member.strict || c.member.recorder != nil || c.member.sim != nil); old != nil {
		return *old
	}
	return nil
}

// observed reports whether an interceptor, strict mode, a trace or a simulation may want to see calls on c.
func (c *Comm) observed() bool { return c != nil && c.member.watched.Load() }

// observe begins a call. Each exported one starts with
//
//	if c.observed() {
//		defer c.observe(...).end(&err)
//	}
//
// and calls no other that does, except on a private communicator. One that returns no
// error passes nil. End is a method, and not a func value, so that err stays off the heap.
func (c *Comm) observe(name string, peer, tag, bytes int) observation {
	return c.observeAs(record.General, name, peer, tag, bytes)
}

// waitOrPoll returns the form of a call that is a poll, unless it waits.
func waitOrPoll(wait bool) record.Form {
	if wait {
		return record.Waiting
	}
	return record.Polling
}

// observeAs is observe for a call whose form lets a trace record it more cheaply.
func (c *Comm) observeAs(form record.Form, name string, peer, tag, bytes int) (o observation) {
	if o.sim, o.inner = c.member.sim, c.private; o.sim != nil && !o.inner {
		o.sim.Enter(name)
	}
	if f := c.member.interceptor.Load(); f != nil && !c.private {
		o.ended = (*f)(Call{name, c, peer, tag, bytes})
	}
	if o.thread = c.thread(); o.thread != nil {
		o.thread.Begin(name, form)
	}
	return o
}

type observation struct {
	ended  func(error)
	thread *record.Thread
	sim    *sim.Rank
	inner  bool
}

func (o observation) end(err *error) {
	switch {
	case o.sim == nil:
	case o.inner:
		o.sim.CatchUp()
	default:
		o.sim.Leave()
	}
	if o.thread != nil {
		o.thread.End()
	}
	switch {
	case o.ended == nil:
	case err == nil:
		o.ended(nil)
	default:
		o.ended(*err)
	}
}
