package record

import (
	"sync"
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/trace"
)

// freed has the outcomes of operations for which no call waits. Any goroutine may learn
// of one, even while a call is alone, so they wait here for a thread to write them.
type freed struct {
	slots atomic.Int64 // how many NewSlot has made

	mu       sync.Mutex
	outcomes []outcome
}

type outcome struct {
	verb                   trace.Verb
	slot, peer, tag, bytes int64
}

// NewSlot returns a slot that is negative, and has never been used.
func (t *Thread) NewSlot() int64 { return -t.recorder.freed.slots.Add(1) }

// Move puts what one slot holds into another.
func (t *Thread) Move(to, from int64) {
	t.recorder.write(func(e *trace.Encoder) { e.Aside(trace.VerbHold, to, from, 0, 0) })
}

// Free records that no call will wait for what a slot holds. It returns the function
// that takes its outcome, which may be called on any goroutine and with any lock held.
func (t *Thread) Free(slot int64) func(v trace.Verb, peer, tag, bytes int64) {
	f, own := &t.recorder.freed, t.NewSlot()
	t.Move(own, slot)
	return func(v trace.Verb, peer, tag, bytes int64) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.outcomes = append(f.outcomes, outcome{v, own, peer, tag, bytes})
	}
}

// WriteFreed writes the outcomes that are known by now.
func (t *Thread) WriteFreed() {
	f := &t.recorder.freed
	f.mu.Lock()
	outcomes := f.outcomes
	f.outcomes = nil
	f.mu.Unlock()
	t.recorder.write(func(e *trace.Encoder) {
		for _, o := range outcomes {
			e.Aside(o.verb, o.slot, o.peer, o.tag, o.bytes)
		}
	})
}
