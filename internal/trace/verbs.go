package trace

import "math"

// meanings has the event of each verb that makes one.
var meanings = [...]struct {
	kind Kind
	mode Mode
}{
	VerbSend: {Send, 0}, VerbSsend: {Send, Synchronous}, VerbBsend: {Send, Buffered},
	VerbReceive: {Receive, 0}, VerbProbe: {Probe, 0},
	VerbCollective: {Collective, 0}, VerbImplied: {Collective, Implied},
	VerbPut: {Put, 0}, VerbGet: {Get, 0}, VerbFlush: {Flush, 0}, VerbFlushLocal: {Flush, Buffered},
}

// verb reads the rest of a verb's record.
func (d *decoder) verb(code byte) {
	o := d.place.next(&d.memos)
	for i, changed := 0, code>>4; changed != 0; i, changed = i+1, changed>>1 {
		if changed&1 != 0 {
			o[i] += d.int()
		}
	}
	switch v := Verb(code & 0xf); {
	case !d.expect(true):
	case v < VerbHold:
		d.event(v, o)
	case v == VerbHold:
		d.hold(o[0])
	default:
		d.settle(v, o, true)
	}
}

func (d *decoder) event(v Verb, o *[4]int64) {
	kind, comm, peer, tag, bytes := meanings[v].kind, o[0], o[1], o[2], o[3]
	switch {
	case uint64(comm) >= uint64(len(d.comms)):
		d.refuse("communicator %d is not defined", comm)
	case kind != Collective:
		d.checkEnvelope(o, kind == Receive || kind == Flush)
	case uint64(tag) >= uint64(len(d.shapes)) || uint64(bytes) > maxBytes || !d.shapes[tag].fits(&d.comms[comm], peer, bytes):
		d.refuse("a collective does not fit its communicator")
	}
	if d.err != nil {
		return
	}
	if kind < Done {
		d.started = append(d.started, int32(len(d.Events)))
	}
	e := extend(d, &d.Events)
	e.Bytes, e.Call, e.Comm, e.Peer, e.Tag, e.Link = bytes, d.call, int32(comm), int32(peer), int32(tag), None
	e.Kind, e.Mode = kind, meanings[v].mode
}

func (d *decoder) checkEnvelope(o *[4]int64, wildcards bool) {
	least := int64(0)
	if wildcards {
		least = Anyone
	}
	if peer, tag, bytes := o[1], o[2], o[3]; peer < least || peer >= int64(d.ranks) || tag < least || tag > math.MaxInt32 || uint64(bytes) > maxBytes {
		d.refuse("a transfer has peer %d, tag %d and %d bytes", peer, tag, bytes)
	}
}

func (d *decoder) done(start int32) {
	e := extend(d, &d.Events)
	e.Kind, e.Call, e.Link = Done, d.call, start
}

// hold moves the call's last start to a slot. A second start of one call joins the first.
func (d *decoder) hold(slot int64) {
	n := len(d.started)
	if n == 0 {
		d.refuse("a call holds what it has not started")
		return
	}
	h := held{d.started[n-1] + 1}
	if first := d.slots.take(slot)[0]; first != 0 && d.Events[first-1].Call == d.call {
		h = held{first, h[0]}
	}
	d.slots.put(slot, h)
	d.started = d.started[:n-1]
}

// settle gives the starts in a slot their outcome, and if a call has waited for
// them, their Dones.
func (d *decoder) settle(v Verb, o *[4]int64, awaited bool) {
	var h held
	if n := len(d.started); o[0] != 0 {
		h = d.slots.take(o[0])
	} else if n > 0 { // which is done when its call ends
		h[0], awaited = d.started[n-1]+1, false
	}
	for _, start := range h {
		if start == 0 {
			break
		}
		switch e := &d.Events[start-1]; {
		case v == VerbFailed:
			if e.Mode |= Failed; e.Kind == Receive {
				e.Bytes = 0
			}
		case v == VerbReceived && e.Kind == Receive:
			d.checkEnvelope(o, false)
			e.Peer, e.Tag, e.Bytes = int32(o[1]), int32(o[2]), o[3]
		}
		if awaited {
			d.done(start - 1)
		}
	}
}

// held has the index plus 1 of each start in a slot, and then zeros.
type held [2]int32

// slots are the operations that outlast the calls that started them.
type slots struct {
	low   [1024]held // which serve most programs
	other map[int64]held
}

func (s *slots) take(slot int64) (h held) {
	if uint64(slot) < uint64(len(s.low)) {
		h, s.low[slot] = s.low[slot], held{}
		return h
	}
	h = s.other[slot]
	delete(s.other, slot)
	return h
}

func (s *slots) put(slot int64, h held) {
	if uint64(slot) < uint64(len(s.low)) {
		s.low[slot] = h
		return
	}
	if s.other == nil {
		s.other = make(map[int64]held)
	}
	s.other[slot] = h
}
