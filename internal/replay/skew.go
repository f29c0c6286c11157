package replay

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/parley-mpi/parley/internal/trace"
)

// skews returns how far each host's clock is ahead. The trace's own alignment can
// be off by more than a message takes, which would spoil the fit. But between two
// hosts, the quickest message takes about as long in either direction.
func skews(t *trace.Trace) []time.Duration {
	skews := make([]time.Duration, len(t.Hosts))
	if !slices.ContainsFunc(t.Hosts, func(h trace.Host) bool { return h.Doubt > 0 }) {
		return skews
	}
	quickest := quickestCrossings(t)
	neighbours := make([][]int, len(t.Hosts))
	for _, way := range slices.SortedFunc(maps.Keys(quickest), func(a, b crossing) int {
		return cmp.Or(cmp.Compare(quickest[a], quickest[b]), a.from-b.from, a.to-b.to)
	}) {
		if _, returns := quickest[crossing{way.to, way.from}]; returns {
			neighbours[way.from] = append(neighbours[way.from], way.to)
		}
	}
	reached := make([]bool, len(t.Hosts))
	for first := range t.Hosts {
		for queue := []int{first}; len(queue) > 0; queue = queue[1:] {
			a := queue[0]
			reached[a] = true
			for _, b := range neighbours[a] {
				if !reached[b] {
					doubt := t.Hosts[first].Doubt + t.Hosts[b].Doubt
					skews[b] = min(max(skews[a]+(quickest[crossing{a, b}]-quickest[crossing{b, a}])/2, -doubt), doubt)
					queue, reached[b] = append(queue, b), true
				}
			}
		}
	}
	return skews
}

// A crossing is the way from one host to another.
type crossing struct{ from, to int }

// quickestCrossings returns the least time from a call on one host to the end of
// a call on another that had to wait for it.
func quickestCrossings(t *trace.Trace) map[crossing]time.Duration {
	quickest := make(map[crossing]time.Duration)
	note := func(from, to int, d time.Duration) {
		if least, known := quickest[crossing{from, to}]; from != to && (!known || d < least) {
			quickest[crossing{from, to}] = d
		}
	}
	type visit struct {
		host       int
		begin, end time.Duration
	}
	firsts := make([]*visit, t.Meetings) // of each meeting in which all wait for all
	for i := range t.Ranks {
		r := &t.Ranks[i]
		for j := range r.Events {
			done := &r.Events[j]
			if done.Kind != trace.Done {
				continue
			}
			switch e := &r.Events[done.Link]; {
			case e.Mode&trace.Failed != 0 || e.Link == trace.None:
			case e.Kind == trace.Receive:
				peer := &t.Ranks[e.Peer]
				note(peer.Host, r.Host, r.Time(done)-peer.Time(&peer.Events[e.Link]))
			case e.Kind == trace.Collective && t.Comms[e.Comm].Others == nil && waitsForAll(t.Shapes[e.Tag].Operation):
				if first := firsts[e.Link]; first == nil {
					firsts[e.Link] = &visit{r.Host, r.Time(e), r.Time(done)}
				} else {
					note(first.host, r.Host, r.Time(done)-first.begin)
					note(r.Host, first.host, first.end-r.Time(e))
				}
			}
		}
	}
	return quickest
}

func waitsForAll(operation string) bool {
	return operation == "Barrier" || operation == "Allreduce" || operation == "Allgather" || operation == "Alltoall"
}
