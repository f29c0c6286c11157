// Package analysis says where the time of a traced job went: on what the ranks
// spent it, whom they waited for, and which chain of work decided the whole.
//
// It rests on two ideas. A rank's time is cut into stretches, each of which is
// computation or belongs to one call (history.go). And a call has causes: the
// calls of other ranks that it could not end without (cause.go). The totals are
// one pass over the stretches, and the critical path is a walk back along causes.
package analysis

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/internal/replay"
	"github.com/parley-mpi/parley/internal/trace"
)

// mostYears keeps sums of time well within a [time.Duration].
const mostYears = 90

// An Activity is a way to spend time.
type Activity uint8

// The activities. Those from LateSender on are waits.
const (
	Computing    Activity = iota // outside every call
	Local                        // in a call that involves no other rank, such as a write to a file
	Transferring                 // in a call, with every partner present
	LateSender                   // for a message that has not been sent
	LateReceiver                 // for a receive that has not been posted
	Imbalance                    // for a rank that has not reached a collective
	HeldLock                     // for another rank to release a window's lock
	Stuck                        // in a call that never returned

	Activities = iota // how many there are
)

func (a Activity) String() string {
	return [...]string{"computing", "other calls", "transferring", "late sender", "late receiver", "imbalance", "held lock", "stuck"}[a]
}

// Times are the time spent on each activity.
type Times [Activities]time.Duration

func sum(times []time.Duration) (total time.Duration) {
	for _, d := range times {
		total += d
	}
	return total
}

// Total returns the time of all activities.
func (t *Times) Total() time.Duration { return sum(t[:]) }

// Waiting returns the time of all waits.
func (t *Times) Waiting() time.Duration { return sum(t[LateSender:]) }

// Communication returns the time of transfers and waits.
func (t *Times) Communication() time.Duration { return sum(t[Transferring:]) }

func (t *Times) add(other *Times) {
	for i, d := range other {
		t[i] += d
	}
}

// An Analysis is what a trace shows. Sites are indices of the trace's.
type Analysis struct {
	Trace *trace.Trace

	// Duration ends with the last rank or, if the job did not finish, with the
	// last thing that any rank did.
	Duration time.Duration

	Times Times   // of all ranks
	Ranks []Times // of each
	Sites []Usage // of each site
	Calls []Usage // of each name of a call, the longest first
	Waits []Wait  // the longest first

	Traffic Traffic
	Path    Path

	Timeline *Timeline
	CloseUp  *Timeline // a few calls from the middle of the run; nil if Timeline shows single calls

	Standings []Standing // of each rank; nil if the job finished
	Strays    []Stray    // if the job did not finish, the messages that no receive took

	Concurrent []int // the ranks whose calls overlap
	Crowded    []trace.Crowd
	Assumed    bool // the curve that divides transfers has typical figures, where the trace shows none

	machine   *machine.Machine
	lastRank  int32 // to do anything
	histories []history
	meetings  meetings
	locks     locks
	planner   *replay.Planner
	costs     map[collectiveKey]cost
}

// A Usage is the calls that have one site or one name.
type Usage struct {
	Site  int32 // the first, for a name
	Count int64 // with each poll of a spin
	Bytes int64 // that they sent, or got from a window
	Times Times
}

// New examines a linked trace.
func New(t *trace.Trace) (*Analysis, error) {
	recording, err := replay.New(sample(t, fitEvents))
	if err != nil { // only the curve is lost, and a trace without calls gives a typical one
		if recording, err = replay.New(excerpt(t, nil)); err != nil {
			return nil, err
		}
	}
	a, err := On(t, recording.Machine)
	if err != nil {
		return nil, err
	}
	shown, far := replay.Evidence{Latency: true, Bandwidth: true}, a.Traffic.BetweenHosts
	a.Assumed = far.Messages > 0 && recording.Network != shown || far.Messages == 0 && recording.Memory != shown
	return a, nil
}

// On examines a trace, given the machine that it was recorded on.
func On(t *trace.Trace, m *machine.Machine) (*Analysis, error) {
	a := &Analysis{
		Trace: t, Ranks: make([]Times, len(t.Ranks)), Sites: make([]Usage, len(t.Sites)),
		machine: m, histories: make([]history, len(t.Ranks)), meetings: meetingsOf(t), locks: locksOf(t),
		planner: replay.NewPlanner(t, replay.Recorded(t)), costs: map[collectiveKey]cost{},
	}
	for rank := range t.Ranks {
		if at := lastProgress(&t.Ranks[rank]); at > a.Duration {
			a.Duration, a.lastRank = at, int32(rank)
		}
	}
	if years := a.Duration.Hours() / (365 * 24) * float64(len(t.Ranks)); years > mostYears {
		return nil, fmt.Errorf("its ranks ran for %.0f years in all, and the limit is %d", years, mostYears)
	}
	for rank := range t.Ranks {
		if a.histories[rank] = historyOf(&t.Ranks[rank], a.Duration); a.histories[rank].byEnd != nil {
			a.Concurrent = append(a.Concurrent, rank)
		}
	}
	a.Timeline, a.CloseUp = newTimeline(len(t.Ranks), 0, a.Duration), closeUp(t, a.Duration)
	waits := waitLedger{}
	for rank := range t.Ranks {
		a.account(int32(rank), waits)
		a.Times.add(&a.Ranks[rank])
	}
	a.Waits = waits.summary()
	if err := a.countTraffic(); err != nil {
		return nil, err
	}
	a.Calls = byName(t, a.Sites)
	a.followPath()
	a.findStandings()
	a.Crowded = t.Crowds()
	return a, nil
}

// lastProgress leaves out the time for which a rank hung before the job was ended.
func lastProgress(r *trace.Rank) time.Duration {
	if r.Finished || !slices.ContainsFunc(r.Calls, func(c trace.Call) bool { return c.Open }) {
		return r.End
	}
	var last time.Duration
	for _, c := range r.Calls {
		if last = max(last, c.Begin); !c.Open {
			last = max(last, c.End)
		}
	}
	return last
}

// A spell is time that a rank spent on one activity.
type spell struct {
	from, to time.Duration
	site     int32 // None for computation
	activity Activity
	cause    cause // of a wait
}

// spells yields all of a rank's time, in no useful order.
func (a *Analysis) spells(rank int32) iter.Seq[spell] {
	return func(yield func(spell) bool) {
		h := &a.histories[rank]
		for c := h.last(); !c.done; {
			s := h.back(&c)
			rest := spell{from: s.from, to: s.to, site: trace.None}
			if s.inCall {
				why := a.explain(rank, s)
				rest.site, rest.activity = h.Calls[s.call].Site, why.rest
				for _, cause := range why.causes {
					if until := min(cause.at, s.to); until > rest.from {
						if !yield(spell{rest.from, until, rest.site, cause.activity, cause}) {
							return
						}
						rest.from = until
					}
				}
			}
			if !yield(rest) {
				return
			}
		}
	}
}

// account adds a rank's time to the totals and the timelines.
func (a *Analysis) account(rank int32, waits waitLedger) {
	for s := range a.spells(rank) {
		if a.Ranks[rank][s.activity] += s.to - s.from; s.site != trace.None {
			a.Sites[s.site].Times[s.activity] += s.to - s.from
		}
		a.charge(waits, int(rank), s)
		a.Timeline.add(rank, s.activity, s.from, s.to)
		a.CloseUp.add(rank, s.activity, s.from, s.to)
	}
	h := &a.histories[rank]
	for i, call := range h.Calls {
		if !call.Continued {
			a.Sites[call.Site].Count += max(1, int64(call.Polls)+int64(min(1, h.eventCount(int32(i)))))
		}
	}
}

func byName(t *trace.Trace, sites []Usage) []Usage {
	names := map[string]Usage{}
	for i := range sites {
		site := &sites[i]
		site.Site = int32(i)
		total, known := names[t.Sites[i].Call]
		if !known {
			total.Site = site.Site
		}
		total.Count, total.Bytes = total.Count+site.Count, total.Bytes+site.Bytes
		total.Times.add(&site.Times)
		names[t.Sites[i].Call] = total
	}
	return Longest(slices.Collect(maps.Values(names)))
}

// Longest returns the usages that have any calls, the longest first.
func Longest(all []Usage) []Usage {
	used := slices.DeleteFunc(slices.Clone(all), func(u Usage) bool { return u.Count == 0 && u.Times.Total() == 0 })
	slices.SortFunc(used, func(x, y Usage) int {
		return cmp.Or(cmp.Compare(y.Times.Total(), x.Times.Total()), cmp.Compare(x.Site, y.Site))
	})
	return used
}
