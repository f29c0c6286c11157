package tcp

import (
	"slices"
	"time"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

const (
	// A payload of up to shortPayload is copied, and may be held back with others
	// until they make a batch. A longer one goes from the caller's memory.
	shortPayload = 8 << 10
	batch        = 32 << 10

	// packedPayload is how much is packed or encrypted at a time, so that the
	// peer can start on it meanwhile.
	packedPayload = 60 << 10

	// Each blocked stream keeps the rest of a frame. With more than so many, frames
	// are kept shorter.
	manyBlocked = 16
)

type sender struct {
	holding []*stream // with frames held back, or not any more
	blocked int       // streams that wait for room
	buffers [][]byte  // that no stream is using
}

func (s *sender) buffer() (b []byte) {
	if last := len(s.buffers) - 1; last >= 0 {
		b, s.buffers = s.buffers[last], s.buffers[:last]
	}
	return b
}

func (s *sender) recycle(b *[]byte) {
	if cap(*b) > 0 && len(s.buffers) < manyBlocked {
		s.buffers = append(s.buffers, (*b)[:0])
	}
	*b = nil
}

// Send implements [transport.Network].
func (n *Network) Send(rank int, h *transport.Header, payload layout.Data) (sent int, ok bool) {
	p, size := n.peers.Get(rank), payload.Len()
	switch {
	case n.finishing:
		return size, true
	case p == nil:
		n.peer(rank)
		go n.callMain(rank)
		return 0, false
	case p.main == nil || p.main.closed:
		return 0, false
	case size > shortPayload:
		return n.sendLong(p, h, payload)
	}
	s := p.main
	if len(s.unsent) > maxPayload+batch {
		return 0, false
	}
	first := len(s.held) == 0
	n.append(s, h, size, payload)
	switch {
	case h.Crossing || s.polls != n.polls || s.blocked || len(s.held) >= batch || !s.continues(n.now(), first):
		n.push(s, nil)
		s.polls, s.last = n.polls, n.now()
	case first && !s.holding:
		s.holding, n.holding = true, append(n.holding, s)
		n.watcher.setPending(true)
	}
	return size, true
}

func (n *Network) sendLong(p *peer, h *transport.Header, payload layout.Data) (sent int, ok bool) {
	s, size := p.main, min(payload.Len(), maxPayload)
	if s.tls != nil || !payload.Contiguous() || n.blocked > manyBlocked {
		size = min(size, packedPayload)
	}
	if h.Loose && !s.local {
		s = n.stripe(p, size)
	}
	if s.blocked {
		return 0, false
	}
	if payload = payload.Slice(0, size); payload.Contiguous() {
		n.append(s, h, size, layout.Data{})
	} else {
		n.append(s, h, size, payload)
	}
	n.push(s, payload.Bytes())
	return size, true
}

// append adds a header and the start of its payload to what s holds.
func (n *Network) append(s *stream, h *transport.Header, length int, start layout.Data) {
	if s.held == nil {
		s.held = n.buffer()
	}
	b := slices.Grow(appendHeader(s.held, h, length), start.Len())
	s.held = b[:len(b)+start.Len()]
	start.Pack(s.held[len(b):])
}

// push sends what s holds, and then tail. It keeps what the socket does not take.
func (n *Network) push(s *stream, tail []byte) {
	if s.unsent == nil && s.tls != nil {
		s.unsent = n.buffer()
	}
	var err error
	switch {
	case s.tls != nil:
		if _, err = s.tls.Write(s.held); err == nil && len(tail) > 0 {
			_, err = s.tls.Write(tail)
		}
	case s.blocked:
		s.unsent = append(append(s.unsent, s.held...), tail...)
	default:
		var taken int
		if taken, err = s.socket.write(s.held, tail); taken < len(s.held)+len(tail) {
			s.unsent = append(n.buffer(), s.held[min(taken, len(s.held)):]...)
			s.unsent = append(s.unsent, tail[max(taken-len(s.held), 0):]...)
			n.setBlocked(s, true)
		}
	}
	n.recycle(&s.held)
	if s.written = true; !n.listening {
		n.listen()
	}
	if err != nil {
		n.broken(s, err)
	} else if len(s.unsent) > 0 && !s.blocked {
		n.drain(s)
	}
}

// drain offers the socket the bytes that wait for it.
func (n *Network) drain(s *stream) {
	taken, err := s.socket.write(s.unsent, nil)
	switch {
	case err != nil:
		n.broken(s, err)
	case taken == len(s.unsent):
		n.recycle(&s.unsent)
	default:
		s.unsent = slices.Delete(s.unsent, 0, taken)
	}
	n.setBlocked(s, len(s.unsent) > 0)
}

func (n *Network) setBlocked(s *stream, blocked bool) {
	if s.blocked == blocked {
		return
	}
	if s.blocked = blocked; blocked {
		n.blocked++
	} else {
		n.blocked--
	}
	n.poller.wantRoom(s.socket, blocked)
}

// Flush implements [transport.Network].
func (n *Network) Flush() {
	if len(n.holding) > 0 {
		n.flush()
	}
}

func (n *Network) flush() {
	now := n.now()
	for _, s := range n.holding {
		if s.holding = false; len(s.held) > 0 {
			s.learn(now)
			n.push(s, nil)
		}
	}
	n.holding = n.holding[:0]
	n.polls++ // which ends every burst
	n.notePending()
}

// A burst is a run of sends to one peer with nothing in between. Its first frame
// leaves at once, and the others together, since a system call costs as much as
// a hundred of them. They leave as soon as the rank polls or waits. If it goes
// off to compute instead, they wait for the watcher, and after that the stream
// holds nothing back for a while.
type burst struct {
	polls       uint          // the network's, at the latest send
	last, since time.Duration // when that was, and when the oldest held frame was sent
	holding     bool          // listed in sender.holding

	shyness, shyUntil time.Duration
}

const (
	burstGap   = 5 * time.Microsecond   // between two sends of a burst, at most
	longest    = 100 * time.Microsecond // that a burst which goes on holds a frame
	maxShyness = 500 * time.Millisecond
)

// continues reports whether a frame may be held, which may be the first to be.
func (b *burst) continues(now time.Duration, first bool) bool {
	if first {
		b.since = now
	}
	gap := now - b.last
	b.last = now
	return gap < burstGap && now-b.since < longest && now >= b.shyUntil
}

// learn notes when the held frames were sent.
func (b *burst) learn(now time.Duration) {
	if now-b.last < longest {
		b.shyness -= b.shyness / 8
		return
	}
	b.shyness = min(max(4*b.shyness, 4*longest), maxShyness)
	b.shyUntil = now + b.shyness
}
