package analysis

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/trace"
)

// An arrival is a rank's start of a collective.
type arrival struct {
	at         time.Duration
	rank, call int32
	place      int32 // in the communicator
	latest     int32 // the last to come of this arrival and those at lower places, as an index of the meeting's
}

// A need is whose data a rank's part of a collective depends on.
type need uint8

const (
	everyone need = iota
	fromRoot      // the others need the root
	toRoot        // the root needs the others
	lowerRanks
	neighbours
	some // of everyone: those that have anything for it
)

func needOf(operation string) need {
	switch operation {
	case "Bcast", "Scatter", "Scatterv":
		return fromRoot
	case "Reduce", "Gather", "Gatherv":
		return toRoot
	case "Scan", "Exscan":
		return lowerRanks
	case "NeighborAllgather", "NeighborAllgatherv", "NeighborAlltoall", "NeighborAlltoallv", "NeighborAlltoallw":
		return neighbours
	case "Allgatherv", "Alltoallv", "Alltoallw", "ReduceScatter":
		return some
	}
	return everyone
}

// meetings tell when each rank came to each collective.
type meetings struct {
	*trace.Trace
	arrivals []arrival // by meeting, and then by place
	first    []int     // where each meeting's start, and then their number
	needs    []need    // by shape
	places   map[member]int32
	byTime   map[int32][]arrival // of the meetings that it was asked for
	roots    map[int32]arrival   // of the meetings on intercommunicators
}

type member struct{ comm, rank int32 }

func attends(e *trace.Event) bool { return e.Kind == trace.Collective && e.Mode&trace.Failed == 0 }

func meetingsOf(t *trace.Trace) meetings {
	m := meetings{
		Trace: t, first: make([]int, t.Meetings+1),
		places: map[member]int32{}, byTime: map[int32][]arrival{}, roots: map[int32]arrival{},
	}
	for i := range t.Shapes {
		m.needs = append(m.needs, needOf(t.Shapes[i].Operation))
	}
	for i, comm := range t.Comms {
		for place, rank := range slices.Concat(comm.Ranks, comm.Others) {
			m.places[member{int32(i), rank}] = int32(place)
		}
	}
	for rank := range t.Ranks {
		for i := range t.Ranks[rank].Events {
			if e := &t.Ranks[rank].Events[i]; attends(e) {
				m.first[e.Link+1]++
			}
		}
	}
	for i := range t.Meetings {
		m.first[i+1] += m.first[i]
	}
	m.arrivals = make([]arrival, m.first[t.Meetings])
	next := slices.Clone(m.first)
	for rank := range t.Ranks {
		r := &t.Ranks[rank]
		for i := range r.Events {
			if e := &r.Events[i]; attends(e) {
				came := arrival{at: r.Time(e), rank: int32(rank), call: e.Call, place: m.places[member{e.Comm, int32(rank)}]}
				m.arrivals[next[e.Link]] = came
				if next[e.Link]++; e.Peer == coll.RootHere && t.Comms[e.Comm].Others != nil {
					m.roots[e.Link] = came
				}
			}
		}
	}
	for meeting := range int32(t.Meetings) {
		all, latest := m.of(meeting), 0
		slices.SortFunc(all, func(x, y arrival) int { return cmp.Compare(x.place, y.place) })
		for i := range all {
			if all[i].at > all[latest].at {
				latest = i
			}
			all[i].latest = int32(latest)
		}
	}
	return m
}

func (m *meetings) of(meeting int32) []arrival {
	return m.arrivals[m.first[meeting]:m.first[meeting+1]]
}

// find returns the index of the arrival at a place, or of the next.
func find(all []arrival, place int32) (int, bool) {
	if 0 <= place && int(place) < len(all) && all[place].place == place {
		return int(place), true
	}
	return slices.BinarySearchFunc(all, place, func(x arrival, place int32) int { return cmp.Compare(x.place, place) })
}

// at returns the arrival at a place. It is zero if that rank never came.
func at(all []arrival, place int32) arrival {
	if i, ok := find(all, place); ok {
		return all[i]
	}
	return arrival{}
}

// lastOf returns the last to come of the first arrivals of a meeting.
func lastOf(first []arrival) arrival {
	if len(first) == 0 {
		return arrival{}
	}
	return first[first[len(first)-1].latest]
}

func (m *meetings) last(meeting int32) arrival { return lastOf(m.of(meeting)) }

// lastBy returns the last arrival that is no later than limit.
func (m *meetings) lastBy(meeting int32, limit time.Duration) arrival {
	if last := m.last(meeting); last.at <= limit {
		return last
	}
	sorted := m.byTime[meeting]
	if sorted == nil {
		sorted = slices.Clone(m.of(meeting))
		slices.SortStableFunc(sorted, func(x, y arrival) int { return cmp.Compare(x.at, y.at) })
		m.byTime[meeting] = sorted
	}
	if n := sort.Search(len(sorted), func(i int) bool { return sorted[i].at > limit }); n > 0 {
		return sorted[n-1]
	}
	return arrival{}
}

// lastNeeded returns the last arrival of those whose data a rank's collective needs.
func (m *meetings) lastNeeded(rank int32, e *trace.Event) (last arrival) {
	all, between := m.of(e.Link), m.Comms[e.Comm].Others != nil
	switch m.needs[e.Tag] {
	case fromRoot:
		if !between {
			return at(all, e.Peer)
		} else if e.Peer >= 0 {
			return m.roots[e.Link]
		}
	case toRoot:
		if between && e.Peer == coll.RootHere || !between && at(all, e.Peer).rank == rank {
			return lastOf(all)
		}
	case lowerRanks:
		lower, _ := find(all, m.places[member{e.Comm, rank}])
		return lastOf(all[:lower])
	case neighbours:
		for _, place := range m.Shapes[e.Tag].Sources {
			if x := at(all, int32(place)); x.at > last.at {
				last = x
			}
		}
	default:
		return lastOf(all)
	}
	return last
}

// synchronizes reports whether a collective cannot end before all that it needs
// have come, whatever the clocks say.
func (m *meetings) synchronizes(e *trace.Event) bool {
	if m.Comms[e.Comm].Others != nil || m.needs[e.Tag] == some {
		return false
	}
	return m.Shapes[e.Tag].Operation == "Barrier" || e.Bytes > 0 && m.Shapes[e.Tag].Offsets == nil
}

// Awaited returns the call for which a rank had to wait, given the Done of one of its
// collectives: that of the last rank that it depends on, if that came later.
func (a *Analysis) Awaited(rank int32, done *trace.Event) (peer, call int32, waited bool) {
	r := &a.Trace.Ranks[rank]
	e := &r.Events[done.Link]
	if !attends(e) {
		return 0, 0, false
	}
	last := a.meetings.lastNeeded(rank, e)
	return last.rank, last.call, last.at > r.Calls[done.Call].Begin
}
