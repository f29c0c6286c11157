package engine

import (
	"fmt"
	"slices"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// maxListed bounds the operations that a snapshot lists for one wait.
const maxListed = 4

// Counters tell whether a job is moving. When no rank's have changed between
// two readings, and the ranks' frames sent and received add up to the same,
// nothing is in flight.
type Counters struct {
	Sent, Received uint64 // frames, apart from notes
	Completed      uint64
	Busy           bool // the engine has work that needs no call by a peer
}

// An Operation is an unfinished send, receive or probe.
type Operation struct {
	Envelope
	Send bool
	Size int // of the buffer
}

// A Wait is a goroutine that is parked, or may be selecting on a Done channel.
type Wait struct {
	Stack       []uintptr
	Operations  []Operation // some of those that it waits for
	Cancellable bool
}

// Counters returns the engine's counters.
func (e *Engine) Counters() Counters {
	e.lock()
	defer e.unlock()
	return Counters{e.sent, e.received, e.completed.count, e.driving || e.copying+e.computing+e.copies.len+e.ready.len+len(e.stalled) > 0}
}

// Waits returns the waits of the engine's callers.
func (e *Engine) Waits() []Wait {
	e.lock()
	defer e.unlock()
	waits := make([]Wait, len(e.waiters))
	for i, w := range e.waiters {
		waits[i] = Wait{Stack: slices.Clone(w.stack[:w.depth]), Cancellable: w.cancellable}
		if len(w.requests) == 0 {
			waits[i].Operations = []Operation{{Envelope: w.probe}}
		}
		for _, r := range w.requests {
			waits[i].Operations = r.list(waits[i].Operations)
		}
	}
	return waits
}

// list appends the operations that r waits for.
func (r *request) list(operations []Operation) []Operation {
	switch {
	case len(operations) == maxListed:
	case r.runs != nil:
		for _, t := range r.runs.round {
			if t.handle.pending() {
				operations = t.handle.request.list(operations)
			}
		}
	case r.state != settled && r.state != promised:
		operations = append(operations, r.operation())
	}
	return operations
}

func (r *request) operation() Operation {
	return Operation{Envelope{r.key.context, r.result.Check, r.key.peer, r.key.tag}, r.send, r.data.Len()}
}

// Early returns the envelopes and sizes of the messages that wait for a receive,
// oldest first, after taking in all that have arrived. Claims counts those that
// have been claimed and not redeemed.
func (e *Engine) Early() (messages []Operation, claims int) {
	e.Poll()
	e.lock()
	defer e.unlock()
	for _, m := range e.matcher.byAge() {
		messages = append(messages, m.operation())
	}
	return messages, e.claims
}

// Earliest returns the first n messages of [Engine.Early], and counts the rest,
// apart from those of one context. It does not sort them all, which for millions
// would take seconds.
func (e *Engine) Earliest(n int, except uint64) (messages []Operation, more int) {
	e.Poll()
	e.lock()
	defer e.unlock()
	var first []*message
	for m := range e.matcher.messages[exact].all {
		if m.key.context == except {
			continue
		}
		more++
		if i, _ := slices.BinarySearchFunc(first, m, compareAge); i < n {
			first = slices.Insert(first[:min(len(first), n-1)], i, m)
		}
	}
	for _, m := range first {
		messages = append(messages, m.operation())
	}
	return messages, more - len(first)
}

func (m *message) operation() Operation {
	return Operation{Envelope{m.key.context, m.check, m.key.peer, m.key.tag}, true, m.size}
}

// Note sends a few bytes to the Config.Note of a peer, and wakes it to take
// them. Notes are not messages, and no counter sees them. Two ranks take turns
// at them, so one that comes before the last has left ends the job.
func (e *Engine) Note(peer int, note []byte) {
	e.lock()
	defer e.leave()
	if p := e.peer(peer); p.noting {
		e.fatal(fmt.Errorf("%w: rank %d reads none of the answers to its notes", ErrProtocol, peer))
	} else if e.err == nil {
		p.noting = true
		e.enqueue(p, &p.backlog, outgoing{header: transport.Header{Kind: noteFrame, Size: uint32(len(note))}, data: layout.Of(note)})
		for p.stalled && e.flush() {
		}
		e.Transport.Wake(peer)
	}
}

// maxNote is the length of the longest note.
const maxNote = 1 << 20

func (e *Engine) receiveNote(p *peer, f *transport.Frame) bool {
	if p.note = append(p.note, f.Payload...); len(p.note) > min(int(f.Size), maxNote) {
		return false
	}
	if len(p.note) == int(f.Size) && e.Config.Note != nil {
		if int(e.notes.Add(1)) > 2*e.Size+16 { // a survey brings one from each rank
			return false
		}
		go func(note []byte) {
			defer e.notes.Add(-1)
			e.Config.Note(p.rank, note)
		}(p.note)
		p.note = nil
	}
	return true
}
