package rma

import (
	"reflect"
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/race"
	"github.com/parley-mpi/parley/internal/transport"
)

// apart separates words that are written at different times: processors fetch
// cache lines in pairs.
const apart = 128

// A control is the state of a target that its origins share. In memory, the
// queue of its lock follows, with a place for each rank.
type control struct {
	atomics mutex // held for each piece of an atomic access
	_       [apart - 4]byte

	serving atomic.Bool

	guard   mutex // of the rest, and the queue
	holders int32 // of the lock: a count of sharers, or exclusively
	waiting int32 // the length of the queue
	table   transport.Address
	extents int // in table, which lists the attached memory
}

func sizeOf[T any]() int { return int(reflect.TypeFor[T]().Size()) }

func controlSize(ranks int) int { return sizeOf[control]() + ranks*sizeOf[waiter]() }

func (t *Target) setControl(block []byte) {
	t.control, t.queue = &layout.As[control](block)[0], layout.As[waiter](block[sizeOf[control]():])
}

// A mutex excludes ranks from each other. Its holder never waits for a peer, so
// contenders poll.
type mutex struct{ held atomic.Uint32 }

// lock fails only if the job has ended.
func (w *Window) lock(m *mutex) (err error) {
	if !m.held.CompareAndSwap(0, 1) {
		err = poll(w.Engine, func() bool { return m.held.Load() == 0 && m.held.CompareAndSwap(0, 1) })
	}
	w.ordered()
	return err
}

func (w *Window) unlock(m *mutex) {
	w.ordered()
	kernel.StoreRelease(&m.held, 0)
}

// ordered tells the race detector of a point at which other processes may order
// the goroutines of this one, since it does not see shared memory.
func (w *Window) ordered() {
	if race.Enabled && w.Arena != nil {
		w.syncs.Add(1)
	}
}

// poll waits for something that a running peer is about to do.
func poll(e *engine.Engine, done func() bool) error {
	const spins = 64
	for tries := 0; !done(); tries++ {
		if tries < spins {
			kernel.Pause()
		} else if err := e.Relax(); err != nil {
			return err
		}
	}
	return nil
}
