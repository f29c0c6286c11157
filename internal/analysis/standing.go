package analysis

import (
	"cmp"
	"slices"
	"time"

	"github.com/parley-mpi/parley/internal/trace"
)

// A Standing is where a rank was when the job ended.
type Standing struct {
	Finished bool
	InCall   bool          // it was in the call at Site; otherwise that is the last that it left
	Site     int32         // None if it made no call
	Since    time.Duration // when it came to stand so
	Also     []int32       // the sites that its other goroutines were in

	// Pending are the transfers that a rank in a call had started and not ended:
	// those of that call, if it started any.
	Pending []*trace.Event
}

// A Stray is the messages with one envelope that were sent and not received.
type Stray struct {
	Rank, Site int32
	First      *trace.Event
	Count      int
}

func (a *Analysis) findStandings() {
	if !slices.ContainsFunc(a.Trace.Ranks, func(r trace.Rank) bool { return !r.Finished }) {
		return
	}
	for rank := range a.histories {
		h := &a.histories[rank]
		a.Standings = append(a.Standings, h.standing())
		a.Strays = append(a.Strays, h.strays(int32(rank))...)
	}
}

func (h *history) standing() Standing {
	s := Standing{Finished: h.Finished, Site: trace.None, Since: h.Start}
	if h.Finished || len(h.Calls) == 0 {
		return s
	}
	last := h.byEnd.At(int32(len(h.Calls) - 1))
	for i, call := range h.Calls {
		if call.Open {
			last, s.Also = int32(i), append(s.Also, call.Site)
		}
	}
	s.Also = slices.Compact(slices.Sorted(slices.Values(s.Also[:max(len(s.Also), 1)-1])))
	call := &h.Calls[last]
	if s.Site, s.Since = call.Site, call.End; !call.Open {
		return s
	}
	s.InCall, s.Since = true, call.Begin
	ended := make([]bool, len(h.Events))
	for _, e := range h.Events {
		if e.Kind == trace.Done && !h.Calls[e.Call].Open {
			ended[e.Link] = true
		}
	}
	var own []*trace.Event
	for i := range h.Events {
		e := &h.Events[i]
		if e.Call != last && h.Calls[e.Call].Open {
			continue // another goroutine waits for it
		}
		if e.Kind == trace.Probe && e.Call == last || e.Kind < trace.Done && !ended[i] && e.Mode&trace.Failed == 0 {
			if s.Pending = append(s.Pending, e); e.Call == last {
				own = append(own, e)
			}
		}
	}
	if own != nil {
		s.Pending = own
	}
	// What has found its partner is not what the rank waits for, unless all has.
	matched := func(e *trace.Event) bool { return e.Kind != trace.Collective && e.Link != trace.None }
	if lonely := slices.DeleteFunc(slices.Clone(s.Pending), matched); len(lonely) > 0 {
		s.Pending = lonely
	}
	// A short send may well have left.
	slices.SortStableFunc(s.Pending, func(x, y *trace.Event) int { return cmp.Compare(y.Kind, x.Kind) })
	return s
}

func (h *history) strays(rank int32) (all []Stray) {
	type envelope struct{ comm, to, tag int32 }
	known := map[envelope]int{}
	for i := range h.Events {
		e := &h.Events[i]
		if e.Kind != trace.Send || e.Link != trace.None || e.Mode&trace.Failed != 0 || h.Calls[e.Call].Open {
			continue
		}
		v := envelope{e.Comm, e.Peer, e.Tag}
		if _, ok := known[v]; !ok {
			known[v], all = len(all), append(all, Stray{Rank: rank, Site: h.Calls[e.Call].Site, First: e})
		}
		all[known[v]].Count++
	}
	return all
}

// Absent returns the ranks that never came to a collective.
func (a *Analysis) Absent(e *trace.Event) (ranks []int) {
	comm, came := &a.Trace.Comms[e.Comm], a.meetings.of(e.Link)
	for place, rank := range slices.Concat(comm.Ranks, comm.Others) {
		if _, ok := find(came, int32(place)); !ok {
			ranks = append(ranks, int(rank))
		}
	}
	slices.Sort(ranks)
	return ranks
}
