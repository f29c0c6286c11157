// Package transport is the contract between the engine and whatever carries
// its frames. A transport knows nothing of matching or of MPI: it delivers
// frames reliably, and in order between each pair of ranks.
package transport

import (
	"sync/atomic"
	"time"

	"github.com/parley-mpi/parley/internal/layout"
)

// A Header travels unchanged with each frame. The engine gives the fields
// their meaning.
type Header struct {
	Context uint64
	Check   uint64
	Tag     int32
	Size    uint32 // costs nothing to carry when it equals the payload's length
	Kind    uint8

	// The rest does not travel.

	// Crossing says that peers are likely to be sending at the same moment.
	Crossing bool
	// Loose lets the frame arrive after later ones. If it finds no room, it is
	// offered again, unchanged, before any other such frame for the peer.
	Loose bool
	// Followed says that another frame for the peer comes next.
	Followed bool
}

// A Frame is a header and payload that have arrived from Peer. A [Network] may
// deliver a payload longer than [Indivisible] in pieces, each with the header.
type Frame struct {
	Header
	Peer    int
	Payload []byte

	Offset, Missing int // bytes in earlier pieces, and in later ones
}

// Indivisible is the longest payload that is never split.
const Indivisible = 32

// Forever is the timeout of a Sleep that only a Wake ends.
const Forever time.Duration = -1

// A Carrier moves frames, and never blocks. The caller serializes its calls.
type Carrier interface {
	// Send sends a frame with the first n bytes of payload, which is the
	// caller's again on return. It sends at least min(payload.Len(),
	// Indivisible) bytes, unless ok is false: then there was no room, and there
	// will be once the peer has received what is on its way. After a part, the
	// caller must go on to the rest, or a sleeping peer may not be woken.
	Send(peer int, h *Header, payload layout.Data) (n int, ok bool)

	// Receive returns the next frame from any peer, or nil. The caller may
	// Send, but must Release the frame before it calls Receive again.
	Receive() *Frame

	// Release ends the life of the frame that Receive returned.
	Release()

	// Pause lets the moment pass, under a microsecond, after which a spinning
	// caller had best call Receive, given how often it has in vain. Peer is
	// the rank whose answer alone it waits for, or negative. That one Receive
	// may overlook other peers.
	Pause(peer, polls int)

	// Arm asks for one Wake of this rank when a frame or room to send appears.
	// What appeared before Arm wakes nobody, so the caller must look once more.
	Arm()

	// Disarm withdraws the request of Arm, which spares peers the cost of it.
	Disarm()
}

// A Transport is one rank's end of the job's connections, including the one to
// itself. Sleep and Wake may be called at any time.
type Transport interface {
	Carrier

	// Wake ends rank's present or next Sleep. It does nothing for a rank on
	// another host, whose own network wakes it for frames that it neglects.
	Wake(rank int)

	// Sleep blocks until a Wake or the timeout, and reports which it was. It
	// has one caller at a time, and may end early.
	Sleep(timeout time.Duration) (woken bool)

	// Direct returns the means to reach peers' memory, or nil.
	Direct() Direct

	// Network returns the part that reaches other hosts, or nil. Frames still
	// go through the Transport.
	Network() Network
}

// An Address names a byte in some rank's memory. Adding n to it names the byte
// n places on. Zero names nothing.
type Address uint64

// A Cost is what a direct copy takes beyond the copying itself.
type Cost uint8

// The costs, from least to most.
const (
	Free    Cost = iota
	PerCall      // a system call
	PerPage      // and so much for each page that two copies through frames are faster
)

// Words is the number of shared words that each rank has.
const Words = 64

// A Copier copies from and to an address that [Direct.Reaches] has approved.
// After a failure, the destination's contents are undefined.
type Copier interface {
	Read(peer int, dst []byte, src Address) error
	Write(peer int, dst Address, src []byte) error

	// ReadSpans and WriteSpans copy from and to as many bytes in several places,
	// with one call. There are at most 1,024, in a buffer that cannot be mapped.
	ReadSpans(peer int, dst []byte, src []Span) error
	WriteSpans(peer int, dst []Span, src []byte) error
}

// A Span is some contiguous bytes of a rank's memory.
type Span struct {
	Address uintptr
	Len     int
}

// Direct copies between the buffers of two ranks without a stop in between.
// Read and Write may run concurrently with any call; the caller serializes the
// others along with those of the Transport.
type Direct interface {
	// Expose returns the address by which peers may try to reach buf, which
	// the caller keeps alive and off the stack for as long as they do.
	Expose(buf []byte) (Address, Cost)

	// Reaches reports whether Read and Write are worth trying at an address that
	// the peer has given. Where the cost was Free, Read works even if they are not.
	Reaches(peer int, a Address) bool

	Copier

	// Map returns the n bytes at an address that Reaches has approved, or nil
	// if loads and stores cannot reach them.
	Map(peer int, a Address, n int) []byte

	// Word returns the i'th of rank's words, which peers share.
	Word(rank, i int) *atomic.Uint64
}
