package sim

import (
	"cmp"
	"math"
	"time"

	"github.com/parley-mpi/parley/internal/cputime"
)

// A timer measures what a rank computes between its calls.
type timer struct {
	timed     bool          // the rank is between calls
	since     time.Duration // on the stopwatch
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

// Leave ends a call, once the processor is done with its messages.
func (r *Rank) Leave() {
	r.sim.mu.Lock()
	defer r.sim.mu.Unlock()
	r.leave()
}

func (r *Rank) enter(call string) {
	s, gap := r.sim, r.owed
	if r.timed {
		gap += s.read() - r.since
	} else if r.blocked && s.slowness > 0 && len(s.holders)+len(s.laggards) == 0 {
		// No other rank accounts for the time since the simulation came to rest.
		gap += clearly(s.read() - s.rested)
	}
	r.timed, r.owed, r.blocked = false, 0, false
	if s.laggards = without(s.laggards, r); !s.dispatching {
		s.hold(r)
		s.watch()
	}
	if r.counts(gap, call) {
		r.compute(r.from, gap.Seconds()*s.slowness)
	}
}

func (r *Rank) leave() {
	s := r.sim
	r.await(&r.free)
	r.free = max(r.free, s.now)
	if s.slowness > 0 && r.declaring == 0 && !s.dispatching {
		r.timed, r.from, r.since = true, s.now, s.read()
	}
}

// compute waits for the end of some computation. It lets go of the lock.
func (r *Rank) compute(from, seconds float64) {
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
		r.declaring--
		if r.enter("Compute"); flops > 0 && !math.IsInf(flops, 1) {
			r.compute(s.now, flops/s.FlopRate()/cmp.Or(s.CPUSpeed, 1))
		}
		r.leave()
	}()
	s.unlocked(f)
}

// A stopwatch runs only while the process has a core.
type stopwatch struct {
	epoch         time.Time
	total         time.Duration
	last, checked time.Duration // since the epoch: the latest reading, and that of used
	used          time.Duration // the process's processor time
}

func newStopwatch() stopwatch {
	used, _ := cputime.Used()
	return stopwatch{epoch: time.Now(), used: used}
}

// read returns the time that a rank has had, if it has been running all along. The
// ranks that run at the same moment count as having equal shares.
func (s *Simulation) read() time.Duration {
	const unchecked = 50 * time.Microsecond // since processor time takes a system call
	w := &s.stopwatch
	now := time.Since(w.epoch)
	step := now - w.last
	if span := now - w.checked; span > unchecked {
		used, known := cputime.Used()
		if !known {
			used = w.used + span
		}
		lost := span - (used-w.used)/time.Duration(max(len(s.holders)+len(s.laggards), 1))
		step -= min(max(lost, 0), step)
		now = time.Since(w.epoch)
		w.used, w.checked = used, now
	}
	w.last = now
	w.total += step
	return w.total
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
