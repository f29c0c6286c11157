package sim

import (
	"runtime"
	"time"

	"github.com/parley-mpi/parley/internal/cputime"
)

// A stopwatch runs only while the process has a core.
type stopwatch struct {
	epoch         time.Time
	total         time.Duration
	last, checked time.Duration // since the epoch: the latest reading, and that of used
	used          time.Duration // the process's processor time

	thread           cputime.Thread
	sampled, yielded time.Duration // since the epoch: when thread was read, and when a rank last yielded
}

// unchecked is how old a reading of processor time may be, since each takes system calls.
const unchecked = 50 * time.Microsecond

func newStopwatch() stopwatch {
	used, _ := cputime.Used()
	return stopwatch{epoch: time.Now(), used: used}
}

// read returns the time that a rank has had, if it has been running all along. The
// ranks that run at the same moment count as having equal shares.
func (s *Simulation) read() time.Duration {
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

// A lap is the start of a rank's time between two calls.
type lap struct {
	total, wall time.Duration // on the stopwatch, and since its epoch
	thread      cputime.Thread
	first       bool // of the job, during which the runtime starts its threads
}

// beginLap lets go of the lock.
func (s *Simulation) beginLap() lap {
	// Ranks hand each other one time slice of Go's scheduler. If that ran out in
	// a lap, the collector could take over the thread.
	const slice = 2 * time.Millisecond
	w := &s.stopwatch
	first := w.sampled == 0
	if w.last-w.yielded > slice {
		s.unlocked(runtime.Gosched)
		w.yielded = time.Since(w.epoch)
	}
	if now := time.Since(w.epoch); first || now-w.sampled > unchecked {
		w.thread, w.sampled = cputime.ReadThread(), now
	}
	total := s.read()
	return lap{total, w.last, w.thread, first}
}

// endLap returns the time of a lap. If the system has taken the rank's core, the stopwatch
// has run on for the process's other threads, and that of the rank knows better.
func (s *Simulation) endLap(start lap) time.Duration {
	gap := s.read() - start.total
	if gap < unchecked {
		return gap
	}
	ran, known := cputime.ReadThread().Since(start.thread)
	switch lost := s.stopwatch.last - start.wall - gap; {
	case known:
		return min(gap, ran)
	case start.first, gap < lost/8:
		return clearly(gap)
	}
	return gap
}
