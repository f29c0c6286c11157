package analysis

import (
	"math/bits"
	"time"

	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/internal/trace"
)

// patience is how much longer than its messages need a call must last, before
// a partner is blamed that it does not strictly depend on.
const patience = 50 * time.Microsecond

// A cause is the beginning of a call that another could not end without.
type cause struct {
	at         time.Duration // 0 if there is none
	rank, call int32
	activity   Activity // of the rank that waits for it
}

func (c *cause) keepLater(other cause) {
	if other.at > c.at {
		*c = other
	}
}

// An explanation says why a call ended when it did.
type explanation struct {
	// The latest cause of each kind. A call that waits for several is charged to
	// the first until that begins, then to the second, and so on.
	causes [4]cause
	rest   Activity // what it does after them
	call   int32    // whose transfers those are

	// The latest start of a transfer that crosses the network, which goes on
	// whether or not the rank is in a call, and the bytes of all such.
	inFlight      cause
	bytesInFlight int64
}

const (
	bySender = iota
	byMeeting
	byReceiver
	byHolder
)

func (a *Analysis) beginning(rank, call int32, activity Activity) cause {
	return cause{a.Trace.Ranks[rank].Calls[call].Begin, rank, call, activity}
}

// explain finds the causes of the call that a stretch belongs to.
func (a *Analysis) explain(rank int32, s stretch) (why explanation) {
	h := &a.histories[rank]
	if h.Calls[s.call].Open {
		return explanation{rest: Stuck}
	}
	if h.eventCount(s.call) == 0 {
		// A spin that was interrupted is part of the call that it leads to.
		if next := h.afterSpin(s.call); next != trace.None {
			return a.explain(rank, stretch{s.from, h.endOf(next), next, true})
		}
		return explanation{rest: Local}
	}
	why.rest, why.call = Transferring, s.call
	for i := range h.eventCount(s.call) {
		e := h.event(s.call, i)
		if e.Kind == trace.Get && a.locks.takes[h.Calls[s.call].Site] {
			why.causes[byHolder].keepLater(a.lastHolder(rank, e, s))
		}
		if e.Kind == trace.Done {
			e = &h.Events[e.Link]
		} else if e.Kind != trace.Probe {
			continue
		}
		switch {
		case e.Mode&trace.Failed != 0 || e.Link == trace.None:
		case e.Kind == trace.Collective:
			why.causes[byMeeting].keepLater(a.lastToMeet(rank, e, s))
		default:
			a.explainMessage(&why, rank, e, s)
		}
	}
	return why
}

// afterSpin returns the call that found what a spin did not, if only a few polls lie between.
func (h *history) afterSpin(call int32) int32 {
	const mostSpins = 64
	if h.Calls[call].Polls < 2 {
		return trace.None
	}
	for next := call + 1; next < min(call+mostSpins, int32(len(h.Calls))); next++ {
		if h.eventCount(next) > 0 {
			if kind := h.event(next, h.eventCount(next)-1).Kind; kind == trace.Done || kind == trace.Probe {
				return next
			}
			break
		}
		if h.Calls[next].Polls == 0 {
			break
		}
	}
	return trace.None
}

// explainMessage adds what the end of a send, a receive or a probe depends on.
func (a *Analysis) explainMessage(why *explanation, rank int32, e *trace.Event, s stretch) {
	other := &a.Trace.Ranks[e.Peer].Events[e.Link]
	link := a.link(rank, e.Peer)
	send, partner := other, a.beginning(e.Peer, other.Call, LateSender)
	if e.Kind == trace.Send {
		send, partner.activity = e, LateReceiver
	}
	handshake := send.Mode&trace.Synchronous != 0 || send.Bytes > link.Eager
	switch {
	case e.Kind != trace.Send:
		why.causes[bySender].keepLater(partner)
	case e.Mode&trace.Buffered != 0:
		return
	case e.Mode&trace.Synchronous != 0:
		why.causes[byReceiver].keepLater(partner)
	case partner.at > s.to+a.doubt(rank, e.Peer):
		return // it ended before its receive was posted
	case handshake || partner.at > max(s.from, why.causes[bySender].at)+allowance(link, e.Bytes, 1):
		why.causes[byReceiver].keepLater(partner) // a short one, too, waits when it has no credit
	default:
		return
	}
	if link == &a.machine.Network && e.Kind != trace.Probe {
		if handshake {
			partner.keepLater(a.beginning(rank, e.Call, Transferring))
		}
		why.inFlight.keepLater(partner)
		why.bytesInFlight += e.Bytes
	}
}

// lastToMeet returns the rank for which a collective waited longest.
//
// It depends for certain on those whose data it needs. It may also depend on any
// other, which forwards data in a tree or receives a long message.
func (a *Analysis) lastToMeet(rank int32, e *trace.Event, s stretch) cause {
	needed := a.meetings.lastNeeded(rank, e)
	slack := a.doubt(rank, a.meetings.last(e.Link).rank)
	if needed.at > s.to+slack && !a.meetings.synchronizes(e) {
		needed = a.meetings.lastBy(e.Link, s.to+slack) // there was no data to wait for
	}
	link, ready := &a.machine.Memory, max(s.from, needed.at)
	if len(a.Trace.Hosts) > 1 {
		link = &a.machine.Network
	}
	if e.Bytes <= link.Eager {
		ready += allowance(link, e.Bytes, bits.Len(uint(len(a.meetings.of(e.Link)))))
	}
	if s.to > ready && a.meetings.last(e.Link).at > ready {
		if other := a.meetings.lastBy(e.Link, s.to+slack); other.at > ready {
			needed = other
		}
	}
	if needed.rank == rank {
		return cause{}
	}
	return cause{needed.at, needed.rank, needed.call, Imbalance}
}

// allowance is the most that some rounds of messages take if nobody is late.
func allowance(link *machine.Link, bytes int64, rounds int) time.Duration {
	return patience + duration(2*float64(rounds)*link.Time(bytes))
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

func (a *Analysis) link(from, to int32) *machine.Link {
	if a.Trace.Ranks[from].Host == a.Trace.Ranks[to].Host {
		return &a.machine.Memory
	}
	return &a.machine.Network
}

// doubt returns how far two ranks' clocks may be apart.
func (a *Analysis) doubt(rank, other int32) time.Duration {
	x, y := a.Trace.Ranks[rank].Host, a.Trace.Ranks[other].Host
	if x == y {
		return 0
	}
	return a.Trace.Hosts[x].Doubt + a.Trace.Hosts[y].Doubt
}
