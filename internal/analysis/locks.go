package analysis

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/parley-mpi/parley/internal/trace"
)

// A lock is that on one rank's part of a window. A trace shows it taken as a Get,
// and released as a Put, in calls that are known by their names.
type lock struct{ comm, target int32 }

// locks tell when each lock was released.
type locks struct {
	takes    []bool           // by site
	releases map[lock][]cause // in order of time
}

func locksOf(t *trace.Trace) locks {
	l := locks{takes: make([]bool, len(t.Sites)), releases: map[lock][]cause{}}
	releases := make([]bool, len(t.Sites))
	for i, site := range t.Sites {
		name := strings.TrimPrefix(strings.ToLower(site.Call), "mpi_win_")
		l.takes[i], releases[i] = strings.HasPrefix(name, "lock"), strings.HasPrefix(name, "unlock")
	}
	if !slices.Contains(releases, true) {
		return l
	}
	for rank := range t.Ranks {
		r := &t.Ranks[rank]
		for _, e := range r.Events {
			if call := &r.Calls[e.Call]; e.Kind == trace.Put && releases[call.Site] {
				key := lock{e.Comm, e.Peer}
				l.releases[key] = append(l.releases[key], cause{call.Begin, int32(rank), e.Call, HeldLock})
			}
		}
	}
	for _, all := range l.releases {
		slices.SortStableFunc(all, func(x, y cause) int { return cmp.Compare(x.at, y.at) })
	}
	return l
}

// lastHolder returns the release that let a rank take a lock, if it had to wait.
func (a *Analysis) lastHolder(rank int32, e *trace.Event, s stretch) cause {
	all, limit := a.locks.releases[lock{e.Comm, e.Peer}], s.to+a.doubt(rank, e.Peer)
	n := sort.Search(len(all), func(i int) bool { return all[i].at > limit })
	for n > 0 && all[n-1].rank == rank && all[n-1].at >= s.to { // its own, within the clocks' doubt
		n--
	}
	if n == 0 || all[n-1].rank == rank || all[n-1].at <= s.from+2*duration(a.link(rank, e.Peer).Latency()) {
		return cause{}
	}
	return all[n-1]
}
