package analysis

import (
	"cmp"
	"slices"
	"time"

	"github.com/parley-mpi/parley/internal/trace"
)

// Parts divide time on the critical path.
type Parts struct{ Computation, Latency, Bandwidth time.Duration }

// Total returns the sum of the parts.
func (p Parts) Total() time.Duration { return p.Computation + p.Latency + p.Bandwidth }

func (p *Parts) add(q Parts) {
	*p = Parts{p.Computation + q.Computation, p.Latency + q.Latency, p.Bandwidth + q.Bandwidth}
}

// A Path is the critical path: the chain of computation and transfers, without
// any wait, that leads from the start of the job to its end.
type Path struct {
	Parts         // which add up to the duration
	Hops  int     // how often it goes from one rank to another
	Ranks []Parts // of each rank; a transfer counts where it ends
	Legs  []Leg   // the longest first
}

// A Place is a call in the program, or the computation that leads to it.
type Place struct {
	Site   int32 // or Start or End
	Before bool
}

// The sites of a rank's joining the job, and of its leaving it.
const (
	Start = -2
	End   = trace.None
)

// A Leg is the time that the path spends at one place.
type Leg struct {
	Place
	Parts
	Rank     int32         // that has the most of it
	RankTime time.Duration // how much
}

// A Step is an unbroken part of the path.
type Step struct {
	Place
	Parts
	Begin, End time.Duration
	From, Rank int32 // where it begins and ends; they differ if it is a message
}

// Steps yields the critical path from its end to its start.
func (a *Analysis) Steps(yield func(Step) bool) {
	if len(a.histories) == 0 {
		return
	}
	cursors := make([]cursor, len(a.histories))
	rank, now := a.lastRank, a.Duration
	for i := range cursors {
		cursors[i] = a.histories[i].last()
	}
	// Each turn uses up a stretch, so not even clocks that contradict each other make a loop.
	for !cursors[rank].done {
		h := &a.histories[rank]
		s := h.back(&cursors[rank])
		if s.from >= now {
			continue
		}
		step := Step{Place: Place{End, !s.inCall}, Begin: s.from, End: now, From: rank, Rank: rank}
		if s.call != trace.None {
			step.Site = h.Calls[s.call].Site
		}
		why := explanation{rest: Computing}
		if s.inCall {
			why = a.explain(rank, s)
		}
		if c, ok := a.decisive(&why, s); ok {
			step.From, step.Begin = c.rank, min(c.at, now)
		}
		step.Computation = now - step.Begin
		if why.rest == Transferring {
			step.Parts = a.costOf(rank, why.call).divide(now - step.Begin)
		}
		if !yield(step) {
			return
		}
		rank, now = step.From, step.Begin
	}
	if now > 0 {
		yield(Step{Place{Start, true}, Parts{Computation: now}, 0, now, rank, rank})
	}
}

// decisive returns the cause that held a call up, if any did.
func (a *Analysis) decisive(why *explanation, s stretch) (last cause, ok bool) {
	for _, c := range why.causes {
		last.keepLater(c)
	}
	if last.at > s.from {
		return last, true
	}
	// A rank that finds its message still on the way gains nothing by coming sooner.
	c := why.inFlight
	return c, c.at > 0 && c.at+duration(a.machine.Network.Time(why.bytesInFlight)) > s.from+(s.to-s.from)/2
}

func (a *Analysis) followPath() {
	type visit struct {
		Place
		rank int32
	}
	p := Path{Ranks: make([]Parts, len(a.Ranks))}
	visits := map[visit]*Parts{}
	for step := range a.Steps {
		v := visit{step.Place, step.Rank}
		parts := visits[v]
		if parts == nil {
			parts = new(Parts)
			visits[v] = parts
		}
		if parts.add(step.Parts); step.From != step.Rank {
			p.Hops++
		}
		a.Timeline.addStep(&step)
		a.CloseUp.addStep(&step)
	}
	legs := map[Place]Leg{}
	for v, parts := range visits {
		p.add(*parts)
		p.Ranks[v.rank].add(*parts)
		leg := legs[v.Place]
		leg.Place = v.Place
		leg.add(*parts)
		if d := parts.Total(); d > leg.RankTime || d == leg.RankTime && v.rank < leg.Rank {
			leg.Rank, leg.RankTime = v.rank, d
		}
		legs[v.Place] = leg
	}
	for _, leg := range legs {
		if leg.Total() > 0 {
			p.Legs = append(p.Legs, leg)
		}
	}
	slices.SortFunc(p.Legs, func(x, y Leg) int {
		if x.Site == y.Site && x.Total() == y.Total() && x.Before {
			return -1
		}
		return cmp.Or(cmp.Compare(y.Total(), x.Total()), cmp.Compare(x.Site, y.Site))
	})
	a.Path = p
}
