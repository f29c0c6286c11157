package record

import (
	"sync"
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/kernel"
)

// An order has transfers recorded in the order in which the engine gets them, which is
// all that tells a trace which receive took which message.
//
// While the rank has one thread that is so anyway, and its blocking calls can take the
// engine's quickest paths. From the second thread on, each transfer is posted and
// recorded under a lock, and awaited outside it.
type order struct {
	posting atomic.Uint32 // 1 while the first thread counts on being alone
	shared  atomic.Bool
	once    sync.Once
	mu      sync.Mutex

	blocked func() bool
	yield   func()
}

// share returns once no transfer can be overtaken for want of the lock.
func (o *order) share() {
	o.once.Do(func() {
		for o.shared.Store(true); o.posting.Load() != 0 && !o.blocked(); {
			o.yield()
		}
	})
}

// Alone reports whether t is the rank's only thread. If so it may record transfers, and
// post and await them in one go. Then it calls [Thread.Posted].
func (t *Thread) Alone() bool {
	o := &t.recorder.order
	if o.shared.Load() {
		return false
	}
	if o.posting.Store(1); o.shared.Load() {
		o.posting.Store(0)
		return false
	}
	t.alone = true
	return true
}

// Posting lets t post transfers and record them, without waiting for any, until it
// calls [Thread.Posted].
func (t *Thread) Posting() {
	if !t.Alone() {
		t.recorder.order.mu.Lock()
	}
}

// Posted lets other threads post.
func (t *Thread) Posted() {
	if o := &t.recorder.order; t.alone {
		t.alone = false
		kernel.StoreRelease(&o.posting, 0)
	} else {
		o.mu.Unlock()
	}
}
