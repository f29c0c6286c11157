package tcp

import (
	"errors"
	"io"
	"syscall"

	"github.com/parley-mpi/parley/internal/transport"
)

const (
	readSize = 64 << 10

	// After a long frame another is likely, so only this much is read before it
	// is known where that belongs.
	peekSize    = 1 << 10
	longPayload = 16 << 10

	// Of the polls for one stream's frame, one in so many looks at all streams.
	wideTurn = 8

	// longStreak is enough reads to make up for favouring a stream.
	longStreak = 32
)

// A receiver reads one stream at a time, into one buffer.
type receiver struct {
	memory   []byte
	in       []byte // the part that has been read and not decoded
	source   *stream
	ready    []*stream // that may have bytes, from index next on
	next     int
	expected *stream // is all that the next Receive need look at
	polls    uint
	streak   int  // reads in a row that found source's bytes
	favoured bool // source is the poller's favourite
}

// Pause implements [transport.Network]. A poll is pause enough.
func (n *Network) Pause(rank, _ int) {
	if n.expected = n.source; rank >= 0 {
		if p := n.peers.Get(rank); p != nil {
			n.expected = p.main
		}
	}
}

// Receive implements [transport.Network].
func (n *Network) Receive() *transport.Frame {
	n.Flush()
	n.watcher.attend()
	if n.inbox.filled.Load() {
		n.inbox.run()
	}
	n.polls++
	expected := n.expected
	n.expected = nil
	for looked := false; n.open > 0; {
		if len(n.in) > 0 && n.decode() {
			return &n.source.piece
		}
		if drained := n.next == len(n.ready); !looked && (drained || n.polls%wideTurn == 0) {
			looked = true
			n.look(expected)
		}
		if n.next == len(n.ready) {
			break
		}
		s := n.ready[n.next]
		n.next++
		if s.listed = false; !s.closed && n.read(s) {
			return &s.piece
		}
	}
	n.notePending()
	return nil
}

// Release implements [transport.Network].
func (n *Network) Release() { n.notePending() }

// notePending tells the watcher of work that no socket shows.
func (n *Network) notePending() {
	n.watcher.setPending(n.open > 0 && len(n.in)+len(n.ready)-n.next+len(n.holding) > 0)
}

// look lists the streams that may have bytes, and serves those that have room.
// Where just one is likely to, a read finds out in half the system calls.
func (n *Network) look(expected *stream) {
	n.ready, n.next = n.ready[:copy(n.ready, n.ready[n.next:])], 0
	switch {
	case n.blocked > 0:
	case len(n.streams) == 1:
		n.list(n.streams[0])
		return
	case expected != nil && n.polls%wideTurn != 0:
		n.list(expected)
		return
	}
	for _, e := range n.poller.poll() {
		s := n.streams[e.stream]
		if e.room && s.blocked {
			n.drain(s)
			n.forestall()
		}
		if e.bytes {
			n.list(s)
		}
	}
}

// forestall gives the wake-up that Arm has asked for. The watcher would not, as the
// bytes or the room that it waits for are gone before it has seen them.
func (n *Network) forestall() {
	if armed := &n.watcher.armed; armed.Load() && armed.Swap(false) {
		n.owner.Wake()
	}
}

func (n *Network) list(s *stream) {
	if !s.listed {
		s.listed, n.ready = true, append(n.ready, s)
	}
}

// decode reports whether what has been read holds another piece.
func (n *Network) decode() bool {
	s := n.source
	rest, ok, err := s.decode(n.in)
	if n.in = rest; err != nil {
		n.broken(s, err)
	} else if !ok {
		s.partial, n.in = append(s.partial, rest...), nil
	}
	return ok
}

// read reads what a stream has. It reports whether a piece went straight into
// its place; any other bytes are left to decode.
func (n *Network) read(s *stream) bool {
	if n.memory == nil {
		n.memory = make([]byte, readSize)
	}
	var place []byte
	f, size := &s.piece, readSize
	if f.Missing > 0 {
		place = n.owner.Place(f)
		place = place[:min(len(place), f.Missing)]
	}
	if len(place) == f.Missing && f.Offset+len(f.Payload)+f.Missing >= longPayload {
		size = peekSize
	}
	kept := copy(n.memory, s.partial)
	got, err := s.read(place, n.memory[kept:size])
	if err != nil {
		n.broken(s, err)
	}
	if got == 0 || err != nil {
		return false
	}
	if s.tls != nil {
		n.list(s) // the socket does not show what TLS has read ahead
	}
	n.forestall()
	placed := min(got, len(place))
	n.heard(s)
	n.in, s.partial = n.memory[:kept+got-placed], s.partial[:0]
	if placed > 0 {
		s.proceed(place[:placed])
	}
	return placed > 0
}

// heard makes s the source, and the poller's favourite if it has long been that.
func (n *Network) heard(s *stream) {
	if s != n.source {
		n.disfavour(n.source)
		n.source, n.streak = s, 0
	}
	if n.streak++; n.streak > longStreak && !n.favoured && !s.blocked {
		n.favoured = n.poller.favour(s.socket) == nil
		n.watcher.recall()
	}
}

func (n *Network) disfavour(s *stream) {
	if s == n.source && n.favoured {
		n.favoured, n.streak = false, 0
		if err := n.poller.favour(nil); err != nil {
			go n.fail(s.peer.rank, "cannot poll its connection to", err)
		}
	}
}

// errClosed is what the end of a stream means before its goodbye.
var errClosed = errors.New("the peer has closed it")

// read fills first and then second, with as much as has arrived or less.
func (s *stream) read(first, second []byte) (n int, err error) {
	switch {
	case s.tls == nil:
		n, err = s.socket.read(first, second)
	case len(first) > 0:
		n, err = s.tls.Read(first)
	default:
		n, err = s.tls.Read(second)
	}
	switch {
	case err == nil || errors.Is(err, syscall.EAGAIN):
		return n, nil
	case errors.Is(err, io.EOF):
		return 0, errClosed
	}
	return 0, err
}
