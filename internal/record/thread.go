package record

import (
	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/trace"
)

// A Thread records the calls of one goroutine, which alone may use it.
//
// A call that is made inside another is a step of the outer one. So is whatever a call
// starts after it has waited for something.
type Thread struct {
	_ kernel.Apart

	recorder  *Recorder
	goroutine uintptr
	stream    trace.Thread
	alone     bool

	depth     int   // of calls
	entry     entry // whether the outermost is in the stream
	name      string
	site      int32
	continued bool

	began  int64 // when the step did
	cut    int64 // if not 0, when it ended, unless the call ends soon after
	acted  bool  // the step has a verb
	waited bool  // that waits

	spin    spin
	foreign foreign
	implied *trace.Shape
	scratch []byte

	_ kernel.Apart
}

type entry uint8

const (
	written entry = iota
	due           // with its first verb
	polling       // likewise; if it has none, it was in vain
	sudden        // it begins with its first verb, if it has any
)

// Begin begins a call, and commits its entry.
func (t *Thread) Begin(name string) {
	if t.Prepare(name); t.entry == due {
		if e := t.lock(); e != nil {
			t.recorder.mu.Unlock()
		}
	}
}

// Prepare is Begin for a call that goes straight on to a verb, which commits both.
func (t *Thread) Prepare(name string) {
	if t.enter(due) {
		t.site = t.locate(name)
	}
}

// Poll is Begin for a call that may find nothing.
func (t *Thread) Poll(name string) {
	if t.enter(polling) {
		t.name = name
		t.spin.poll(&t.recorder.pace, t.began)
	}
}

// Site returns that of the present call, for [Thread.Continue] and [Thread.Await].
func (t *Thread) Site() int32 { return t.site }

// Continue is Begin for work that a call has left to this goroutine.
func (t *Thread) Continue(site int32) {
	if t.enter(due) {
		t.site, t.continued = site, true
	}
}

// Await is Begin for a wait in the background, which takes none of the rank's time.
// The call begins when the wait is over.
func (t *Thread) Await(site int32) {
	if t.enter(sudden) {
		t.site = site
	}
}

// enter reports whether the call is an outermost one.
func (t *Thread) enter(how entry) bool {
	now := t.recorder.clock.Now()
	if t.depth++; t.depth > 1 {
		if t.cut != 0 {
			t.step(t.cut)
		}
		if t.acted || now-t.began > t.recorder.pace.ticks().brief {
			t.step(now)
		}
		return false
	}
	t.entry, t.began, t.continued = how, now, false
	return true
}

// End ends a call.
func (t *Thread) End() {
	if t.depth == 0 { // the rank has left
		return
	}
	now := t.recorder.clock.Now()
	if t.depth--; t.depth > 0 {
		if t.acted && t.cut == 0 {
			t.cut = now
		}
		return
	}
	switch t.entry {
	case polling:
		t.vain(now)
	case sudden:
	default:
		if t.cut != 0 && now-t.cut > t.recorder.pace.ticks().brief {
			t.step(t.cut)
		}
		if e := t.lock(); e != nil {
			e.End(&t.stream, now)
			t.recorder.mu.Unlock()
		}
	}
	t.entry, t.cut, t.acted, t.waited, t.spin.ended = written, 0, false, false, now
}

func (t *Thread) step(now int64) {
	if e := t.lock(); e != nil {
		e.Step(&t.stream, now)
		t.recorder.mu.Unlock()
	}
	t.began, t.cut, t.acted, t.waited = now, 0, false, false
}

// lock returns the encoder, with the present call's entry written. The caller unlocks
// the recorder, unless that is closed and the encoder nil.
func (t *Thread) lock() *trace.Encoder {
	r, how := t.recorder, t.entry
	switch t.entry = written; how {
	case polling:
		t.site = t.locate(t.name)
	case sudden:
		t.began = r.clock.Now()
	}
	r.mu.Lock()
	e := r.encoder
	switch {
	case e == nil:
		r.mu.Unlock()
	case how != written:
		if t.spin.on {
			t.spin.flush(e, &t.stream)
			t.spin.on = false
		}
		if how == polling && t.spin.joins {
			e.Resume(&t.stream, t.site)
		} else {
			e.Begin(&t.stream, t.site, t.began, t.continued)
		}
	}
	return e
}

// Start records a verb that starts something. If that is a transfer, it is held in
// the slot, or if that is 0, ends with the call.
func (t *Thread) Start(v trace.Verb, comm int32, peer, tag, bytes, slot int64) {
	if t.cut != 0 {
		t.step(t.cut)
	} else if t.waited {
		t.step(t.recorder.clock.Now())
	}
	if t.depth == 0 {
		return
	}
	if e := t.lock(); e != nil {
		if e.Do(&t.stream, v, int64(comm), peer, tag, bytes); slot != 0 {
			e.Do(&t.stream, trace.VerbHold, slot, 0, 0, 0)
		}
		t.recorder.mu.Unlock()
	}
	t.acted = true
}

// Finish records a verb that ends a wait. The subject is its first operand.
func (t *Thread) Finish(v trace.Verb, subject, peer, tag, bytes int64) {
	if t.do(v, subject, peer, tag, bytes) {
		t.acted, t.waited = true, true
	}
}

// Waited says that the starts which were not held have ended.
func (t *Thread) Waited() { t.waited = t.depth > 0 }

// Move puts what one slot holds into another.
func (t *Thread) Move(to, from int64) { t.do(trace.VerbHold, to, from, 0, 0) }

func (t *Thread) do(v trace.Verb, subject, peer, tag, bytes int64) bool {
	if t.depth == 0 {
		return false
	}
	if t.cut != 0 {
		t.step(t.cut)
	}
	if e := t.lock(); e != nil {
		e.Do(&t.stream, v, subject, peer, tag, bytes)
		t.recorder.mu.Unlock()
	}
	return true
}
