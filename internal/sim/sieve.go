package sim

import (
	"slices"
	"time"

	"github.com/parley-mpi/parley/internal/race"
)

// A sieve tells a rank's computation from the noise in the gaps between its calls: the
// calls' own cost, cache misses, page faults and interrupts. A slow machine would magnify
// those a thousandfold. Noise is brief or rare, so a gap counts if it is long, or if gaps
// like it are common at its place, on this rank or in the job.
type sieve struct {
	last string // call
	own  records
}

// A place is known by the calls before and after it.
type place [2]string

type records map[place]*record

// A record has the latest gaps at a place, in a ring.
type record struct {
	gaps, unpaid [remembered]int32 // in nanoseconds, up to longestNoise
	next         int
}

const (
	longestNoise = 250 * time.Microsecond

	// Below coldStart, other ranks' gaps are no evidence: all start with cold caches.
	coldStart = 5 * time.Microsecond

	// A gap is common if so many of those remembered are at least half as long.
	remembered, common = 64, 16
)

// shortestWork returns the gap below which nothing counts. The more ranks take
// turns, the less of each is left in the caches when it resumes.
func shortestWork(ranks int) time.Duration {
	d := min(max(time.Duration(ranks)*25*time.Nanosecond, 500*time.Nanosecond), 2500*time.Nanosecond)
	if race.Enabled {
		return 10 * d
	}
	return d
}

// sift returns the computation to charge for the gap that a call ends. That may
// include earlier gaps, which have now turned out to be common.
func (s *sieve) sift(gap time.Duration, call string, job *records, shortest time.Duration) time.Duration {
	at := place{s.last, call}
	s.last = call
	if gap < shortest {
		gap = 0
	}
	n := int32(min(gap, longestNoise))
	evidence := n
	if gap < coldStart {
		evidence = 0
	}
	own, all := s.own.note(at, n), job.note(at, evidence)
	switch {
	case gap == 0:
		return 0
	case own.bearsOut(n) || all.bearsOut(n):
		return gap + own.settle(n)
	}
	usual := min(n, max(own.median(), all.median())) // the work that an interrupt may have hit
	own.unpaid[own.next] = n - usual
	return time.Duration(usual)
}

func (rs *records) note(at place, gap int32) *record {
	r := (*rs)[at]
	if r == nil {
		if r = new(record); *rs == nil {
			*rs = make(records)
		}
		(*rs)[at] = r
	}
	r.next = (r.next + 1) % remembered
	r.gaps[r.next], r.unpaid[r.next] = gap, 0
	return r
}

// bearsOut reports whether gaps like this one are common, or add up to more than noise does.
func (r *record) bearsOut(gap int32) bool {
	count, sum := 0, time.Duration(0)
	for _, other := range r.gaps {
		if 2*other >= gap {
			count, sum = count+1, sum+time.Duration(min(other, gap))
		}
	}
	return count >= common || sum >= longestNoise && (count > 2 || gap == int32(longestNoise))
}

// settle returns what is unpaid of the gaps like this one.
func (r *record) settle(gap int32) (owed time.Duration) {
	for i, other := range r.gaps {
		if 2*other >= gap && other <= 2*gap {
			owed, r.unpaid[i] = owed+time.Duration(r.unpaid[i]), 0
		}
	}
	return owed
}

func (r *record) median() int32 {
	sorted := r.gaps
	slices.Sort(sorted[:])
	return sorted[remembered/2]
}
