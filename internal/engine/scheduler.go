package engine

import (
	"runtime"
	"time"
)

// A Scheduler is how the engine's callers read the time and wait. Only the
// helper blocks elsewhere, in the transport's Sleep.
type Scheduler interface {
	Now() time.Duration

	// Spins returns how often to poll before the first Yield.
	Spins() int

	// Yield lets other ranks run, and if local is set, this rank's other
	// goroutines too.
	Yield(local bool)

	NewParker() Parker
}

// A Parker blocks one goroutine. Each Unpark, early or late, ends one Park.
type Parker interface {
	Park()
	Unpark()
}

// RealTime is the Scheduler of ranks that run on real processors.
type RealTime struct {
	Goroutines bool // the other ranks are goroutines of this process
	Crowded    bool // ranks outnumber cores, so that spinning only delays them
	Epoch      time.Time
}

// Now implements [Scheduler].
func (s RealTime) Now() time.Duration { return time.Since(s.Epoch) }

// Spins implements [Scheduler]. They last a few microseconds.
func (s RealTime) Spins() int {
	if s.Crowded {
		return 0
	}
	return 128
}

// Yield implements [Scheduler]. Gosched starts a thread for each idle P, on a
// core that a peer may need, so it is called only where it can help.
func (s RealTime) Yield(local bool) {
	if local || s.Goroutines {
		runtime.Gosched()
	}
	if !local && (!s.Goroutines || !s.Crowded) {
		yieldCore()
	}
}

// NewParker implements [Scheduler].
func (RealTime) NewParker() Parker { return make(parker, 1) }

type parker chan struct{}

func (p parker) Park()   { <-p }
func (p parker) Unpark() { p <- struct{}{} }
