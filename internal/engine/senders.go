package engine

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/parley-mpi/parley/internal/kernel"
)

// senders keeps goroutines that all send in loops from taking turns at each
// message, which would move the engine from core to core, and keep two cores busy
// with the work of one. A sender that meets another stands aside for an eighth of
// the time that this has gone on, so a chance meeting costs nothing.
type senders struct {
	sends  atomic.Uint32
	_      kernel.Apart
	aside  sync.Mutex
	start  time.Time // of the meetings
	latest time.Time
}

const (
	longestAside = time.Millisecond
	lull         = 40 * time.Microsecond // without a send or a meeting, after which they are over
)

func (s *senders) standAside() {
	s.aside.Lock()
	defer s.aside.Unlock()
	now := time.Now()
	if now.Sub(s.latest) > lull {
		s.start = now
	}
	if d := min(now.Sub(s.start)/8, longestAside); d > time.Microsecond && (!s.othersSend() || !s.othersSendAfter(now, d)) {
		s.start = time.Now() // the meetings are over
	}
	s.latest = time.Now()
}

// othersSendAfter lets d pass from start, and reports whether another goroutine is still sending.
func (s *senders) othersSendAfter(start time.Time, d time.Duration) bool {
	if d > lull {
		nap(d)
	}
	for time.Since(start) < d {
		yieldCore()
	}
	return s.othersSend()
}

// othersSend watches for a moment, and reports whether another goroutine has sent.
func (s *senders) othersSend() bool {
	before := s.sends.Load()
	for start := time.Now(); s.sends.Load() == before; yieldCore() {
		if time.Since(start) > min(start.Sub(s.start)/8, lull) {
			return false
		}
	}
	return true
}

// lockToSend takes the lock for Send and Isend.
func (e *Engine) lockToSend() {
	if !e.tryLock() {
		e.standAside()
		e.lock()
	} else if e.driving && len(e.stalled) > 0 { // another sender waits for room
		e.unlock()
		e.standAside()
		e.lock()
	}
	kernel.StoreRelease(&e.sends, e.sends.Load()+1)
}
