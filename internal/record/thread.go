package record

import (
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/race"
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

	// A new goroutine may inherit the Thread of one that has ended. This shows the race
	// detector that it comes after.
	handover atomic.Bool

	alone, posting, locked bool // see order

	depth int  // of calls
	entry Form // of the outermost, until that is in the stream
	name  string

	step   trace.Entry // the present one
	cut    int64       // if not 0, when it ended, unless the call ends soon after
	acted  bool        // the step has a verb
	waited bool        // that waits

	spin    spin
	foreign Foreign
	called  bool // that has made a call of package mpi, which any others continue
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
		t.spin.poll(&t.recorder.pace, t.step.Time)
		return
	}
	switch t.locate(name); {
	case f == Starting:
	case !t.spin.on && t.Alone():
		t.entry = entered
		t.recorder.encoder.Begin(&t.stream, &t.step)
	default:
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
	t.open(Starting, r.clock.Now())
	t.locate(name)
	return t
}

// Site returns that of the present call, for [Thread.Continue] and [Thread.Await].
func (t *Thread) Site() int32 { return t.step.Site }

// Continue begins work that a call has left to this goroutine.
func (t *Thread) Continue(site int32) {
	if t.enter(General) {
		t.step.Site, t.step.Continued = site, true
	}
}

// Await begins a wait in the background, which takes none of the rank's time: its call
// begins when the wait is over.
func (t *Thread) Await(site int32) {
	if t.enter(sudden) {
		t.step.Site = site
	}
}

// enter reports whether the call is an outermost one.
func (t *Thread) enter(f Form) bool {
	now := t.recorder.clock.Now()
	if t.depth == 0 {
		t.open(f, now)
		return true
	}
	t.depth++
	if t.rejoin(); t.cut != 0 {
		t.nextStep(t.cut)
	}
	if t.acted || now-t.step.Time > t.recorder.pace.ticks().brief {
		t.nextStep(now)
	}
	return false
}

func (t *Thread) open(f Form, now int64) {
	t.depth, t.entry, t.step.Time, t.step.Continued = 1, f, now, false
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
	switch {
	case t.ready():
		t.recorder.encoder.End(&t.stream, now)
	case t.entry == Polling:
		t.vain(now)
	case t.entry == sudden:
	default:
		if t.cut != 0 && now-t.cut > t.recorder.pace.ticks().brief {
			t.nextStep(t.cut)
		}
		t.lock().End(&t.stream, now)
		t.unlock()
	}
	t.rejoin()
	t.depth, t.entry, t.cut, t.acted, t.waited, t.spin.ended = 0, entered, 0, false, false, now
	if race.Enabled {
		t.handover.Store(true)
	}
}

func (t *Thread) nextStep(now int64) {
	t.lock().Step(&t.stream, now)
	t.unlock()
	t.step.Time, t.cut, t.acted, t.waited = now, 0, false, false
}

// ready reports whether t can write without more ado. A call that is alone has no cut.
func (t *Thread) ready() bool { return t.entry == entered && t.Alone() }

// lock returns the encoder, with the present call's entry written.
func (t *Thread) lock() *trace.Encoder {
	r, f := t.recorder, t.entry
	switch t.entry = entered; f {
	case Polling:
		t.locate(t.name)
	case sudden:
		t.step.Time = r.clock.Now()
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
		r.encoder.Resume(&t.stream, t.step.Site)
	} else {
		r.encoder.Begin(&t.stream, &t.step)
	}
	return r.encoder
}

func (t *Thread) unlock() {
	if t.locked {
		t.recorder.mu.Unlock()
	}
}

// Start records a verb that starts something. If that is a transfer, it is held in
// the slot, or if that is 0, ends with the call.
func (t *Thread) Start(v trace.Verb, comm int32, peer, tag, bytes, slot int64) {
	switch {
	case t.entry == Starting && !t.spin.on && t.Alone():
		t.entry, t.acted = entered, true
		t.recorder.encoder.Do(&t.stream, &t.step, v, int64(comm), peer, tag, bytes, slot)
		return
	case t.ready() && !t.waited:
		t.acted = true
		t.recorder.encoder.Do(&t.stream, nil, v, int64(comm), peer, tag, bytes, slot)
		return
	case t.depth == 0:
		return
	case t.cut != 0:
		t.nextStep(t.cut)
	case t.waited:
		t.nextStep(t.recorder.clock.Now())
	}
	t.lock().Do(&t.stream, nil, v, int64(comm), peer, tag, bytes, slot)
	t.unlock()
	t.acted = true
}

// Finish records a verb that ends a wait. The subject is its first operand.
func (t *Thread) Finish(v trace.Verb, subject, peer, tag, bytes int64) {
	switch {
	case t.ready():
		t.recorder.encoder.Do(&t.stream, nil, v, subject, peer, tag, bytes, 0)
	case t.depth == 0:
		return
	default:
		if t.cut != 0 {
			t.nextStep(t.cut)
		}
		t.lock().Do(&t.stream, nil, v, subject, peer, tag, bytes, 0)
		t.unlock()
	}
	t.acted, t.waited = true, true
}

// Waited says that the starts which were not held have ended.
func (t *Thread) Waited() { t.waited = t.depth > 0 }
