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
	stamp   atomic.Uint32 // published | kind<<16 | the frame's number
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

// next returns the position that follows a frame.
func (r *ring) next(at uint64, length int, c cell) uint64 {
	switch {
	case c != 0:
		return at + min(r.size()/cellsPerRing, r.size()-r.offset(at))
	case length <= transport.Indivisible:
		return at + line
	}
	return at + line + (uint64(length)+line-1)&^(line-1)
}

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
	s, next := r.slot(c.tail), r.next(c.tail, n, carrier)
	if carrier != 0 {
		kernel.PrefetchWrite(&r.bytes[r.offset(next)], 1)
	} else if !c.myTurn {
		// The receiver's prefetcher keeps taking the lines that we need next.
		kernel.PrefetchWrite(&r.bytes[r.offset(next)], lookahead)
	}
	// The receiver will poll the next slot, where old payload could pass for a stamp.
	kernel.StoreRelease(&r.slot(next).stamp, 0)
	payload.Pack(space)
	s.tag, s.context, s.check, s.size, s.length, s.cell = h.Tag, h.Context, h.Check, h.Size, uint16(n), carrier
	stamp := published | uint32(h.Kind)<<16 | uint32(c.sent)
	if c.unfenced = n < payload.Len(); c.unfenced {
		kernel.StoreRelease(&s.stamp, stamp)
	} else {
		s.stamp.Store(stamp)
	}
	c.tail, c.shunned = next, max(c.shunned, 1)-1
	return n, true
}

func (c *channel) read(f *transport.Frame, s *slot, stamp uint32, cells *stash) {
	f.Context, f.Check, f.Tag, f.Size, f.Kind = s.context, s.check, s.tag, s.size, uint8(stamp>>16)
	f.Peer, c.current = c.peer, s
	if s.cell != 0 {
		f.Payload = cells.bytes(s.cell)[:s.length]
		if r := &c.inRing; s.length == cellSize { // more is likely to follow
			kernel.Prefetch(&r.bytes[r.offset(r.next(c.head, cellSize, s.cell))], 1)
		}
	} else {
		f.Payload = c.inRing.payload(c.head, int(s.length))
	}
}

// advance passes the current frame. Room is given back a quarter of the ring
// at a time, and advance reports when that happens.
func (c *channel) advance(cells *stash) bool {
	s, before := c.current, c.head
	if s.cell != 0 {
		cells.put(s.cell)
	}
	c.head = c.inRing.next(before, int(s.length), s.cell)
	if before^c.head < c.inRing.size()/4 {
		return false
	}
	c.in.head.Store(c.head)
	return true
}
