package engine

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/parley-mpi/parley/internal/transport"
)

// A Scheduler is how the engine's callers read the time and wait. Only the
// helper blocks elsewhere, in the transport's Sleep.
type Scheduler interface {
	Now() time.Duration

	// Spins returns how often to poll before the first Yield. It is 0 while
	// the rank has no core to itself, and may change with each Yield.
	Spins() int

	// Yield lets other ranks run, and if local is set, this rank's other
	// goroutines too.
	Yield(local bool)

	// Idle is the Yield of the one goroutine that drives the engine, when it has
	// nothing to do. It calls Resume when it stops driving.
	Idle()
	Resume()

	NewParker() Parker

	// After calls f on a goroutine of its own, once d has passed.
	After(d time.Duration, f func())
}

// A Parker blocks one goroutine. Each Unpark, early or late, ends one Park.
type Parker interface {
	Park()
	Unpark()
}

// RealTime is the Scheduler of one rank that runs on real processors.
type RealTime struct {
	goroutines, crowded bool
	epoch               time.Time
	crowd
	taker
	yields  int
	settled time.Duration // when the rank last went to its core
	sharing atomic.Bool   // another thread wanted this core at the last yield
}

// NewRealTime returns a Scheduler, given whether the other ranks are goroutines
// of this process, and whether the job has more ranks than cores.
func NewRealTime(goroutines, crowded bool) *RealTime {
	return &RealTime{goroutines: goroutines, crowded: crowded, epoch: time.Now()}
}

// Join makes the rank one of a crowd. Goroutine ranks take turns by t, which is
// nil for a process.
func (s *RealTime) Join(c *transport.Crowd, t *Turns) {
	s.Crowd, s.taker = c, taker{turns: t, bell: make(parker, 1), idle: &c.Idle[c.Self]}
}

// Idle implements [Scheduler].
func (s *RealTime) Idle() {
	if s.Crowd == nil {
		s.Yield(false)
		return
	}
	if s.retire() {
		return
	}
	for range 4 { // polling costs more than the flag, with the caches cold
		if s.linger(s.Now); s.called() {
			break
		}
		if s.turns != nil {
			s.pass()
			break
		}
		s.settle()
		if yieldCore(); s.called() {
			break
		}
	}
	s.retire()
}

// settle now and then returns a process that waits often to its crowd's core.
// Linux does not even out threads that keep yielding, and the fullest core sets
// the pace. While most of the crowd computes or sleeps, the system knows better.
func (s *RealTime) settle() {
	if s.yields++; s.yields%32 == 0 && s.mostlyWaiting() {
		if now := s.Now(); now-s.settled > 2*time.Millisecond {
			s.settled = now
			moveTo(s.Core, s.Cores)
		}
	}
}

// Resume implements [Scheduler].
func (s *RealTime) Resume() {
	if s.Crowd != nil {
		s.resume()
		s.leave()
	}
}

// Now implements [Scheduler].
func (s *RealTime) Now() time.Duration { return time.Since(s.epoch) }

// Spins implements [Scheduler]. They last a few microseconds, and are left out
// on a shared core, where they may be just what keeps the peer from answering.
func (s *RealTime) Spins() int {
	if s.crowded || s.sharing.Load() {
		return 0
	}
	return 96
}

// Yield implements [Scheduler]. Gosched starts a thread for each idle P, on a
// core that a peer may need, so it is called only where it can help.
func (s *RealTime) Yield(local bool) {
	const contextSwitches = 1500 * time.Nanosecond // several times a yield that finds nobody
	if local || s.goroutines {
		runtime.Gosched()
	}
	switch {
	case local, s.crowded && s.goroutines:
	case s.crowded:
		yieldCore()
	default:
		before := s.Now()
		yieldCore()
		s.sharing.Store(s.Now()-before > contextSwitches)
	}
}

// After implements [Scheduler].
func (*RealTime) After(d time.Duration, f func()) { time.AfterFunc(d, f) }

// NewParker implements [Scheduler].
func (*RealTime) NewParker() Parker { return make(parker, 1) }

type parker chan struct{}

func (p parker) Park()   { <-p }
func (p parker) Unpark() { p <- struct{}{} }
