package shm

import (
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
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

// post sends a frame through the mailbox, if it suits. Only a conversation
// does: in a stream, the line would bounce for every few frames.
func (c *channel) post(h *transport.Header, payload layout.Data) bool {
	box, n := c.outbox, payload.Len()
	if n > len(box.payload) || h.Size != uint32(n) || !c.myTurn || unread(c.flags, c.inbox.flags.Load()) {
		return false
	}
	payload.Pack(box.payload[:n])
	box.tag, box.context, box.check = h.Tag, h.Context, h.Check
	c.flags = c.flags&(posted|acknowledged) ^ posted | uint32(c.sent) | uint32(n)<<lengthShift | uint32(h.Kind)<<kindShift
	box.flags.Store(c.flags)
	c.sent++
	c.myTurn = false
	return true
}

func (c *channel) collect(f *transport.Frame, flags uint32) {
	box, n := c.inbox, flags>>lengthShift&15
	f.Context, f.Check, f.Tag, f.Size, f.Kind = box.context, box.check, box.tag, n, uint8(flags>>kindShift)
	f.Peer, f.Payload = c.peer, box.payload[:n]
	c.current = nil
}

func (c *channel) acknowledge() {
	c.flags ^= acknowledged
	kernel.StoreRelease(&c.outbox.flags, c.flags)
}
