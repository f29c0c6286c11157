package mpi

import (
	"sync"

	"github.com/parley-mpi/parley/internal/race"
)

// loans let the race detector see the origin's buffers in use until their
// accesses are complete, although most are done when their calls return.
type loans struct {
	mu      sync.Mutex
	touches map[int][]<-chan struct{} // by target, oldest first
}

// maxLoans is how many of the last accesses to each target the detector sees.
const maxLoans = 256

// lend touches the buffers of an access that has started.
func (w *Win) lend(x *access) error {
	sent, fetched := x.origin.data(), x.result.data()
	if x.fetch {
		// The touch must race with the user's accesses, and not with Parley's own.
		if err := w.parts[x.target].Flush(true); err != nil {
			return err
		}
		fetched = fetched.Slice(0, x.bytes)
	}
	x.touched = race.Touch(func() {
		packed(sent)
		rewrite(fetched)
	})
	l := &w.loans
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.touches == nil {
		l.touches = make(map[int][]<-chan struct{})
	}
	touches := l.touches[x.target]
	if len(touches) == maxLoans {
		<-touches[0]
		touches = touches[1:]
	}
	l.touches[x.target] = append(touches, x.touched)
	return nil
}

// reclaim gives back the buffers of the accesses to a target, or to AnySource.
// It must precede whatever lets other ranks know that they are complete.
func (l *loans) reclaim(target int) {
	if race.Enabled {
		l.await(target)
	}
}

func (l *loans) await(target int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for rank, touches := range l.touches {
		if rank == target || target == AnySource {
			for _, touched := range touches {
				<-touched
			}
			delete(l.touches, rank)
		}
	}
}
