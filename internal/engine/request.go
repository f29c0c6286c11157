package engine

import (
	"fmt"

	"github.com/parley-mpi/parley/internal/layout"
)

// An Envelope addresses a send, or says which messages a receive accepts.
type Envelope struct {
	Context uint64
	// Check plays no part in matching, but a receive fails with a
	// [MismatchError] if the message's differs. It is a type's signature, or if
	// it is wider than 32 bits, has one in its low ShortTypeBits. The types need
	// only be compatible, and an empty message has none.
	Check     uint64
	Peer, Tag int32
}

// ShortTypeBits is the room for a type in a Check that says more.
const ShortTypeBits = 11

func (v Envelope) key() key { return key{v.Context, v.Peer, v.Tag} }

// A Result describes the message that an operation sent or received. If there
// was none, Peer and Tag are those of the operation's envelope.
type Result struct {
	Peer, Tag int32
	Size      int // of the message, even if the buffer took less
	Check     uint64
}

// A TruncateError reports a message longer than the buffer, which was filled.
type TruncateError struct{ Size, Capacity int }

func (e *TruncateError) Error() string {
	return fmt.Sprintf("a message of %d bytes met a buffer of %d", e.Size, e.Capacity)
}

// A MismatchError reports a message that was dropped for its [Envelope.Check].
type MismatchError struct{ Sent, Expected uint64 }

func (e *MismatchError) Error() string {
	return fmt.Sprintf("a message with check %#x met a receive with check %#x", e.Sent, e.Expected)
}

// A request is a send or receive in progress. Its event is signalled when it
// completes, and again when it is recycled.
type request struct {
	entry[request]
	event
	age uint64
	id  uint32

	state     state
	data      layout.Data // of a matched receive, only the part that is filled
	remaining int         // bytes that are not yet accounted for
	streaming int         // those of them that wait in peer.streams
	result    Result
	err       error
	send      bool
	staged    bool                       // data is a copy on the stage
	task      *task                      // of whose round this is part
	runs      *task                      // that this stands for
	allocate  func(size int) layout.Data // makes data, if not nil
	ended     func(Result, error)        // if it has been abandoned

	invites bool   // a receive that holds a shared word until it completes
	index   uint8  // of that word
	number  uint32 // of the transfer in that word, or of an offer's envelope

	// These are for a Model: whether this is a receive that took a message, whether that had to
	// be pulled, and when it was whole.
	arrived         float64
	matched, pulled bool

	_ [14]byte // makes it two pairs of cache lines; see kernel.Apart
}

// A state says where a request stands. Frames from the peer may refer to it only
// if it is offered or accepted.
type state uint8

const (
	settled  state = iota
	posted         // a receive that waits in the matcher
	moving         // an eager message that is on its way
	offered        // a send whose offer has gone out
	accepted       // a receive that has answered an offer
	promised       // a task, or a promise
)

func (e *Engine) newRequest(v Envelope, data layout.Data) *request {
	if len(e.spare) == 0 {
		r := &request{id: uint32(len(e.requests))}
		r.owner = r
		e.requests, e.spare = append(e.requests, r), append(e.spare, r)
	}
	r := e.spare[len(e.spare)-1]
	e.spare = e.spare[:len(e.spare)-1]
	r.key, r.data, r.state = v.key(), data, moving
	r.result = Result{Peer: v.Peer, Tag: v.Tag, Check: v.Check}
	return r
}

// account notes that n more bytes of r have been dealt with.
func (e *Engine) account(r *request, n int) {
	if r.remaining -= n; r.remaining == 0 {
		e.complete(r)
	}
}

func (e *Engine) complete(r *request) {
	if r.data.Len() > EagerLimit { // see noteYield
		e.dismissRivals()
	}
	if e.Model != nil {
		r.arrived = e.Model.Time()
	}
	switch r.state {
	case offered:
		if e.offers--; r.staged {
			e.stage.release(r)
		}
		e.peers.Get(int(r.key.peer)).offers--
	case accepted:
		e.accepts--
		e.peers.Get(int(r.result.Peer)).accepts--
	}
	if r.state = settled; r.invites {
		r.invites = false
		e.revoke(r.index, r.number)
		e.words = append(e.words, r.index)
	}
	if t := r.task; t != nil {
		r.task = nil
		e.countDown(t)
	}
	h := r.handle()
	e.signal(&r.event)
	e.completed.count++
	if ended := r.ended; ended != nil {
		r.ended = nil
		result, _, err := e.collect(h)
		ended(result, err)
	}
}

// A Handle refers to an operation until its outcome has been collected. From
// then on it is inactive, like the zero Handle.
type Handle struct {
	request *request
	count   uint64 // of the request's event when the operation began
}

func (r *request) handle() Handle { return Handle{r, r.count} }

// ID returns a small number that no other active operation has.
func (h Handle) ID() int { return int(h.request.id) }

func (h Handle) pending() bool  { return h.request != nil && h.request.count == h.count }
func (h Handle) complete() bool { return h.request != nil && h.request.count == h.count+1 }

// collect returns the outcome of an operation that is no longer pending, or
// whose engine has stopped. Active is false if it has been collected before.
func (e *Engine) collect(h Handle) (result Result, active bool, err error) {
	r := h.request
	switch {
	case h.complete():
		if result, err = r.result, r.err; e.Model != nil {
			e.charge(r)
		}
		r.data, r.err, r.send, r.runs, r.allocate = layout.Data{}, nil, false, nil, nil
		r.count++
		if e.spare = append(e.spare, r); len(e.spare) > keptItems && len(e.spare) == len(e.requests) {
			e.requests, e.spare = nil, nil // a burst is over
		}
		return result, true, err
	case h.pending():
		r.count += 2 // and never used again, since a peer may hold its address
		return r.result, true, e.err
	}
	return Result{}, false, nil
}

// finish waits for an operation and collects it. It lets go of the lock.
func (e *Engine) finish(h Handle) (Result, bool, error) {
	if h.pending() {
		e.await(&wait{event: &h.request.event, count: h.count, request: h.request}, nil)
	}
	return e.collect(h)
}
