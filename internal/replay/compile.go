package replay

import (
	"maps"
	"slices"
	"time"

	"github.com/parley-mpi/parley/internal/kernel/huge"
	"github.com/parley-mpi/parley/internal/trace"
)

// starved is the least wait of a send that is put down to a lack of credit.
const starved = 200 * time.Microsecond

// A compiler turns a trace into a program.
type compiler struct {
	program
	trace     *trace.Trace
	ids       [][]int32       // by rank and event: the message of a Send, or the seat of a Collective
	adjourned []time.Duration // by meeting: when its last rank left
	sendEnds  []time.Duration // by message

	// Of the rank in hand:
	rank     int32
	base     int32 // its first in program.calls
	history  outline
	batches  map[int32]*batch // by target
	accesses []int32          // the strands of batches, which are written after the rank's own

	sends, receives []int32 // the messages that the call in hand waits for
}

func compile(t *trace.Trace) *program {
	c := &compiler{trace: t, ids: make([][]int32, len(t.Ranks)), batches: make(map[int32]*batch)}
	c.number()
	skews := skews(t)
	for rank := range t.Ranks {
		c.compileRank(int32(rank), skews[t.Ranks[rank].Host])
	}
	c.firsts = append(c.firsts, int32(len(c.calls)))
	for _, crowd := range t.Crowds() {
		c.findQueueing(t, crowd)
	}
	return &c.program
}

// number gives each Send its message, and each Collective its seat.
func (c *compiler) number() {
	t, calls, events := c.trace, 0, 0
	for i := range t.Ranks {
		calls, events = calls+len(t.Ranks[i].Calls)+2, events+len(t.Ranks[i].Events)
	}
	c.calls, c.ops, c.messages = huge.List[call](calls)[:0], huge.List[op](2*calls + events)[:0], huge.List[message](events / 2)[:0]
	c.sendEnds = huge.List[time.Duration](events)
	c.makeMeetings()
	for rank := range int32(len(t.Ranks)) {
		events := t.Ranks[rank].Events
		c.ids[rank] = huge.List[int32](len(events))
		for i := range events {
			switch e := &events[i]; {
			case e.Mode&trace.Failed != 0:
			case e.Kind == trace.Send:
				c.ids[rank][i] = c.add(message{bytes: e.Bytes, from: rank, to: e.Peer, synchronous: e.Mode&trace.Synchronous != 0})
			case e.Kind == trace.Done && events[e.Link].Kind == trace.Collective:
				last := &c.adjourned[events[e.Link].Link]
				*last = max(*last, t.Ranks[rank].Time(e))
			case e.Kind == trace.Done && events[e.Link].Kind == trace.Send && events[e.Link].Mode&trace.Failed == 0:
				c.sendEnds[c.ids[rank][e.Link]] = t.Ranks[rank].Time(e)
			case e.Kind == trace.Collective:
				c.ids[rank][i] = int32(len(c.seats))
				c.seats = append(c.seats, seat{e.Link, int32(len(c.meetings[e.Link])), c.add(message{}), trace.None})
				c.meetings[e.Link] = append(c.meetings[e.Link], attendee{rank, e})
			}
		}
	}
	for i, attendees := range c.meetings {
		if !c.complete(attendees) {
			c.meetings[i] = nil
		}
	}
}

// complete reports whether every rank of a meeting's communicator came to it.
func (c *compiler) complete(attendees []attendee) bool {
	if len(attendees) == 0 {
		return false
	}
	comm := &c.trace.Comms[attendees[0].event.Comm]
	return len(attendees) == len(comm.Ranks)+len(comm.Others)
}

// makeMeetings makes room for the attendees of all, in one list.
func (c *compiler) makeMeetings() {
	t := c.trace
	sizes, seats := make([]int32, t.Meetings), 0
	for rank := range t.Ranks {
		for i := range t.Ranks[rank].Events {
			if e := &t.Ranks[rank].Events[i]; e.Kind == trace.Collective {
				sizes[e.Link]++
				seats++
			}
		}
	}
	c.meetings, c.adjourned, c.seats = huge.List[[]attendee](t.Meetings), huge.List[time.Duration](t.Meetings), huge.List[seat](seats)[:0]
	room := huge.List[attendee](seats)
	for i, n := range sizes {
		c.meetings[i], room = room[:0:n], room[n:]
	}
}

func (c *compiler) add(m message) (id int32) {
	c.messages = append(c.messages, m)
	return int32(len(c.messages) - 1)
}

func (c *compiler) emit(kind opKind, id int32) { c.ops = append(c.ops, op{id, kind}) }

// use emits an op that needs a message's state.
func (c *compiler) use(kind opKind, id int32) {
	c.messages[id].uses++
	c.emit(kind, id)
}

func (c *compiler) newStrand() int32 {
	c.strands = append(c.strands, strand{})
	return int32(len(c.strands) - 1)
}

// write makes a strand of the ops that f emits.
func (c *compiler) write(id int32, f func()) {
	first := int32(len(c.ops))
	f()
	c.strands[id] = strand{first, int32(len(c.ops))}
}

func (c *compiler) compileRank(rank int32, skew time.Duration) {
	c.rank, c.history, c.accesses = rank, outlineOf(&c.trace.Ranks[rank]), c.accesses[:0]
	clear(c.batches)
	h, order := &c.history, orderOf(&c.history)
	c.base = int32(len(c.calls))
	c.firsts, c.span = append(c.firsts, c.base), max(c.span, h.last.End)
	c.calls = c.calls[:c.base+h.length]
	for i := range h.length {
		x, recorded := &c.calls[c.base+i], h.call(i)
		x.begin, x.end, x.communicates = (recorded.Begin - skew).Seconds(), (h.endOf(i) - skew).Seconds(), recorded.Polls > 0 || h.eventCount(i) > 0
		if after, _ := order.after(i); after != trace.None {
			x.gap = max(recorded.Begin-h.endOf(after), 0).Seconds()
		}
		c.findWaiting(i, order)
	}
	root := c.newStrand()
	if c.roots = append(c.roots, root); order != nil {
		c.writeStrands(root, order)
	} else {
		c.write(root, func() {
			for i := range h.length {
				c.compileCall(opBegin, i)
			}
		})
	}
	c.writeAccesses()
}

// writeStrands writes those of a rank that has several goroutines.
func (c *compiler) writeStrands(root int32, order order) {
	ends := make(map[int32]int32) // the messages of the calls that others join
	endOf := func(call int32) int32 {
		if _, known := ends[call]; !known {
			ends[call] = c.add(message{})
		}
		return ends[call]
	}
	type start struct{ strand, call int32 }
	for pending := []start{{root, 0}}; len(pending) > 0; pending = pending[1:] {
		c.write(pending[0].strand, func() {
			for i := pending[0].call; i != trace.None; i = order[i].next {
				begin := opBegin
				if order[i].joins != trace.None && order[i].sameThread {
					c.emit(opBegin, c.base+i)
					begin = opAnchor
				}
				for j := order[i].joins; j != trace.None; j = order[j].joinedWith {
					c.use(opJoin, endOf(j))
				}
				c.compileCall(begin, i)
				for j := order[i].forks; j != trace.None; j = order[j].forkedWith {
					pending = append(pending, start{c.newStrand(), j})
					c.emit(opFork, pending[len(pending)-1].strand)
				}
				if order[i].joined {
					c.use(opFinish, endOf(i))
				}
			}
		})
	}
}

func (c *compiler) compileCall(begin opKind, call int32) {
	c.emit(begin, c.base+call)
	n := c.history.eventCount(call)
	for i := range n {
		c.compileEvent(c.history.event(call, i), n)
	}
	for i, id := range c.receives {
		c.use(receiving(i, len(c.receives)), id)
	}
	for _, id := range c.sends { // last, since a rank takes in messages while it waits for these
		c.use(opSent, id)
	}
	c.receives, c.sends = c.receives[:0], c.sends[:0]
	c.emit(opEnd, c.base+call)
}

// findWaiting finds the spins in vain that lead up to a call which ends a transfer, and
// moves their time into that call. Other spins passed the time. A gap that is shorter
// than a spin beside it was an interruption, and is waiting too.
func (c *compiler) findWaiting(last int32, order order) {
	h, calls := &c.history, c.calls[c.base:]
	if h.eventCount(last) == 0 || !awaits(h.Events[h.event(last, 0)].Kind) {
		return
	}
	for i := last; ; {
		poll, sameThread := order.after(i)
		if !sameThread || h.call(poll).Polls == 0 || h.eventCount(poll) > 0 {
			return
		}
		if h.call(poll).Site == h.call(i).Site && calls[i].gap < max(h.spun(poll), h.spun(i)) {
			calls[last].begin, calls[i].gap = calls[last].begin-calls[i].gap, 0
		}
		if spun := h.spun(poll); spun > 0 {
			calls[last].begin, calls[poll].keeping = calls[last].begin-spun, nothing
		}
		i = poll
	}
}

func awaits(kind trace.Kind) bool { return kind == trace.Done || kind == trace.Probe }

// compileEvent emits the ops for one of so many events of a call.
func (c *compiler) compileEvent(index int32, among int32) {
	e := &c.history.Events[index]
	c.weigh(e)
	switch {
	case e.Mode&trace.Failed != 0:
	case e.Kind == trace.Send:
		c.use(opSend, c.ids[c.rank][index])
	case e.Kind == trace.Receive && e.Link != trace.None:
		c.use(opPost, c.ids[e.Peer][e.Link])
	case e.Kind == trace.Probe && e.Link != trace.None:
		c.use(opProbe, c.ids[e.Peer][e.Link])
	case e.Kind == trace.Collective && c.meetings[e.Link] != nil:
		id := c.ids[c.rank][index]
		c.messages[c.seats[id].done].uses++
		c.emit(opCollective, id)
		if next := int(index) + 1; next == len(c.history.Events) || c.history.Events[next].Kind != trace.Done || c.history.Events[next].Call != e.Call {
			c.seats[id].launched = c.add(message{uses: 1})
			c.use(opLaunched, c.seats[id].launched)
		}
	case e.Kind == trace.Done:
		c.compileDone(e, among)
	case e.Kind == trace.Put || e.Kind == trace.Get:
		c.access(e)
	case e.Kind == trace.Flush && e.Peer != trace.Anyone:
		c.flush(e.Mode, e.Peer)
	case e.Kind == trace.Flush:
		c.flush(e.Mode, slices.Sorted(maps.Keys(c.batches))...)
	}
}

// weigh adds the length of an event's transfer to the bytes of its call.
func (c *compiler) weigh(e *trace.Event) {
	x := &c.calls[c.base+e.Call+1]
	if e.Kind == trace.Done {
		start := &c.history.Events[e.Link]
		if start.Call == e.Call {
			return
		}
		e = start
	}
	if e.Kind == trace.Collective { // Bytes may be those of one rank's block
		x.bytes += float32(e.Bytes) * float32(len(c.meetings[e.Link]))
	} else {
		x.bytes += float32(e.Bytes)
	}
}

func (c *compiler) compileDone(done *trace.Event, among int32) {
	switch e := &c.history.Events[done.Link]; {
	case e.Mode&(trace.Failed|trace.Buffered) != 0 || e.Link == trace.None:
	case e.Kind == trace.Send:
		id := c.ids[c.rank][done.Link]
		if alone := among == 1 || among == 2 && e.Call == done.Call; alone && c.lackedCredit(e, done) {
			c.messages[id].synchronous = true
		}
		c.sends = append(c.sends, id)
	case e.Kind == trace.Receive:
		c.receives = append(c.receives, c.ids[e.Peer][e.Link])
		c.calls[c.base+done.Call+1].early = c.history.Time(done) < c.sendEnds[c.ids[e.Peer][e.Link]]
	case e.Kind == trace.Collective && c.meetings[e.Link] != nil:
		c.use(opJoin, c.seats[c.ids[c.rank][done.Link]].done)
		c.calls[c.base+done.Call+1].early = c.history.Time(done) < c.adjourned[e.Link]
	}
}

// lackedCredit reports whether a short send waited for its receive, as it does
// once it is too far ahead of the receiver.
func (c *compiler) lackedCredit(send, done *trace.Event) bool {
	x, peer := &c.history.Calls[done.Call], &c.trace.Ranks[send.Peer]
	if x.End-x.Begin < starved || send.Bytes > memoryEager {
		return false
	}
	posted := peer.Time(&peer.Events[send.Link])
	return posted <= x.End && x.End-posted < (x.End-x.Begin)/8
}
