package engine

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/parley-mpi/parley/internal/kernel"
)

// A mutex is a lock whose holder can see that it is wanted, and so may keep it
// while polling. Unlocking is a plain store, where sync.Mutex needs a fence;
// for a short message that is a tenth of the time. The price is that unlocking
// wakes nobody: one contender polls, and the others queue behind it.
type mutex struct {
	held       atomic.Uint32
	contenders atomic.Int32
	queue      sync.Mutex
}

func (m *mutex) tryLock() bool   { return m.held.CompareAndSwap(0, 1) }
func (m *mutex) unlock()         { kernel.StoreRelease(&m.held, 0) }
func (m *mutex) contended() bool { return m.contenders.Load() > 0 }

func (m *mutex) lock() {
	if !m.held.CompareAndSwap(0, 1) {
		m.contend()
	}
}

func (m *mutex) contend() {
	m.contenders.Add(1)
	m.queue.Lock()
	for tries := 1; m.held.Load() != 0 || !m.tryLock(); tries++ {
		switch {
		case tries%32 != 0:
			kernel.Pause()
		case tries < 32*8:
			runtime.Gosched() // the holder may need our P
		default:
			time.Sleep(time.Microsecond) // or our core, or be waiting for the collector
		}
	}
	m.queue.Unlock()
	m.contenders.Add(-1)
}
