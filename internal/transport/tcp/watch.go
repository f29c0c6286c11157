package tcp

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/parley-mpi/parley/internal/transport"
)

// tick is how long a rank may leave the network alone before the watcher steps in.
const tick = time.Millisecond

// A watcher wakes a rank that has armed the network, or has stopped polling it,
// when there is something to do.
//
// It stores watching and then loads polled and pending, while the rank stores
// those and then loads watching. So one of the two sees the other.
type watcher struct {
	poller *poller
	nudge  chan struct{} // ends a nap

	armed    atomic.Bool
	polled   atomic.Bool // since the last tick
	pending  atomic.Bool // there is work that no socket shows
	watching atomic.Bool // the watcher waits in the poller
}

func (w *watcher) watch(ctx context.Context, wake func()) {
	defer w.poller.close()
	timer := time.NewTimer(tick)
	for patience := tick; ctx.Err() == nil; {
		if !w.armed.Load() && w.polled.Swap(false) {
			timer.Reset(tick)
			select {
			case <-timer.C:
				patience = 0
			case <-w.nudge:
			}
			continue
		}
		w.watching.Store(true)
		timeout := transport.Forever
		if w.pending.Load() {
			timeout = patience
		}
		due := (w.armed.Load() || !w.polled.Load()) && w.poller.wait(timeout)
		if patience = tick; w.watching.Swap(false) && due {
			w.armed.Store(false)
			w.polled.Store(true) // the rank gets a tick to respond
			wake()
		}
	}
}

// attend notes that the rank is polling.
func (w *watcher) attend() {
	if !w.polled.Load() {
		w.polled.Store(true)
	}
	if w.watching.Load() && !w.armed.Load() {
		w.recall()
	}
}

func (w *watcher) setPending(pending bool) {
	if w.pending.Load() != pending {
		if w.pending.Store(pending); pending {
			w.recall()
		}
	}
}

// recall has the watcher think again, if it is waiting.
func (w *watcher) recall() {
	if w.watching.Load() && w.watching.Swap(false) {
		w.poller.interrupt()
	}
}

func (w *watcher) arm() {
	if w.armed.Store(true); !w.watching.Load() {
		ring(w.nudge)
	}
}

func ring(bell chan<- struct{}) {
	select {
	case bell <- struct{}{}:
	default:
	}
}

// An event says what the socket of a stream, given by its index, is ready for.
type event struct {
	stream      int
	bytes, room bool
}
