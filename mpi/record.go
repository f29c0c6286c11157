package mpi

import (
	"errors"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/record"
	"github.com/parley-mpi/parley/internal/trace"
)

// In a traced rank, observe records each call, and the functions in the files
// record*.go record what it does. Private communicators are recorded like any other.

// startRecording starts the rank's record, if it has a spool.
func (m *member) startRecording() {
	if m.spool == nil {
		return
	}
	config := record.Config{Spool: m.spool, Blocked: m.engine.Blocked, Yield: func() { m.engine.Scheduler.Yield(true) }}
	if r := m.sim; r != nil {
		m.spool.Clock = trace.ClockOf(func() int64 { return int64(r.Now()) })
		config.Simulated, config.Yield = true, r.Poll
	}
	m.recorder = record.New(config)
	m.watched.Store(true)
}

// thread returns the caller's part of the record, or nil if the rank is not traced.
func (c *Comm) thread() *record.Thread { return c.member.recorder.Thread() }

// inBackground runs f on a goroutine of Parley's own, as part of the call at a site.
func (c *Comm) inBackground(begin func(*record.Thread, int32), site int32, f func()) {
	if t := c.thread(); t != nil {
		begin(t, site)
		defer t.End()
	}
	f()
}

// site returns that of the caller's present call, if the rank is traced.
func (c *Comm) site() int32 {
	if t := c.thread(); t != nil {
		return t.Site()
	}
	return 0
}

// number returns what the record calls c.
func (c *Comm) number() int32 {
	if n := c.recordedAs.Load(); n > 0 {
		return n - 1
	}
	return c.define(0)
}

// define numbers c. A channel that is not 0 sets it apart from others of its context.
func (c *Comm) define(channel uint64) int32 {
	var remote trace.Group
	if c.inter {
		remote = groupForRecord(&c.peers)
	}
	n := c.thread().Comm(c.context, channel, groupForRecord(&c.group), remote)
	c.recordedAs.Store(n + 1)
	return n
}

func groupForRecord(g *coll.Group) trace.Group {
	first, stride, ranks := g.Members()
	return trace.Group{Size: g.Size(), First: first, Stride: stride, Ranks: ranks}
}

// slotOf returns where the record holds a request.
func slotOf(h engine.Handle) int64 { return int64(h.ID()) + 1 }

// recordStart records a transfer of n bytes, which is held in a slot unless that is 0.
func (c *Comm) recordStart(t *record.Thread, v trace.Verb, to engine.Envelope, n int, slot int64) {
	t.Start(v, c.number(), int64(to.Peer), int64(to.Tag), int64(n), slot)
}

// post returns the handle of the send or receive that start gives to the engine.
func (c *Comm) post(verb trace.Verb, v engine.Envelope, n int, start func() engine.Handle) engine.Handle {
	t := c.thread()
	if t == nil {
		return start()
	}
	t.Posting()
	h, slot := start(), int64(0)
	if verb != trace.VerbBsend { // which ends with its call
		slot = slotOf(h)
	}
	c.recordStart(t, verb, v, n, slot)
	t.Posted()
	return h
}

// startExchange starts the transfers of an Isendrecv.
func (c *Comm) startExchange(x *exchange) engine.Handle {
	t := c.thread()
	if t == nil {
		return c.engine.Start(x)
	}
	t.Posting()
	h := c.engine.Start(x)
	for i := range x.round {
		if half := &x.round[i]; half.Receive {
			c.recordStart(t, trace.VerbReceive, half.Envelope, 0, slotOf(h))
		} else {
			c.recordStart(t, trace.VerbSend, half.Envelope, half.Data.Len(), slotOf(h))
		}
	}
	t.Posted()
	return h
}

// ending returns the verb and operands that end an operation whose Request has this elem.
func ending(elem *layout.Type, result engine.Result, err error) (_ trace.Verb, peer, tag, bytes int64) {
	switch {
	case err != nil && (elem == opaque || !consumed(err)):
		return trace.VerbFailed, 0, 0, 0
	case elem == opaque || elem == sending || result.Peer == nobody:
		return trace.VerbDone, 0, 0, 0
	}
	return trace.VerbReceived, int64(result.Peer), int64(result.Tag), int64(result.Size)
}

// consumed reports whether a receive that failed has taken a message.
func consumed(err error) bool {
	_, long := errors.AsType[*engine.TruncateError](err)
	_, mistyped := errors.AsType[*engine.MismatchError](err)
	return long || mistyped
}

// recordEnd records the outcome of what a slot holds, or if that is 0, of the last start.
func recordEnd(t *record.Thread, slot int64, elem *layout.Type, result engine.Result, err error) {
	if verb, peer, tag, bytes := ending(elem, result, err); verb != trace.VerbDone || slot != 0 {
		t.Finish(verb, slot, peer, tag, bytes)
	} else {
		t.Waited()
	}
}

// recordFree returns what Abandon is to call in place of ended, which may be nil.
func (r Request) recordFree(t *record.Thread, ended func(engine.Result, error)) func(engine.Result, error) {
	outcome := t.Free(slotOf(r.handle))
	return func(result engine.Result, err error) {
		if outcome(ending(r.elem, result, err)); ended != nil {
			ended(result, err)
		}
	}
}

// find returns what look does: it probes for a message, with some patience, and if slot
// is not nil, claims it. The record then holds its receive in *slot.
func (c *Comm) find(v engine.Envelope, p engine.Patience, slot *int64, look func(engine.Patience) (engine.Result, bool, error)) (result engine.Result, found bool, err error) {
	t := c.thread()
	if t == nil {
		return look(p)
	}
	for {
		t.Posting()
		if result, found, err = look(engine.Patience{}); found {
			t.Finish(trace.VerbProbe, int64(c.number()), int64(result.Peer), int64(result.Tag), int64(result.Size))
			if slot != nil {
				*slot = t.NewSlot()
				c.recordStart(t, trace.VerbReceive, engine.Envelope{Peer: result.Peer, Tag: result.Tag}, result.Size, *slot)
			}
		}
		if t.Posted(); found || err != nil || !p.Wait {
			return result, found, err
		}
		if _, found, err = c.engine.Probe(v, p); !found {
			return result, false, err
		}
	}
}

// recordAccess records a one-sided access, or with no bytes, an order about a lock.
func (w *Win) recordAccess(verb trace.Verb, target, bytes int) {
	if t := w.comm.thread(); t != nil {
		t.Start(verb, w.private.number(), int64(w.comm.group.JobRank(target)), 0, int64(bytes), 0)
	}
}

// recordChecked records an access that has started. One that both sends and fetches
// is a Put and a Get.
func (w *Win) recordChecked(x *access) {
	if x.sends() && x.bytes > 0 {
		w.recordAccess(trace.VerbPut, x.target, x.bytes)
	}
	if x.fetch && x.bytes > 0 {
		w.recordAccess(trace.VerbGet, x.target, x.bytes)
	}
}

// recordFlush records a wait for the accesses to a target, or to AnySource.
func (w *Win) recordFlush(target int, local bool) {
	t := w.comm.thread()
	if t == nil {
		return
	}
	verb := trace.VerbFlush
	if local {
		verb = trace.VerbFlushLocal
	}
	t.Finish(verb, int64(w.private.number()), int64(w.comm.envelope(Buffer{}, target, 0).Peer), 0, 0)
}

// recordLocks records an order to each target of LockAll or UnlockAll.
func (w *Win) recordLocks(verb trace.Verb) {
	for target := 0; target < len(w.parts) && w.comm.member.recorder != nil; target++ {
		w.recordAccess(verb, target, 0)
	}
}
