package shm

import (
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// A slot is the first cache line of a frame in a ring. The receiver polls the
// stamp in place, so a short frame reaches it in one line.
type slot struct {
	stamp   atomic.Uint32 // published | gap<<24 | kind<<16 | the frame's number
	tag     int32
	context uint64
	check   uint64
	size    uint32
	length  uint16 // of the payload
	cell    cell   // holds the payload; if 0, the ring does
	_       [transport.Indivisible]byte
}

const (
	published  = 1 << 31
	slotHeader = line - transport.Indivisible

	// maxInline is the longest payload that is faster in the ring than in a cell.
	maxInline = 512
	// cellsPerRing keeps a peer that does not receive from draining the pool.
	cellsPerRing = 16
	// lookahead is the number of lines that the sender of a stream keeps claimed.
	lookahead = 12
)

// A ring carries frames one way. Positions in it count bytes and never wrap.
// Frames do not wrap either: one that meets the end of the ring is cut short.
type ring struct {
	bytes []byte
	slots []slot // the same memory
}

func newRing(memory []byte) ring { return ring{memory, layout.As[slot](memory)} }

func (r *ring) size() uint64            { return uint64(len(r.bytes)) }
func (r *ring) offset(at uint64) uint64 { return at & (r.size() - 1) }
func (r *ring) slot(at uint64) *slot    { return &r.slots[r.offset(at)/line] }

// payload returns the memory of a payload that is not in a cell. One that does
// not fit in the slot starts after it, so that the polled line is written last.
func (r *ring) payload(at uint64, length int) []byte {
	if length <= transport.Indivisible {
		return r.bytes[r.offset(at)+slotHeader:][:length]
	}
	return r.bytes[r.offset(at)+line:][:length]
}

// span returns how far the next frame lies from one that starts at the given
// position. A frame that is not part of a stream leaves a gap of varying length,
// or the receiver's prefetcher would take the sender's next lines from it.
func (r *ring) span(at uint64, length int, c cell, gap uint64) uint64 {
	n := uint64(line)
	if c != 0 {
		n = r.size() / cellsPerRing
	} else if length > transport.Indivisible {
		n += (uint64(length) + line - 1) &^ (line - 1)
	}
	return min(n+gap*line, r.size()/4, r.size()-r.offset(at))
}

// gapAfter returns the gap, in lines, after the frame with this number.
func gapAfter(number uint16) uint64 { return 6 + uint64(number*0x9e37)>>13 }

// push sends as much of payload as fits in one frame of the ring.
func (c *channel) push(h *transport.Header, payload layout.Data, cells *stash) (n int, ok bool) {
	r := &c.outRing
	// The longest frame takes a quarter of the ring, and the next stamp a line.
	if need := c.tail + r.size()/4 + line; need > c.room {
		if c.room = c.out.head.Load() + r.size(); need > c.room {
			return 0, false
		}
	}
	var (
		carrier cell
		space   []byte
	)
	if n = payload.Len(); n > maxInline {
		carrier = cells.get()
	}
	if carrier != 0 {
		n = min(n, cellSize)
		space = cells.bytes(carrier)[:n]
	} else {
		n = min(n, max(int(min(r.size()-r.offset(c.tail), r.size()/4))-line, transport.Indivisible))
		space = r.payload(c.tail, n)
	}
	var gap uint64
	if carrier == 0 && c.myTurn {
		gap = gapAfter(c.sent)
	}
	s, next := r.slot(c.tail), c.tail+r.span(c.tail, n, carrier, gap)
	if carrier == 0 && !c.myTurn {
		// The receiver's prefetcher keeps taking the lines that we need next.
		kernel.PrefetchWrite(&r.bytes[r.offset(next)], lookahead)
	}
	// The receiver will poll the next slot, where old payload could pass for a stamp.
	kernel.StoreRelease(&r.slot(next).stamp, 0)
	payload.Pack(space)
	s.tag, s.context, s.check, s.size, s.length, s.cell = h.Tag, h.Context, h.Check, h.Size, uint16(n), carrier
	stamp := published | uint32(gap)<<24 | uint32(h.Kind)<<16 | uint32(c.sent)
	if c.unfenced = n < payload.Len(); c.unfenced {
		kernel.StoreRelease(&s.stamp, stamp)
	} else {
		s.stamp.Store(stamp)
	}
	if carrier != 0 || gap != 0 {
		c.claimAhead(next, n, carrier)
	}
	c.tail, c.shunned = next, max(c.shunned, 1)-1
	return n, true
}

// claimAhead takes the lines that a frame at the given position would write, if
// it is like the last one.
func (c *channel) claimAhead(at uint64, length int, carrier cell) {
	r, gap := &c.outRing, uint64(0)
	if carrier == 0 {
		if gap = gapAfter(c.sent + 1); length > transport.Indivisible {
			kernel.PrefetchWrite(&r.bytes[r.offset(at+line)], min(length+line-1, maxInline)/line)
		}
	}
	kernel.PrefetchWrite(&r.bytes[r.offset(at+r.span(at, length, carrier, gap))], 1)
}

func (c *channel) read(f *transport.Frame, s *slot, stamp uint32, cells *stash) {
	f.Context, f.Check, f.Tag, f.Size, f.Kind = s.context, s.check, s.tag, s.size, uint8(stamp>>16)
	f.Peer, c.current, c.lines = c.peer, s, 0
	if s.cell != 0 {
		f.Payload = cells.bytes(s.cell)[:s.length]
		if r := &c.inRing; s.length == cellSize { // more is likely to follow
			kernel.Prefetch(&r.bytes[r.offset(c.head+r.span(c.head, cellSize, s.cell, 0))], 1)
		}
	} else {
		f.Payload = c.inRing.payload(c.head, int(s.length))
		if s.length > transport.Indivisible {
			c.lines = int(min(s.length, maxInline)+line-1) / line
		}
	}
}

// advance passes the current frame. Room is given back a quarter of the ring
// at a time, and advance reports when that happens.
func (c *channel) advance(cells *stash) bool {
	s, before := c.current, c.head
	if s.cell != 0 {
		cells.put(s.cell)
	}
	c.head = before + c.inRing.span(before, int(s.length), s.cell, uint64(s.stamp.Load()&^published>>24))
	if before^c.head < c.inRing.size()/4 {
		return false
	}
	c.in.head.Store(c.head)
	return true
}
