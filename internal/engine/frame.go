package engine

import (
	"errors"
	"fmt"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// The kinds of frame. A message starts with an eager frame or an offer, whose
// header is its envelope. In the frames that follow an offer, Context is the id
// of the request at the rank that the frame goes to.
const (
	// Size is that of the message, and the payload its first bytes.
	eagerFrame uint8 = iota
	// The payload is the next bytes of the sender's latest eager message.
	moreFrame
	// Check bytes of credit go back to the sender.
	creditFrame

	// The arguments are the sender's request, its buffer's address and the size.
	// Size holds the terms.
	offerFrame
	// The receiver asks for data frames. The arguments are its request, and the
	// offset and length of the bytes that it wants.
	pullFrame
	// The payload belongs at offset Check.
	dataFrame
	// The receiver invites the sender to copy too. The arguments are its
	// request, its buffer's address and the length; Tag is the index of the
	// shared word, and Check the transfer's number in it. Size is the least
	// number of pairs of chunks.
	shareFrame
	// A receive with this envelope invites the sender to copy alone. The arguments
	// hold its request, buffer and shared word, and Size numbers an envelope.
	inviteFrame
	// Check bytes of the message have been copied directly, or are not wanted.
	doneFrame
	// The sender withdraws the offer with this envelope, and request Check.
	cancelFrame
	// The offer was withdrawn before any receive had matched it.
	cancelledFrame

	// The payload is the next bytes of a note, whose length is Size.
	noteFrame

	// The sender calls on the service that waits for Context.
	summonsFrame
)

// arguments are the payload of frames that carry no data.
type arguments [3]uint64

func (a *arguments) data() layout.Data { return layout.Of(a[:]) }

// ErrProtocol is the cause of a job that a frame without sense has ended.
var ErrProtocol = errors.New("protocol violation")

// deliver acts on a frame.
func (e *Engine) deliver(f *transport.Frame) {
	p, ok := e.peer(f.Peer), true
	if f.Missing == 0 && f.Kind != noteFrame {
		e.received++
	}
	switch f.Kind {
	case eagerFrame:
		if f.Offset == 0 {
			ok = e.receiveEager(p, f)
			break
		}
		fallthrough
	case moreFrame:
		ok = e.receiveMore(p, f.Payload)
	case creditFrame:
		p.credit += int(f.Check)
	case dataFrame:
		ok = e.receiveData(f)
	case doneFrame:
		ok = e.receiveDone(f)
	case summonsFrame:
		e.receiveSummons(f.Context)
	case cancelFrame:
		e.receiveCancel(p, f)
	case cancelledFrame:
		ok = e.receiveCancelled(f)
	case noteFrame:
		ok = e.receiveNote(p, f)
	default:
		ok = e.deliverArguments(p, f)
	}
	if !ok {
		e.fatal(fmt.Errorf("%w: rank %d sent %+v with %d bytes", ErrProtocol, f.Peer, f.Header, len(f.Payload)))
	}
}

func (e *Engine) deliverArguments(p *peer, f *transport.Frame) bool {
	if len(f.Payload) != e.arguments.data().Len() {
		return false
	}
	e.arguments.data().Unpack(f.Payload)
	id, where, size := uint32(e.arguments[0]), e.arguments[1], int(e.arguments[2])
	switch {
	case f.Kind == inviteFrame:
		return e.receiveInvitation(p, f, e.arguments)
	case size < 0:
	case f.Kind == offerFrame && f.Tag >= 0:
		o := offer{id, transport.Address(where), transport.Cost(f.Size), f.Size&leftTerm != 0}
		if f.Size&promptTerm != 0 {
			return e.receivePrompt(p, f, size, o)
		}
		e.receiveOffer(p, f, size, o)
		return true
	case f.Kind == pullFrame:
		return e.receivePull(p, f, id, where, size)
	case f.Kind == shareFrame:
		return e.receiveShare(p, f, size, offer{id: id, address: transport.Address(where)})
	}
	return false
}

// subject returns the request that a frame refers to, or nil if the frame's
// sender has no business with it.
func (e *Engine) subject(f *transport.Frame) *request {
	if f.Context >= uint64(len(e.requests)) {
		return nil
	}
	if r := e.requests[f.Context]; (r.state == offered || r.state == accepted) && int(r.result.Peer) == f.Peer {
		return r
	}
	return nil
}

// covers reports whether r can take or give n more bytes at offset.
func (r *request) covers(offset uint64, n int) bool {
	return n <= r.remaining-r.streaming && n <= r.data.Len() && offset <= uint64(r.data.Len()-n)
}
