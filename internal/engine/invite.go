package engine

import (
	"slices"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// A rank that starts a long receive may go off to compute. So it invites the
// sender to do the transfer alone, and opens a shared word for it. Whichever side
// first has nothing better to do closes the word: the sender to start a direct
// copy, which the receiver joins if it comes back in time, or the receiver to
// answer the offer as usual.
//
// The sender must know which of its messages the receive will match. Both sides
// number their envelopes, and the invitation gives the first that the receiver had
// not seen. No older receive fits the invited envelope, so the message is the
// first from that number on which has it.

// open stands in a shared word in place of the chunks, of which it offers none.
const open = maxChunks<<frontShift | maxChunks

// An invitation is a receive at a peer.
type invitation struct {
	key    key
	check  uint64
	remote offer
	size   int
	index  uint8
	number uint32
}

// A guest is what a rank knows of a peer's invitations.
type guest struct {
	said, heard uint32      // envelopes
	history     [8]envelope // the latest of those said
	invitations []invitation
	curt        bool // its latest message for a long receive was short
}

type envelope struct {
	context uint64
	tag     int32
	offer   uint32 // 1 + the id of its request, or 0 if it is eager
}

// An invited is an offer that may be carried out alone.
type invited struct {
	Handle
	invitation
}

// receiveLeaving starts a long receive that nobody waits for yet.
func (e *Engine) receiveLeaving(v Envelope, data layout.Data) Handle {
	if e.err != nil || e.direct == nil || !data.Contiguous() || len(e.words) <= transport.Words/2 {
		return e.receive(v, data)
	}
	r := e.newRequest(v, data)
	if m := e.matcher.findMessage(r.key); m != nil {
		if m.offered {
			e.invite(r, m.key, m.number)
		}
	} else if r.key.pattern() == exact {
		if p := e.peer(int(v.Peer)); !p.curt && e.matcher.findReceive(r.key) == nil {
			e.invite(r, r.key, p.heard)
		}
	}
	return e.post(r)
}

func (e *Engine) invite(r *request, k key, first uint32) {
	p := e.peer(int(k.peer))
	if p.far || p.rank == e.Rank {
		return
	}
	address, _ := e.address(r.data)
	r.invites = true
	r.index, r.number = e.takeWord(open)
	e.transmit(p, outgoing{
		header:    transport.Header{Kind: inviteFrame, Context: k.context, Tag: k.tag, Check: r.result.Check, Size: first},
		arguments: arguments{uint64(r.id) | uint64(r.number)<<32, uint64(address), uint64(r.data.Len())<<8 | uint64(r.index)},
	})
}

// revoke closes the word of one of this rank's invitations, unless the sender has.
func (e *Engine) revoke(index uint8, number uint32) bool {
	return e.direct.Word(e.Rank, int(index)).CompareAndSwap(uint64(number)<<numberShift|open, 0)
}

// say numbers an envelope, whose request is nil unless it is offered.
func (e *Engine) say(p *peer, v Envelope, r *request) {
	said := &p.history[p.said%uint32(len(p.history))]
	said.context, said.tag, said.offer = v.Context, v.Tag, 0
	if p.said++; r != nil || len(p.invitations) > 0 {
		e.meet(p, said, r)
	}
}

func (e *Engine) meet(p *peer, said *envelope, r *request) {
	if r != nil {
		said.offer, r.number = r.id+1, p.said-1
	}
	if i := slices.IndexFunc(p.invitations, said.fits); i >= 0 {
		e.bind(r, p.invitations[i])
		p.invitations = slices.Delete(p.invitations, i, i+1)
	}
}

func (v *envelope) fits(i invitation) bool { return i.key.context == v.context && i.key.tag == v.tag }

func (e *Engine) receiveInvitation(p *peer, f *transport.Frame, a arguments) bool {
	i := invitation{keyOf(f), f.Check, offer{id: uint32(a[0]), address: transport.Address(a[1])}, int(a[2] >> 8), uint8(a[2]), uint32(a[0] >> 32)}
	if e.direct == nil || p.far || i.index >= transport.Words {
		return false
	}
	p.invitations = slices.DeleteFunc(p.invitations, func(old invitation) bool { return old.key == i.key || old.index == i.index })
	if p.said-f.Size > uint32(len(p.history)) {
		return true
	}
	for number := f.Size; number != p.said; number++ {
		if said := &p.history[number%uint32(len(p.history))]; said.fits(i) {
			if id := int(said.offer) - 1; 0 <= id && id < len(e.requests) && e.requests[id].number == number {
				e.bind(e.requests[id], i)
			}
			return true
		}
	}
	p.invitations = append(p.invitations, i)
	return true
}

// bind notes that r will match an invitation, if it is an offer that suits it.
func (e *Engine) bind(r *request, i invitation) {
	if r != nil && r.state == offered && r.key == i.key && r.result.Check == i.check &&
		r.data.Contiguous() && EagerLimit < r.data.Len() && r.data.Len() <= i.size {
		e.invited = append(slices.DeleteFunc(e.invited, func(i invited) bool { return !i.pending() }), invited{r.handle(), i})
	}
}

// goAlone starts the transfers whose receivers have not come for them, and
// reports whether there were any.
func (e *Engine) goAlone() (some bool) {
	for _, i := range e.invited {
		p := e.peer(int(i.key.peer))
		if !i.pending() || !e.direct.Reaches(p.rank, i.remote.address) {
			continue
		}
		c := newDirectCopy(p, i.request, i.remote, i.request.data.Len(), 1)
		c.send, c.word, c.number = true, e.direct.Word(p.rank, int(i.index)), i.number
		if number := uint64(c.number) << numberShift; c.word.CompareAndSwap(number|open, number|uint64(c.chunks())) {
			e.copies.push(c)
			some = true
		}
	}
	e.invited = e.invited[:0]
	return some
}

// comeBack turns to an invited transfer, now that the receiver is idle.
func (e *Engine) comeBack(c directCopy) {
	if c.tentative = false; e.revoke(c.index, c.number) {
		e.answer(c.peer, c.request, c.remote)
	} else if c.remote.address != 0 && e.direct.Reaches(c.peer.rank, c.remote.address) {
		e.copies.pushFront(c)
	}
}
