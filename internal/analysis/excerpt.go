package analysis

import (
	"cmp"
	"slices"
	"time"

	"github.com/parley-mpi/parley/internal/trace"
)

const (
	// fitEvents is about how many events the machine is fitted to. A fit replays
	// them several times, and more would barely move the curve.
	fitEvents = 100_000

	mostWindows = 32
	leastCalls  = 8 // of a rank, in a window
)

type window struct{ begin, end time.Duration }

// busiest returns the calls of the rank that has the most.
func busiest(t *trace.Trace) (calls []trace.Call) {
	for i := range t.Ranks {
		if len(t.Ranks[i].Calls) > len(calls) {
			calls = t.Ranks[i].Calls
		}
	}
	return calls
}

// sample returns t, or if that is long, an excerpt of about so many events.
func sample(t *trace.Trace, events int) *trace.Trace {
	all := 0
	for i := range t.Ranks {
		all += len(t.Ranks[i].Events)
	}
	calls := busiest(t)
	if all <= 2*events || len(calls) <= 2*leastCalls {
		return t
	}
	wanted := max(leastCalls, int(float64(len(calls))*float64(events)/float64(all)))
	n := min(mostWindows, wanted/leastCalls)
	var windows []window
	for i := range n {
		// The windows spread over the calls, and the moments catch those that are few but long.
		first, moment := len(calls)/n*i+(len(calls)-wanted)/n/2, t.Duration()/time.Duration(2*n)*time.Duration(2*i+1)
		windows = append(windows, window{calls[first].Begin, calls[first+wanted/n-1].End}, window{moment, moment})
	}
	return excerpt(t, windows)
}

// excerpt returns the calls that touch some windows, as a trace. A transfer
// whose other end is left out counts as withdrawn.
func excerpt(t *trace.Trace, windows []window) *trace.Trace {
	part := *t
	part.Ranks = slices.Clone(t.Ranks)
	slices.SortFunc(windows, func(a, b window) int { return cmp.Compare(a.begin, b.begin) })
	moved := make([]map[int32]int32, len(t.Ranks)) // where each rank's events went
	for rank := range t.Ranks {
		from, to := &t.Ranks[rank], &part.Ranks[rank]
		to.Calls, to.Events, moved[rank] = nil, nil, map[int32]int32{}
		kept := make([]int32, len(from.Calls)) // counting from 1
		ahead := windows
		for i, c := range from.Calls {
			for len(ahead) > 0 && ahead[0].end < c.Begin {
				ahead = ahead[1:]
			}
			if len(ahead) > 0 && ahead[0].begin <= c.End {
				to.Calls = append(to.Calls, c)
				kept[i] = int32(len(to.Calls))
			}
		}
		for i, e := range from.Events {
			ok := kept[e.Call] > 0
			if ok && e.Kind == trace.Done {
				e.Link, ok = moved[rank][e.Link]
			}
			if ok {
				e.Call, moved[rank][int32(i)] = kept[e.Call]-1, int32(len(to.Events))
				to.Events = append(to.Events, e)
			}
		}
	}
	for _, r := range part.Ranks {
		for i := range r.Events {
			e := &r.Events[i]
			if e.Kind != trace.Send && e.Kind != trace.Receive && e.Kind != trace.Probe || e.Link == trace.None {
				continue
			}
			var ok bool
			if e.Link, ok = moved[e.Peer][e.Link]; !ok {
				e.Link, e.Mode = trace.None, e.Mode|trace.Failed
			}
		}
	}
	return &part
}
