package analysis

import (
	"time"

	"github.com/parley-mpi/parley/internal/trace"
)

// A history is a rank's record, indexed for the questions that are put to it.
type history struct {
	*trace.Rank
	end time.Duration // of the rank, or of the analysis if that is earlier

	byEnd trace.Order // of the calls; nil unless some overlap
	index trace.Index
}

func historyOf(r *trace.Rank, horizon time.Duration) history {
	h := history{Rank: r, end: min(r.End, horizon), index: r.Index()}
	overlap := false
	for i := range r.Calls {
		if r.Calls[i].Open {
			h.end = horizon
		}
		overlap = overlap || i > 0 && (r.Calls[i-1].Open || r.Calls[i-1].End > r.Calls[i].Begin)
	}
	if overlap {
		h.byEnd = trace.OrderBy(len(r.Calls), h.endOf)
	}
	return h
}

func (h *history) endOf(call int32) time.Duration {
	if h.Calls[call].Open {
		return h.end
	}
	return h.Calls[call].End
}

func (h *history) eventCount(call int32) int32 { return h.index.Count(call) }

// event returns a call's i'th event.
func (h *history) event(call, i int32) *trace.Event {
	return &h.Events[h.index.Event(call, i)]
}

// A stretch is the time between two moments at which a rank began or ended a
// call. It belongs to what ends it: it is that call's if one returns, and
// computation if one begins, since some goroutine must have been running. So a
// goroutine that listens for the whole run does not hide the work of the others.
type stretch struct {
	from, to time.Duration
	call     int32 // that returns or begins; None at the rank's end
	inCall   bool
}

// A cursor is a moment in a history, with how many calls had begun and ended by then.
type cursor struct {
	begun, ended int32
	atEnd, done  bool
}

func (h *history) last() cursor {
	return cursor{begun: int32(len(h.Calls)), ended: int32(len(h.Calls)), atEnd: true}
}

// latest returns the end of the stretch before c.
func (h *history) latest(c *cursor) stretch {
	switch {
	case c.atEnd:
		return stretch{to: h.end, call: trace.None}
	case c.begun == 0:
		return stretch{to: min(h.Start, h.end), call: trace.None}
	}
	begun := stretch{to: h.Calls[c.begun-1].Begin, call: c.begun - 1}
	if c.ended > 0 {
		call := h.byEnd.At(c.ended - 1)
		if end := h.endOf(call); end > begun.to || end == begun.to && call >= begun.call {
			return stretch{to: end, call: call, inCall: true}
		}
	}
	return begun
}

// back moves c over the stretch before it, and returns that.
func (h *history) back(c *cursor) stretch {
	s := h.latest(c)
	switch {
	case c.atEnd:
		c.atEnd = false
	case s.inCall:
		c.ended--
	default:
		c.begun--
	}
	s.from, c.done = min(h.latest(c).to, s.to), c.begun == 0
	return s
}
