package tcp

import (
	"slices"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

const (
	// A payload of up to shortPayload is copied, and may be held back with others
	// until they make a batch. A longer one goes from the caller's memory.
	shortPayload = 8 << 10
	batch        = 52 << 10

	// packedPayload is how much is packed or encrypted at a time, so that the
	// peer can start on it meanwhile.
	packedPayload = 60 << 10

	// What a socket does not take of a frame has to be copied, so a payload
	// longer than boldPayload is cut to the room that there is.
	boldPayload = 64 << 10

	maxUnsent    = 256 << 10 // past which a stream takes no short frames either
	spareBuffers = 16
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
	if cap(*b) > 0 && len(s.buffers) < spareBuffers {
		s.buffers = append(s.buffers, (*b)[:0])
	}
	*b = nil
}

// Send implements [transport.Network].
func (n *Network) Send(rank int, h *transport.Header, payload layout.Data) (sent int, ok bool) {
	p, size := n.peers.Get(rank), payload.Len()
	switch {
	case n.finishing.Load():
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
	if len(s.unsent) > maxUnsent {
		return 0, false
	}
	n.append(s, h, size, payload)
	if h.Followed || len(s.held) < batch && n.inBurst(s, h) {
		n.hold(s)
	} else {
		n.push(s, nil)
	}
	return size, true
}

func (n *Network) sendLong(p *peer, h *transport.Header, payload layout.Data) (sent int, ok bool) {
	s, size := p.main, min(payload.Len(), maxPayload)
	striped := h.Loose && !s.local
	if striped {
		if s = p.stripe(); p.width() > 1 {
			size = min(size, stripedPayload)
		}
	}
	switch {
	case s.blocked:
		return 0, false
	case s.tls != nil || !payload.Contiguous():
		size = min(size, packedPayload)
	case size > boldPayload:
		size = min(size, max(s.socket.room(), boldPayload))
	}
	if striped {
		n.sample(p, size)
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
	s.polls = n.polls
	s.Begin(n.now())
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
		n.disfavour(s)
		n.blocked++
	} else {
		n.blocked--
	}
	n.poller.wantRoom(s.socket, blocked)
}
