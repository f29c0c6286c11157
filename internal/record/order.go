package record

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/kernel"
)

// An order has transfers recorded in the order in which the engine gets them, which is
// all that tells a trace which receive took which message.
//
// While the rank has one thread that is so anyway. A call that waits for nothing but the
// engine is then alone: it writes without a lock, and may take the engine's quickest
// paths, which post and wait in one go. A second thread waits until such a call has ended
// or is blocked. From then on each transfer is posted and recorded under a lock, and
// awaited outside it.
type order struct {
	alone  atomic.Uint32 // 1 during such a call
	shared atomic.Bool
	once   sync.Once
	mu     sync.Mutex

	blocked func() bool
	yield   func()
}

// share returns once every call takes the locks. One that is blocked gets the engine's
// lock before it goes on, and so sees that it must.
func (o *order) share() {
	o.once.Do(func() {
		o.shared.Store(true)
		// A call stores alone and loads shared with no fence between, which would cost a
		// tenth of its recording. Stopping the world once is a fence for every goroutine.
		runtime.ReadMemStats(new(runtime.MemStats))
		for o.alone.Load() != 0 && !o.blocked() {
			o.yield()
		}
	})
}

func (t *Thread) goAlone() {
	if o := &t.recorder.order; !o.shared.Load() {
		kernel.StoreRelease(&o.alone, 1)
		t.alone = true
	}
}

func (t *Thread) rejoin() {
	if t.alone {
		t.alone = false
		kernel.StoreRelease(&t.recorder.order.alone, 0)
	}
}

// Alone reports whether the present call may post transfers and await them in one go.
func (t *Thread) Alone() bool { return t.alone && !t.recorder.order.shared.Load() }

// Posting lets t post transfers and record them, without waiting for any, until it
// calls [Thread.Posted].
func (t *Thread) Posting() {
	if t.posting = !t.Alone(); t.posting {
		t.recorder.order.mu.Lock()
	}
}

// Posted lets other threads post.
func (t *Thread) Posted() {
	if t.posting {
		t.recorder.order.mu.Unlock()
	}
}
