package engine

import (
	"errors"
	"fmt"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// ErrTooManyEnvelopes is the cause of a job that has passed [MaxEnvelopes].
var ErrTooManyEnvelopes = errors.New("too many messages wait for a receive")

// send starts a send. It returns the zero Handle if the message has left whole.
func (e *Engine) send(v Envelope, data layout.Data) Handle {
	p, size := e.peers.Get(int(v.Peer)), data.Len()
	if p == nil || size > EagerLimit || p.credit < size+overhead || e.err != nil {
		if e.Model != nil {
			return e.sendModelled(v, data)
		}
		if p = e.peer(int(v.Peer)); size > EagerLimit && !e.headlong(p, data) || !e.afford(p, size) {
			return e.sendOffer(p, v, data, 0)
		}
	}
	if p.credit -= size + overhead; p.grace < 0 {
		e.refund(p, true)
	}
	if size >= PromptLimit && e.prompt(p, data) {
		return e.sendOffer(p, v, data, promptTerm)
	}
	e.say(p, v, nil)
	h := &e.header
	h.Context, h.Check, h.Tag, h.Size, h.Kind = v.Context, v.Check, v.Tag, uint32(size), eagerFrame
	h.Crossing, h.Loose, h.Followed = e.manner&crossing != 0, false, false
	for p.backlog.len == 0 {
		n, ok := e.Transport.Send(p.rank, h, data)
		if !ok {
			break
		}
		if e.sent++; n == data.Len() {
			return Handle{}
		}
		h.Kind, data = moreFrame, data.Slice(n, data.Len()-n)
	}
	r := e.newRequest(v, data)
	r.send, r.remaining = true, data.Len()
	e.enqueue(p, &p.backlog, outgoing{header: *h, data: data, request: r})
	return r.handle()
}

// headlong reports whether a long message should skip its offer. When ranks
// exchange or meet, the receive is posted about as soon as the send, and a message that would
// go in frames anyway gains nothing by waiting to hear so. Over a network, the
// round trip costs more than a second copy would, but programs count on short
// sends not to wait, so a quarter of the credit is left for those.
func (e *Engine) headlong(p *peer, data layout.Data) bool {
	if p.far {
		return data.Len() <= farLimit(e.budget, p.credit)
	}
	if e.manner&(crossing|meeting) == 0 || data.Len() > min(e.Cache/4, p.credit-overhead) {
		return false
	}
	address, cost := e.expose(p, data, e.manner)
	return address == 0 || cost == transport.PerPage && !e.crowded
}

func farLimit(budget, credit int) int {
	return min(max(budget/4, 4*EagerLimit), credit-overhead-budget/4)
}

// FarEagerLimit is [EagerLimit] between the hosts of a job of so many ranks, while no credit is spent.
func FarEagerLimit(ranks int) int { return farLimit(creditBudget(ranks), creditBudget(ranks)) }

// afford reports whether there is credit for an eager message.
func (e *Engine) afford(p *peer, size int) bool {
	// A rank that only sends has not looked for the credit that came back.
	for i := 0; p.credit < size+overhead || e.err != nil; i++ {
		if i == pollSteps || !e.receiveFrame() {
			return false
		}
	}
	return true
}

// receive starts a receive.
func (e *Engine) receive(v Envelope, data layout.Data) Handle {
	if e.err != nil {
		return e.settled(v, e.err)
	}
	return e.post(e.newRequest(v, data))
}

func (e *Engine) post(r *request) Handle {
	h := r.handle()
	if m := e.matcher.findMessage(r.key); m != nil {
		e.matcher.release(m)
		e.adopt(r, m)
	} else {
		r.state = posted
		e.matcher.post(r)
	}
	return h
}

// adopt gives r a message that came early.
func (e *Engine) adopt(r *request, m *message) {
	p := e.peer(int(m.key.peer))
	r.match(m.key, m.check, m.size)
	if m.offered {
		e.accept(p, r, m.offer)
	} else {
		p.early -= m.size + overhead
		e.acceptEager(p, r, m.arrived)
		for b := m.first; b != nil; b = b.next {
			e.fill(r, b.bytes)
		}
		if m.size == 0 {
			e.complete(r)
		}
	}
	e.store.put(m)
}

// match binds a receive to a message, and narrows its data to what it takes.
func (r *request) match(k key, check uint64, size int) {
	if r.state, r.matched = moving, true; r.allocate != nil {
		r.data = r.allocate(size)
	}
	take := size
	if check != r.result.Check && !r.tolerates(check, size) {
		r.err, take = &MismatchError{Sent: check, Expected: r.result.Check}, 0
	} else if size > r.data.Len() {
		r.err, take = &TruncateError{Size: size, Capacity: r.data.Len()}, r.data.Len()
	}
	r.data, r.remaining = r.data.Slice(0, take), size
	r.result = Result{Peer: k.peer, Tag: k.tag, Size: size, Check: check}
}

// tolerates reports whether a message's check differs from the receive's only in
// a type that the buffer accepts.
func (r *request) tolerates(check uint64, size int) bool {
	own, typeMask := r.result.Check, uint64(1<<32-1)
	if own > typeMask {
		typeMask = 1<<ShortTypeBits - 1
	}
	return (check^own)&^typeMask == 0 &&
		(size == 0 || r.data.Accepts(layout.Signature(own&typeMask), layout.Signature(check&typeMask), size))
}

// An incoming says where the rest of a peer's latest eager message goes.
type incoming struct {
	request *request
	message *message // if no receive has matched it yet
}

func keyOf(f *transport.Frame) key { return key{f.Context, int32(f.Peer), f.Tag} }

func (e *Engine) receiveEager(p *peer, f *transport.Frame) bool {
	size := int(f.Size)
	if size > e.budget || len(f.Payload) > size || f.Tag < 0 || p.incoming != (incoming{}) {
		return false
	}
	return e.takeEager(p, e.receiveFor(keyOf(f)), f)
}

// takeEager gives the first frame of an eager message to r, or keeps it if r is nil.
func (e *Engine) takeEager(p *peer, r *request, f *transport.Frame) bool {
	size := int(f.Size)
	if p.heard++; r != nil {
		p.curt = p.curt || r.invites
		r.match(keyOf(f), f.Check, size)
		e.acceptEager(p, r, len(f.Payload))
		e.fill(r, f.Payload)
		return true
	}
	if p.early += size + overhead; p.early > e.budget {
		return false
	}
	m := e.hold(f, size)
	m.offered = false
	if e.store.extend(m, f.Payload); m.arrived < size {
		p.incoming.message = m
	}
	return true
}

// hold keeps the envelope of a message that has no receive yet.
func (e *Engine) hold(f *transport.Frame, size int) *message {
	if e.matcher.waiting == e.MaxEnvelopes {
		e.fatal(fmt.Errorf("%w: the limit is %d, and one more came from rank %d with tag %d",
			ErrTooManyEnvelopes, e.MaxEnvelopes, f.Peer, f.Tag))
	}
	m := e.store.get()
	m.key, m.check, m.size = keyOf(f), f.Check, size
	if e.matcher.hold(m); m.check == Notice {
		e.listNotice(m.key)
	}
	e.announce(m.key)
	return m
}

// acceptEager notes that r has matched an eager message, of which so many
// bytes have arrived.
func (e *Engine) acceptEager(p *peer, r *request, arrived int) {
	if arrived < r.remaining {
		p.incoming = incoming{request: r}
	}
	e.repay(p, r.remaining)
}

// fill stores the next bytes of an eager message, as far as they are wanted.
func (e *Engine) fill(r *request, payload []byte) {
	if at := r.result.Size - r.remaining; at < r.data.Len() {
		n := min(len(payload), r.data.Len()-at)
		unpack(r.data.Slice(at, n), payload[:n])
	}
	e.account(r, len(payload))
}

func (e *Engine) receiveMore(p *peer, payload []byte) bool {
	switch r, m := p.incoming.request, p.incoming.message; {
	case r != nil && len(payload) <= r.remaining:
		if e.fill(r, payload); r.remaining == 0 {
			p.incoming.request = nil
		}
	case m != nil && m.arrived+len(payload) <= m.size:
		if e.store.extend(m, payload); m.arrived == m.size {
			p.incoming.message = nil
		}
	default:
		return false
	}
	return true
}
