package sim

import (
	"cmp"
	"math"
	"time"
)

// A timer measures what a rank computes between its calls.
type timer struct {
	timed     bool // the rank is between calls
	since     lap
	from      float64       // the simulated time then
	owed      time.Duration // measured before the rank blocked outside Parley
	blocked   bool          // it has done so since its last call
	declaring int           // goroutines that are in Compute
	sieve
}

// Enter begins a call from the program, once the rank's computation has taken its time.
func (r *Rank) Enter(call string) {
	r.sim.mu.Lock()
	defer r.sim.mu.Unlock()
	r.enter(call)
}

// Leave ends a call, once the processor is done with its messages. It also begins the program.
func (r *Rank) Leave() {
	r.sim.mu.Lock()
	defer r.sim.mu.Unlock()
	r.leave()
}

// CatchUp ends a call that Parley has made within another, once the processor is done with its messages.
func (r *Rank) CatchUp() {
	r.sim.mu.Lock()
	defer r.sim.mu.Unlock()
	r.await(&r.free)
}

func (r *Rank) enter(call string) {
	s, gap := r.sim, r.owed
	if r.timed {
		gap += s.endLap(r.since)
	} else if r.blocked && s.slowness > 0 && len(s.holders)+len(s.laggards) == 0 {
		// No other rank accounts for the time since the simulation came to rest.
		gap += clearly(s.read() - s.rested)
	}
	r.timed, r.owed, r.blocked = false, 0, false
	if s.laggards = without(s.laggards, r); !s.dispatching {
		s.hold(r)
		s.watch()
	}
	if s.slowness == 0 || r.declaring > 0 {
		return
	}
	if work := r.sift(gap, call, &s.gaps, shortestWork(len(s.Ranks))); work > 0 {
		r.compute(r.from, work.Seconds()*s.slowness)
	}
}

func (r *Rank) leave() {
	s := r.sim
	r.await(&r.free)
	r.free = max(r.free, s.now)
	if s.slowness > 0 && r.declaring == 0 && !s.dispatching {
		since := s.beginLap()
		r.timed, r.from, r.since = true, s.now, since
	}
}

// compute waits for the end of some computation. It lets go of the lock.
func (r *Rank) compute(from, seconds float64) {
	r.takeIn()
	r.spun, r.computed = 0, max(from, r.computed, r.free)+seconds
	r.await(&r.computed)
	r.free = max(r.free, r.sim.now)
}

// Compute calls f, which takes the time of so many floating-point operations.
func (r *Rank) Compute(flops float64, f func()) {
	s := r.sim
	s.mu.Lock()
	defer s.mu.Unlock()
	r.enter("Compute")
	r.declaring++
	defer func() {
		r.enter("Compute")
		if r.declaring--; flops > 0 && !math.IsInf(flops, 1) {
			r.compute(s.now, flops/s.FlopRate()/cmp.Or(s.CPUSpeed, 1))
		}
		r.leave()
	}()
	s.unlocked(f)
}

// coreFlopRate measures this core on the inner loop of elimination, in plain Go.
func coreFlopRate() float64 {
	var x, y [1024]float64
	best := 0.0
	for range 20 {
		start, passes := time.Now(), 0
		for ; time.Since(start) < 100*time.Microsecond; passes += 8 {
			for range 8 {
				axpy(y[:], x[:], 0.5)
			}
		}
		best = max(best, float64(2*passes*len(x))/time.Since(start).Seconds())
	}
	return best
}

//go:noinline
func axpy(y, x []float64, a float64) {
	for i := range y {
		y[i] += a * x[i]
	}
}
