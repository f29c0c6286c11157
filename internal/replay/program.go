package replay

import (
	"time"

	"github.com/parley-mpi/parley/internal/trace"
)

// A program is a trace in the form that is run: strands of operations, which
// start transfers and wait for them. It does not depend on the machine.
type program struct {
	ops     []op
	strands []strand
	roots   []int32 // the strand that each rank starts with

	span     time.Duration // to the end of the last rank
	calls    []call
	firsts   []int32 // by rank: its first in calls; and then their number
	messages []message
	seats    []seat
	meetings [][]attendee // empty for one that some rank never came to
}

func (p *program) callsOf(rank int) []call { return p.calls[p.firsts[rank]:p.firsts[rank+1]] }

// A strand is a range of ops that are done one after the other. A rank has
// several if its calls overlap, and one for each batch of one-sided accesses.
type strand struct{ first, end int32 }

// An op's id is that of a message, unless its kind says otherwise.
type op struct {
	id   int32
	kind opKind
}

type opKind uint8

const (
	opBegin      opKind = iota // a call, after the computation that leads to it
	opAnchor                   // a call, once more, after it has joined another goroutine
	opEnd                      // a call
	opFork                     // start a strand
	opCollective               // start a seat's part in its meeting
	opLaunch                   // the seat has started its first round
	opLaunched                 // wait for that, since the call that starts a collective does that much
	opFinish                   // the message stands for the end of this strand
	opJoin                     // wait for such an end
	opWork                     // copy or combine so many bytes

	opSend
	opPost
	opProbe    // wait for the envelope
	opSent     // wait until the sender may go on
	opArrived  // wait for the bytes, and leave them to the opReceived that follows
	opReceived // wait for the bytes, and take in all that have come
	opAccess   // carry the message, which nobody needs to receive

	// A long message has a thread of its own, for these.
	opOffer
	opMatch
	opLoad
	opCarry
	opAccept
)

// receiving returns the op that waits for the i'th of n messages.
func receiving(i, n int) opKind {
	if i < n-1 {
		return opArrived
	}
	return opReceived
}

// A call is a [trace.Call], in seconds.
type call struct {
	begin, end float64
	gap        float64 // the computation before it

	queued float32 // the part of that for which the rank waited for a core
	bytes  float32 // of the transfers that it starts or ends

	kept    float32 // what it took beyond the links' model
	keeping keeping

	communicates bool // or polls

	// These say that its end may well have held nobody up.
	early   bool // the others in its transfer left that later
	listens bool // it waited for a message and sent none, which hides the end of the call before
}

// A message is one transfer, or else something that can be waited for.
type message struct {
	bytes       int64
	from, to    int32
	uses        int32 // the ops that need its state
	synchronous bool
}

// A seat is one rank's part in a meeting.
type seat struct {
	meeting, member int32 // the member is an index in the meeting's attendees
	done            int32 // the message that stands for its end
	launched        int32 // and for the end of its first sends, if it is nonblocking; else trace.None
}

type attendee struct {
	rank  int32
	event *trace.Event
}
