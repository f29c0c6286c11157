package engine

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/kernel"
)

// Turns has some goroutine ranks wait in turn on one core. If they called Gosched,
// each turn could be on another core, and would start by fetching the rank's state
// from the last. A goroutine that is woken stays on the core of its waker.
//
// One waiter has the turn, and the others queue for it. Whoever has it is not
// blocked, and passes it on when it has polled in vain or its wait ends.
type Turns struct {
	_      kernel.Apart
	mu     sync.Mutex
	taken  bool
	queue  queue[*taker]
	vain   int // passes since a wait ended or Go's scheduler had a say
	passes int // since the latter
	_      kernel.Apart
}

// maxPasses keeps other goroutines from starving: to Go, all the turns are one time slice.
const maxPasses = 128

// A taker is one rank's part in Turns.
type taker struct {
	turns   *Turns
	bell    parker
	idle    *atomic.Uint32 // see [transport.Crowd]
	skipped int
	holding bool
}

// pass returns when the caller's turn has come round.
func (k *taker) pass() {
	t := k.turns
	t.mu.Lock()
	if !t.taken {
		t.taken, k.holding = true, true
	}
	if k.holding && (t.vain >= t.queue.len || t.passes >= maxPasses) {
		t.vain, t.passes = 0, 0
		t.mu.Unlock()
		runtime.Gosched()
		if t.mu.Lock(); t.queue.len == 0 {
			t.mu.Unlock()
			return
		}
	}
	t.queue.push(k)
	if k.holding {
		t.vain++
		t.next()
	}
	t.mu.Unlock()
	k.bell.Park()
	k.holding = true
}

// leave gives up the turn, if the caller has it.
func (k *taker) leave() {
	if t := k.turns; k.holding {
		t.mu.Lock()
		if k.holding, t.vain, t.taken = false, 0, t.queue.len > 0; t.taken {
			t.next()
		}
		t.mu.Unlock()
	}
}

// next passes the turn to the first waiter that has work. A wait may also end
// in ways that no flag shows, so none is passed over often.
func (t *Turns) next() {
	const maxSkips = 16
	t.passes++
	k := t.queue.pop()
	for n := t.queue.len; n >= 0 && k.idle.Load() != 0 && k.skipped < maxSkips; n-- {
		k.skipped++
		t.queue.push(k)
		k = t.queue.pop()
	}
	k.skipped = 0
	k.bell.Unpark()
}
