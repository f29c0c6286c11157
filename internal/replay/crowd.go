package replay

import (
	"cmp"
	"math"
	"slices"

	"github.com/parley-mpi/parley/internal/trace"
)

// A rank that loses its core between two calls seems to compute. The trace does not
// say when that happened, but no more ranks can have computed at once than there
// were cores. So wherever more seem to, the cores are divided among them.

// uninterrupted is the longest computation that cannot have lost its core and got it back.
const uninterrupted = 20e-6

// A stint is a computation that may have shared its core.
type stint struct {
	*call      // that it leads to
	begin, end float64
	work       float64 // the time for which it had a core
}

// findQueueing sets how long each computation of a crowd waited for a core.
func (p *program) findQueueing(t *trace.Trace, crowd trace.Crowd) {
	var stints []stint
	for _, rank := range crowd.Ranks {
		calls := p.callsOf(rank)
		for i := range calls {
			if c := &calls[i]; c.gap > uninterrupted {
				stints = append(stints, stint{call: c, begin: c.begin - c.gap, end: c.begin})
			}
		}
	}
	slices.SortFunc(stints, func(a, b stint) int { return cmp.Compare(a.begin, b.begin) })
	work := divide(stints, float64(crowd.Cores))
	if used := t.Used(crowd.Ranks).Seconds(); used > 0 && used < work {
		// The ranks were asleep for much of that, and needed no core.
		divide(stints, float64(crowd.Cores)*work/used)
	}
	for _, s := range stints {
		s.queued = float32(max(s.gap-s.work, 0))
	}
}

// divide shares the cores among stints that are in order of their beginnings, and
// returns the sum of their work.
func divide(stints []stint, cores float64) (work float64) {
	var (
		active  []*stint // the longest first
		weights []float64
		now     float64
	)
	for next := 0; next < len(stints) || len(active) > 0; {
		for ; next < len(stints) && stints[next].begin <= now; next++ {
			s := &stints[next]
			i, _ := slices.BinarySearchFunc(active, s, func(a, b *stint) int { return cmp.Compare(b.gap, a.gap) })
			s.work, active = 0, slices.Insert(active, i, s)
		}
		until, sum := math.Inf(1), 0.0
		if next < len(stints) {
			until = stints[next].begin
		}
		weights = weights[:0]
		for _, s := range active {
			until, sum = min(until, s.end), sum+s.weight()
			weights = append(weights, sum)
		}
		spare := cores
		for i, s := range slices.Backward(active) {
			share := min(spare*s.weight()/weights[i], 1)
			spare, s.work, work = spare-share, s.work+share*(until-now), work+share*(until-now)
		}
		now = until
		active = slices.DeleteFunc(active, func(s *stint) bool { return s.end <= now })
	}
	return work
}

// weight favours the shorter of two stints, since the longer is likelier to be the one that was interrupted.
func (s *stint) weight() float64 { return 1 / (s.gap * s.gap) }

// Running returns the ranks' processor time as a share of their computation, leaving out
// their waits for each other's cores. Under 1, they slept or lost their cores to other
// work. It is 0 if the trace does not say.
func (r *Recording) Running() float64 {
	ranks, computation := make([]int, len(r.trace.Ranks)), 0.0
	for rank := range ranks {
		ranks[rank] = rank
	}
	for i := range r.calls {
		computation += r.calls[i].gap - float64(r.calls[i].queued)
	}
	if computation == 0 {
		return 0
	}
	return r.trace.Used(ranks).Seconds() / computation
}
