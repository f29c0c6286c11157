//go:build site

package site

import (
	"runtime"
	"slices"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// A payload in bulk is a message of its own, between the program's buffers. Its
// header and first bytes go ahead in a parcel, and tell the receiver where the
// rest belongs. Send claims to have no room until MPI has done with the buffer,
// and counts on being offered the same frame again.
//
// That takes the user's leave. Libraries for RDMA keep a buffer's pages registered
// until they see libc unmap them, whereas Go returns pages by system calls of its
// own. A later transfer at the same address would then use the old pages.
const (
	minBulk = 2 * parcelSize
	maxBulk = 4 << 20 // bounds the stand-in for a buffer that is not contiguous

	bulks            = 16 // at a time, in each direction
	firstBulkSend    = parcels
	firstBulkReceive = firstBulkSend + bulks
)

type bulk struct {
	inPlace  bool
	sends    [bulks]bulkSend
	receives [bulks]bulkReceive
	leads    []transport.Frame // whose rest has no receive yet, in order
	posted   int               // receives in use
	landed   int               // those of them that have ended, and not been taken
	taken    *bulkReceive      // until its Release
}

type bulkSend struct {
	length int // 0 if it is not in use
	flying bool
	pin    runtime.Pinner
}

type bulkReceive struct {
	piece           transport.Frame // without a payload if it is not in use
	standIn, landed bool
	pin             runtime.Pinner
}

func (n *network) sendInBulk(p *peer, h *transport.Header, payload layout.Data) (sent int, ok bool) {
	if s := p.bulk; s != nil {
		if s.flying {
			return 0, false
		}
		sent, s.length, p.bulk = s.length, 0, nil
		return sent, true
	}
	for i := range n.sends {
		if s := &n.sends[i]; s.length == 0 && n.open(p) {
			s.length, s.flying, p.bulk = min(payload.Len(), maxBulk), true, s
			rest := payload.Bytes()[transport.Indivisible:s.length]
			n.held.bytes = appendFrame(n.held.bytes, h, payload.Slice(0, transport.Indivisible), len(rest))
			n.dispatch()
			s.pin.Pin(&rest[0])
			start(firstBulkSend+i, sendBulk, rest, p.rank)
			break
		}
	}
	return 0, false
}

func (s *bulkSend) end() {
	s.flying = false
	s.pin.Unpin()
}

func (b *bulk) expectBulk(lead transport.Frame) { b.leads = append(b.leads, lead) }

// leading reports whether postBulk has work to do.
func (b *bulk) leading() bool { return len(b.leads) > 0 && b.posted < bulks }

// postBulk posts receives for the leads that the caller has seen.
func (n *network) postBulk() {
	for i := 0; n.leading(); i++ {
		r, lead := &n.receives[i], &n.leads[0]
		if r.piece.Payload != nil {
			continue
		}
		var place []byte
		if n.inPlace {
			place = n.owner.Place(lead)
		}
		if r.standIn = len(place) < lead.Missing; r.standIn {
			place = allocate[byte](lead.Missing)
		}
		r.piece = transport.Frame{Header: lead.Header, Peer: lead.Peer, Payload: place[:lead.Missing], Offset: len(lead.Payload)}
		r.pin.Pin(&place[0])
		start(firstBulkReceive+i, receiveBulk, r.piece.Payload, lead.Peer)
		n.leads = slices.Delete(n.leads, 0, 1)
		n.posted++
	}
}

func (b *bulk) land(r *bulkReceive) {
	r.landed = true
	r.pin.Unpin()
	b.landed++
}

func (b *bulk) takeBulk() *transport.Frame {
	i := 0
	for !b.receives[i].landed {
		i++
	}
	b.taken = &b.receives[i]
	b.taken.landed = false
	b.landed--
	return &b.taken.piece
}

func (b *bulk) releaseBulk() {
	if r := b.taken; r != nil {
		if r.standIn {
			free(r.piece.Payload)
		}
		r.piece.Payload, b.taken = nil, nil
		b.posted--
	}
}

func (b *bulk) bulkIdle() bool {
	for i := range b.sends {
		if b.sends[i].flying {
			return false
		}
	}
	return len(b.leads)+b.posted == 0
}
