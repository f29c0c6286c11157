package replay

import (
	"time"

	"github.com/parley-mpi/parley/internal/trace"
)

// An outline numbers a rank's calls from 1, between two empty ones for its start and
// its end, each on a thread of its own. A call that never returned ends where it began.
type outline struct {
	*trace.Rank
	index       trace.Index
	length      int32
	first, last trace.Call
}

func outlineOf(r *trace.Rank) outline {
	o := outline{Rank: r, index: r.Index(), length: int32(len(r.Calls) + 2), first: trace.Call{Begin: r.Start, End: r.Start, Thread: -1}}
	end, open := r.Start, false
	for i := range r.Calls {
		end, open = max(end, o.endOf(int32(i+1))), open || r.Calls[i].Open
	}
	if !open || r.Finished {
		end = max(end, r.End)
	}
	o.last = trace.Call{Begin: end, End: end, Thread: -2}
	return o
}

func (o *outline) call(i int32) *trace.Call {
	switch i {
	case 0:
		return &o.first
	case o.length - 1:
		return &o.last
	}
	return &o.Calls[i-1]
}

func (o *outline) endOf(call int32) time.Duration {
	c := o.call(call)
	if c.Open {
		return c.Begin
	}
	return c.End
}

// spun returns the seconds of a call if it is a spin, and otherwise 0.
func (o *outline) spun(call int32) float64 {
	if c := o.call(call); c.Polls > 1 {
		return (o.endOf(call) - c.Begin).Seconds()
	}
	return 0
}

func (o *outline) eventCount(call int32) int32 {
	if call == 0 || call == o.length-1 {
		return 0
	}
	return o.index.Count(call - 1)
}

// event returns where a call's i'th event is in the rank's.
func (o *outline) event(call, i int32) int32 { return o.index.Event(call-1, i) }
