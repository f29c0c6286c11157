package shm

import (
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/transport"
)

// A mailbox holds one short frame in half a cache line; the other half is the
// mailbox of the opposite direction. Reading a message thus fetches the line
// that the reply goes in, and an exchange moves one line where rings move two.
// Only the sender writes its half.
type mailbox struct {
	flags   atomic.Uint32
	tag     int32
	context uint64
	check   uint64
	payload [8]byte
}

// The low 16 bits of a mailbox's flags are the frame's number.
const (
	posted       = 1 << 16 // flips with each frame put in this mailbox
	acknowledged = 1 << 17 // flips with each frame taken from the opposite one
	lengthShift  = 20
	kindShift    = 24
)

// unread reports whether a mailbox holds a frame, given its flags and those of
// the opposite mailbox.
func unread(flags, opposite uint32) bool { return (flags^opposite>>1)&posted != 0 }

// suits reports whether a frame that asks fits the mailbox. No other should take
// it: in a stream, the line would bounce for every few frames.
func (c *channel) suits(h *transport.Header, n int) bool {
	return n <= len(c.outbox.payload) && h.Size == uint32(n) && !unread(c.flags, c.inbox.flags.Load())
}

// post publishes the outbox, whose payload has been written.
func (c *channel) post(h *transport.Header) {
	box := c.outbox
	box.tag, box.context, box.check = h.Tag, h.Context, h.Check
	c.flags = c.flags&(posted|acknowledged) ^ posted | uint32(c.sent) | h.Size<<lengthShift | uint32(h.Kind)<<kindShift
	box.flags.Store(c.flags)
}

// answered notes the first frame to arrive after a post. If it has crossed ours,
// the ranks are sending at the same time, and would only fight over the line.
func (c *channel) answered() {
	if c.asking = false; unread(c.flags, c.inbox.flags.Load()) {
		c.shunned, c.pace.pauses = 255, 0
	}
}

// mail reports whether the inbox holds the next frame.
func (c *channel) mail() (flags uint32, ok bool) {
	flags = c.inbox.flags.Load()
	return flags, unread(flags, c.flags) && uint16(flags) == c.received
}

func (c *channel) collect(f *transport.Frame, flags uint32) {
	box, n := c.inbox, flags>>lengthShift&15
	f.Context, f.Check, f.Tag, f.Size, f.Kind = box.context, box.check, box.tag, n, uint8(flags>>kindShift)
	f.Peer, f.Payload = c.peer, box.payload[:n]
	c.current, c.lines = nil, 0
}

func (c *channel) acknowledge() {
	c.flags ^= acknowledged
	kernel.StoreRelease(&c.outbox.flags, c.flags)
}
