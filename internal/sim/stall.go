package sim

import (
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/parley-mpi/parley/internal/deadlock"
)

// A rank that has the turn may block on a channel, sleep, or spin on memory that
// another rank is to write. A watcher then takes the turn away: at once if no
// goroutine of the process is running, and otherwise when its patience ends. The
// rank gets it back with its next call, at whatever time the clock has reached.
//
// If computation is measured, a rank that keeps running is a laggard. The clock
// does not pass the time that it has used so far, so a long computation loses nothing.
type stalls struct {
	watching bool
	moves    atomic.Uint64 // of the turn
	patience time.Duration
	laggards []*Rank
	rested   time.Duration // on the stopwatch, when the watcher last left nothing to do
	worked   time.Duration // likewise, when it last saw a goroutine run
	loose    atomic.Bool   // the program has been seen to block outside Parley
}

const (
	glance       = time.Millisecond
	lastPatience = 50 * time.Millisecond
)

// firstPatience is long if to lose it is to lose determinism.
func (c *Config) firstPatience() time.Duration {
	if c.Declared {
		return 10 * time.Second
	}
	return lastPatience
}

// horizon returns the time that the clock may not pass.
func (s *Simulation) horizon() float64 {
	limit := math.Inf(1)
	for _, r := range s.laggards {
		limit = min(limit, r.from+(s.stopwatch.total-r.since.total).Seconds()*s.slowness)
	}
	return limit
}

// watch starts the watcher, which ends when nothing is pending.
func (s *Simulation) watch() {
	if !s.watching {
		s.watching = true
		go s.watcher()
	}
}

func (s *Simulation) watcher() {
	s.mu.Lock()
	defer s.mu.Unlock()
	since, doubts := time.Now(), 0
	for glances := 0; s.pending() || s.dispatching; glances++ {
		if len(s.holders) == 0 {
			s.read()
			s.dispatch()
		}
		moves, alone, asleep := s.moves.Load(), false, false
		s.unlocked(func() {
			// While the turn moves, the lock is left alone: a rank's wait for it would be measured.
			for s.pause(glances); moves != s.moves.Load(); s.pause(glances) {
				moves, since, doubts = s.moves.Load(), time.Now(), 0
				glances++
			}
		})
		if s.dispatching {
			since = time.Now()
			continue
		}
		before := s.read()
		s.unlocked(func() {
			alone = deadlock.Alone()
			if asleep = alone; alone && !s.loose.Load() {
				// It may be in a system call. Dumps are dear, so they grow rarer.
				doubts++
				asleep = doubts&(doubts-1) == 0 && deadlock.AllAsleep()
			}
		})
		if after := s.read(); !alone {
			s.worked = after
		} else if moves == s.moves.Load() { // that time was the watcher's own
			s.stopwatch.total = before
		}
		switch {
		case moves != s.moves.Load() || s.dispatching:
		case asleep:
			s.loose.Store(true)
			s.passOverSleepers()
			glances = 0
		case time.Since(since) > s.patience && !slices.ContainsFunc(s.holders, func(r *Rank) bool { return r.declaring > 0 }):
			if alone { // beside a system call that does not return, no dump will ever agree
				s.loose.Store(true)
			}
			s.passOverRunners()
			since, s.patience = time.Now(), max(s.patience/2, lastPatience)
		}
	}
	s.watching, s.rested = false, s.read()
}

// pause is short while a program that has stalled may soon do so again.
func (s *Simulation) pause(glances int) {
	const eagerGlances = 100
	if s.loose.Load() && glances < eagerGlances {
		runtime.Gosched()
	} else {
		time.Sleep(glance)
	}
}

func (s *Simulation) passOverSleepers() {
	for _, r := range slices.Concat(s.holders, s.laggards) {
		if r.timed {
			r.timed, r.blocked, r.owed = false, true, clearly(s.worked-r.since.total)
		}
	}
	s.holders, s.laggards = nil, nil
	s.dispatch()
	s.rested = s.read()
}

// clearly returns a time beside a stall or a pause, or 0 if it may be just the watcher's and the runtime's.
func clearly(d time.Duration) time.Duration {
	if d < 2*glance {
		return 0
	}
	return d
}

func (s *Simulation) passOverRunners() {
	for _, r := range s.holders {
		if r.timed {
			s.laggards = append(s.laggards, r)
		}
	}
	s.holders = nil
}
