package tcp

import (
	"time"

	"github.com/parley-mpi/parley/internal/transport"
)

// A burst is a run of sends to one peer with nothing in between. Its first frame
// leaves at once, and the others together, since a packet costs as much as a
// hundred short frames. They leave as soon as the rank polls or waits. If it goes
// off to compute instead, they wait for the watcher, and after that the stream
// holds nothing back for a while.
type burst struct {
	polls       uint          // the network's, when frames last left
	since, last time.Duration // when that was, and when the latest frame was sent
	holding     bool          // listed in sender.holding

	shyness, shyUntil time.Duration
}

const (
	burstGap   = 5 * time.Microsecond   // between two sends of a burst, at most
	longest    = 100 * time.Microsecond // that a burst which goes on holds a frame
	maxShyness = 100 * time.Millisecond // some fifty times what the watcher takes
)

// inBurst reports whether a frame may be held back.
func (n *Network) inBurst(s *stream, h *transport.Header) bool {
	if h.Crossing || s.polls != n.polls || s.blocked {
		return false
	}
	now := n.now()
	gap := now - s.last
	s.last = now
	return gap < burstGap && now-s.since < longest && now >= s.shyUntil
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
			s.learn(now)
			n.push(s, nil, false)
		}
	}
	n.holding = n.holding[:0]
	n.polls++ // which ends every burst
	n.notePending()
}

// learn notes when the held frames were sent.
func (b *burst) learn(now time.Duration) {
	if now-b.last < longest {
		b.shyness -= b.shyness / 8
		return
	}
	if now-b.shyUntil > maxShyness {
		b.shyness = 0
	}
	b.shyness = min(max(4*b.shyness, 4*longest), maxShyness)
	b.shyUntil = now + b.shyness
}
