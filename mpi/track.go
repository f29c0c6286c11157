package mpi

import (
	"errors"
	"runtime"
	"sync"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/deadlock"
	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/race"
)

// A ledger holds a rank's active requests, in strict mode so that leaks can be
// reported, and under the race detector so that it sees their buffers in use.
type ledger struct {
	mu      sync.Mutex
	entries map[engine.Handle]*entry
}

type entry struct {
	site  func() (call, line string) // where it was started
	ended func(engine.Result, error) // gives the buffer back, if not nil
}

func (m *member) tracks() bool { return race.Enabled || m.strict }

// track enters a request that has just been started on the user's behalf, and
// that reads sent.
func (c *Comm) track(r Request, sent Buffer) Request {
	if c == nil || c.private || !c.member.tracks() || r.comm == nil {
		return r
	}
	e := c.member.enter(r.handle)
	if c.member.strict {
		stack := make([]uintptr, 16)
		stack = stack[:runtime.Callers(2, stack)]
		e.site = sync.OnceValues(func() (call, line string) { return c.member.site(deadlock.Frames(stack)) })
		if c.member.locator.Load() != nil { // which knows only the present
			e.site()
		}
	}
	if data := sent.data(); race.Enabled && r.elem == sending && data.Len() > 0 {
		touched := race.Touch(func() { packed(data) })
		e.ended = func(engine.Result, error) { <-touched }
	}
	return r
}

// irecvGuarded starts a receive under the race detector. The message goes to a
// copy until the request is collected, so that the touch races with the user's
// accesses and not with Parley's own.
func (c *Comm) irecvGuarded(buf Buffer, start func(stage layout.Data) engine.Handle) Request {
	data, stage := buf.data(), contiguous(buf.data().Len())
	r := Request{start(stage.TypedAs(data)), c, buf.elem}
	if r.handle == (engine.Handle{}) {
		return r
	}
	touched := race.Touch(func() { rewrite(data) })
	c.member.enter(r.handle).ended = func(result engine.Result, err error) {
		<-touched
		if _, long := errors.AsType[*engine.TruncateError](err); long || err == nil {
			n := min(result.Size, data.Len())
			layout.Copy(data.Slice(0, n), stage.Slice(0, n))
		}
	}
	return r
}

// postUnknownGuarded is irecvGuarded for a message of any length.
func postUnknownGuarded[T any](c *Comm, buf *[]T, source, tag int) Request {
	var stage []T
	touched := race.Touch(func() {
		rewrite(layout.Of((*buf)[:cap(*buf)]))
		*buf = (*buf)[:0]
	})
	r := postUnknown(c, &stage, source, tag)
	c.member.enter(r.handle).ended = func(engine.Result, error) {
		<-touched
		*buf = append(*buf, stage...)
	}
	return r
}

// launchGuarded is irecvGuarded for a collective.
func (c *Comm) launchGuarded(x *plan) Request {
	ins, outs := x.All(coll.In), x.All(coll.Out)
	deliver := x.Detach()
	touched := race.Touch(func() {
		for _, in := range ins {
			packed(in.Data)
		}
		for _, out := range outs {
			rewrite(out.Data)
		}
	})
	r := c.startCollective(x)
	c.member.enter(r.handle).ended = func(_ engine.Result, err error) {
		if <-touched; err == nil {
			deliver()
		}
	}
	return r
}

// rewrite stores in data what it holds.
func rewrite(data layout.Data) { layout.Copy(data, packed(data)) }

func (m *member) enter(h engine.Handle) *entry {
	m.ledger.mu.Lock()
	defer m.ledger.mu.Unlock()
	if m.ledger.entries == nil {
		m.ledger.entries = make(map[engine.Handle]*entry)
	}
	if m.ledger.entries[h] == nil {
		m.ledger.entries[h] = new(entry)
	}
	return m.ledger.entries[h]
}

// forget removes a request from the ledger, and returns what must be done once
// it has ended, or nil.
func (m *member) forget(h engine.Handle) func(engine.Result, error) {
	if !m.tracks() {
		return nil
	}
	m.ledger.mu.Lock()
	defer m.ledger.mu.Unlock()
	e := m.ledger.entries[h]
	if delete(m.ledger.entries, h); e == nil {
		return nil
	}
	return e.ended
}
