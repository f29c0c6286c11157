//go:build site

package site

import (
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

const (
	parcels     = 64 // that a rank can have on their way
	peerParcels = 16 // of those, to one peer

	// MPI may take any number of short messages, and keep them for a receiver that
	// is not ready. So one parcel in so many is sent synchronously, and the next
	// such has to wait for it.
	confirmEvery = 32

	// Frames are held back in a burst until they make a batch, which is short
	// enough for any library to send at once.
	batch = 4000
)

type sender struct {
	parcels [parcels]parcel
	spare   []*parcel // the last is the most likely to be in the cache
	held    *parcel   // which is being filled, or nil
}

type parcel struct {
	id        int
	bytes     []byte
	to        *peer
	confirmed bool
}

func (n *network) Send(rank int, h *transport.Header, payload layout.Data) (sent int, ok bool) {
	if n.census != nil || n.closed {
		return payload.Len(), true
	}
	p := n.peers.Get(rank)
	if p == nil {
		p = &peer{rank: rank}
		n.peers.Put(rank, p)
	}
	if h.Loose && n.inPlace && payload.Contiguous() && payload.Len() >= minBulk {
		return n.sendInBulk(p, h, payload)
	}
	if !n.open(p) {
		return 0, false
	}
	c := n.held
	sent = min(payload.Len(), parcelSize-len(c.bytes)-headerSize)
	c.bytes = appendFrame(c.bytes, h, payload.Slice(0, sent), 0)
	if len(c.bytes) >= batch || !h.Followed && (h.Crossing || p.polls != n.polls || !p.Continues(n.now())) {
		n.dispatch()
	}
	if sent < payload.Len() {
		n.polls++ // so that the payload's end is not held back
	}
	n.notePending()
	return sent, true
}

// open sees to it that the held parcel is for p, if there is room for one.
func (n *network) open(p *peer) bool {
	if n.held != nil {
		if n.held.to == p {
			return true
		}
		n.Flush()
	}
	last := len(n.spare) - 1
	if last < 0 || p.flying == peerParcels || p.confirming && (p.parcels+1)%confirmEvery == 0 {
		return false
	}
	c := n.spare[last]
	if c.bytes == nil {
		c.bytes = allocate[byte](parcelSize)
	}
	c.bytes, c.to = c.bytes[:0], p
	n.held, n.spare = c, n.spare[:last]
	return true
}

// dispatch sends the held parcel.
func (n *network) dispatch() {
	c, p, what := n.held, n.held.to, send
	n.held = nil
	p.parcels++
	p.flying++
	if c.confirmed = p.parcels%confirmEvery == 0; c.confirmed {
		p.confirming, what = true, sendConfirmed
	}
	if start(c.id, what, c.bytes, p.rank) {
		n.recycle(c)
	}
	p.polls = n.polls
	p.Begin(n.now())
}

func (n *network) recycle(c *parcel) {
	if c.to.flying--; c.confirmed {
		c.to.confirming = false
	}
	n.spare = append(n.spare, c)
}

func (n *network) Flush() {
	if n.held != nil && !n.closed {
		n.held.to.Learn(n.now())
		n.dispatch()
		n.notePending()
	}
	n.polls++
}
