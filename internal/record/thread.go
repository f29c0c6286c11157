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

	alone, posting, locked bool // see order

	depth     int  // of calls
	entry     Form // of the outermost, until that is in the stream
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

// A Form is a kind of call. Those from Waiting on wait for nothing but the engine.
type Form uint8

const (
	entered Form = iota
	sudden       // it begins with its first verb, if it has any

	General
	Waiting
	Starting // it goes straight on to a verb, which commits its entry too
	Polling  // if it has no verb, it was in vain
)

// Begin begins a call.
func (t *Thread) Begin(name string, f Form) {
	if !t.enter(f) {
		return
	}
	if f != General {
		t.goAlone()
	}
	if f == Polling {
		t.name = name
		t.spin.poll(&t.recorder.pace, t.began)
	} else if t.locate(name); f != Starting {
		t.lock()
		t.unlock()
	}
}

// BeginAlone begins a Starting call and returns its thread, if that is then
// [Thread.Alone]. Otherwise it returns nil.
func (r *Recorder) BeginAlone(name string) *Thread {
	t := r.first.Load()
	if t == nil || t.goroutine != goroutine() || t.depth != 0 {
		return nil
	}
	if t.goAlone(); !t.Alone() {
		t.rejoin()
		return nil
	}
	t.enter(Starting)
	t.locate(name)
	return t
}

// Site returns that of the present call, for [Thread.Continue] and [Thread.Await].
func (t *Thread) Site() int32 { return t.site }

// Continue begins work that a call has left to this goroutine.
func (t *Thread) Continue(site int32) {
	if t.enter(General) {
		t.site, t.continued = site, true
	}
}

// Await begins a wait in the background, which takes none of the rank's time: its call
// begins when the wait is over.
func (t *Thread) Await(site int32) {
	if t.enter(sudden) {
		t.site = site
	}
}

// enter reports whether the call is an outermost one.
func (t *Thread) enter(f Form) bool {
	now := t.recorder.clock.Now()
	if t.depth++; t.depth == 1 {
		t.entry, t.began, t.continued = f, now, false
		return true
	}
	if t.rejoin(); t.cut != 0 {
		t.step(t.cut)
	}
	if t.acted || now-t.began > t.recorder.pace.ticks().brief {
		t.step(now)
	}
	return false
}

// End ends a call.
func (t *Thread) End() {
	now := t.recorder.clock.Now()
	if t.depth != 1 {
		if t.depth = max(t.depth-1, 0); t.acted && t.cut == 0 { // it is 0 if the rank has left
			t.cut = now
		}
		return
	}
	switch t.entry {
	case Polling:
		t.vain(now)
	case sudden:
	default:
		if t.cut != 0 && now-t.cut > t.recorder.pace.ticks().brief {
			t.step(t.cut)
		}
		t.lock().End(&t.stream, now)
		t.unlock()
	}
	t.rejoin()
	t.depth, t.entry, t.cut, t.acted, t.waited, t.spin.ended = 0, entered, 0, false, false, now
}

func (t *Thread) step(now int64) {
	t.lock().Step(&t.stream, now)
	t.unlock()
	t.began, t.cut, t.acted, t.waited = now, 0, false, false
}

// lock returns the encoder, with the present call's entry written.
func (t *Thread) lock() *trace.Encoder {
	if t.entry == entered && t.Alone() {
		return t.recorder.encoder
	}
	return t.lockAndEnter()
}

func (t *Thread) lockAndEnter() *trace.Encoder {
	r, f := t.recorder, t.entry
	switch t.entry = entered; f {
	case Polling:
		t.locate(t.name)
	case sudden:
		t.began = r.clock.Now()
	}
	if t.locked = !t.Alone(); t.locked {
		r.lock()
	}
	if f == entered {
		return r.encoder
	}
	if t.spin.on {
		t.spin.flush(r.encoder, &t.stream)
		t.spin.on = false
	}
	if f == Polling && t.spin.joins {
		r.encoder.Resume(&t.stream, t.site)
	} else {
		r.encoder.Begin(&t.stream, t.site, t.began, t.continued)
	}
	return r.encoder
}

func (t *Thread) unlock() {
	if t.locked {
		t.release()
	}
}

func (t *Thread) release() {
	t.locked = false
	t.recorder.mu.Unlock()
}

// Start records a verb that starts something. If that is a transfer, it is held in
// the slot, or if that is 0, ends with the call.
func (t *Thread) Start(v trace.Verb, comm int32, peer, tag, bytes, slot int64) {
	switch {
	case t.depth == 0:
		return
	case t.cut != 0:
		t.step(t.cut)
	case t.waited:
		t.step(t.recorder.clock.Now())
	}
	e := t.lock()
	if e.Do(&t.stream, v, int64(comm), peer, tag, bytes); slot != 0 {
		e.Do(&t.stream, trace.VerbHold, slot, 0, 0, 0)
	}
	t.unlock()
	t.acted = true
}

// Finish records a verb that ends a wait. The subject is its first operand.
func (t *Thread) Finish(v trace.Verb, subject, peer, tag, bytes int64) {
	switch {
	case t.depth == 0:
		return
	case t.cut != 0:
		t.step(t.cut)
	}
	t.lock().Do(&t.stream, v, subject, peer, tag, bytes)
	t.unlock()
	t.acted, t.waited = true, true
}

// Waited says that the starts which were not held have ended.
func (t *Thread) Waited() { t.waited = t.depth > 0 }
