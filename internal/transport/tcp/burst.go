package tcp

import "github.com/parley-mpi/parley/internal/transport"

// A burst is the state of a stream that may hold frames back.
type burst struct {
	transport.Burst
	polls   uint // the network's, when frames last left
	holding bool // listed in sender.holding
}

// inBurst reports whether a frame may be held back.
func (n *Network) inBurst(s *stream, h *transport.Header) bool {
	return !h.Crossing && s.polls == n.polls && !s.blocked && s.Continues(n.now())
}

// hold makes sure that what s holds back will be sent.
func (n *Network) hold(s *stream) {
	if !s.holding {
		s.holding, n.holding = true, append(n.holding, s)
		n.watcher.setPending(true)
	}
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
			s.Learn(now)
			n.push(s, nil)
		}
	}
	n.holding = n.holding[:0]
	n.polls++ // which ends every burst
	n.notePending()
}
