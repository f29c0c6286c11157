package shm

import (
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// A pairHeader precedes the two rings in the memory that two ranks share.
// Index 0 is for frames from the lower rank.
type pairHeader struct {
	mailboxes [2]mailbox // together on one cache line
	_         [line]byte
	lanes     [2]lane
}

const pairHeaderSize = apart + 2*2*apart

// A lane is what a receiver tells the sender of one direction.
type lane struct {
	watched atomic.Uint32 // 0 if the sender must ring the doorbell
	_       [apart - 4]byte
	head    atomic.Uint64 // ring bytes given back
	_       [apart - 8]byte
}

// A channel is one rank's private view of the memory that it shares with a
// peer. Frames take the mailbox or the ring, and are numbered so that the
// receiver can merge the two in order.
type channel struct {
	_ kernel.Apart

	peer      int
	peerArmed *atomic.Uint32
	peerIdle  *atomic.Uint32
	in, out   *lane
	watching  bool // it is in Endpoint.watched
	lines     int  // that the last frame took in inRing, beyond its slot
	idle      uint // polls since the last frame

	sent, received uint16 // frame numbers; far fewer than 1<<16 are ever in flight

	inbox, outbox *mailbox
	flags         uint32 // the last value of outbox.flags
	pace          pace
	asking        bool  // nothing has arrived since a frame that asks was sent
	shunned       uint8 // for so many frames, the mailbox is not used
	myTurn        bool  // a frame has arrived since the last was sent

	inRing, outRing ring
	tail, room      uint64        // outRing is written up to tail, and known to be free up to room
	head            uint64        // inRing is read up to here
	unfenced        bool          // the last frame was published without a fence
	fence           atomic.Uint32 // changed only for the fence that this is
	current         *slot         // holds the frame that peek found; nil if the mailbox does

	_ kernel.Apart
}

func newChannel(memory []byte, rank, peer int) *channel {
	header := &layout.As[pairHeader](memory)[0]
	rings := memory[pairHeaderSize:]
	size := len(rings) / 2
	out, in := 0, 0 // a rank reads what it sends to itself
	if rank < peer {
		in = 1
	} else if rank > peer {
		out = 1
	}
	return &channel{
		peer: peer, myTurn: true,
		in: &header.lanes[in], inbox: &header.mailboxes[in], inRing: newRing(rings[in*size:][:size]),
		out: &header.lanes[out], outbox: &header.mailboxes[out], outRing: newRing(rings[out*size:][:size]),
	}
}

// peek describes the next frame in f, if there is one.
func (c *channel) peek(f *transport.Frame, cells *stash) bool {
	if flags, ok := c.mail(); ok {
		c.collect(f, flags)
		return true
	}
	s := c.inRing.slot(c.head)
	if stamp := s.stamp.Load(); stamp&published != 0 && uint16(stamp) == c.received {
		c.read(f, s, stamp, cells)
		return true
	}
	return false
}
