package shm

import (
	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/transport"
)

// asks reports whether a frame of n bytes looks like a turn in a conversation,
// and is short enough for the timing of its reply to matter.
func (c *channel) asks(h *transport.Header, n int) bool {
	return c.myTurn && !h.Crossing && c.shunned == 0 && n <= 8<<10
}

// awaitReply pauses before a poll. The first also fetches the reply's payload,
// on the guess that it is like the last.
func (c *channel) awaitReply() {
	if c.pace.pause(); c.pace.pauses == 1 && c.lines > 0 {
		kernel.Prefetch(&c.inRing.bytes[c.inRing.offset(c.head+line)], c.lines)
	}
}

// A pace times the first poll for a reply. A poll just before the peer's write
// takes the line away from it, and makes the reply later by a third or
// more. The best moment depends on the distance
// between the cores and on the peer's program, so it is learnt: a little sooner
// after a poll that finds the reply, and rather later after one that does not.
type pace struct {
	delay  int // in fractions of a kernel.Delay step
	pauses int // since the frame was sent
}

const (
	fractions = 4
	// With a higher ratio, two ranks would outbid each other up to the limit.
	sooner, later = 1, 8
	maxDelay      = 600 * fractions // about half a microsecond
	// A reply that takes more polls than this was not held up by them.
	promptPauses = 24
)

func (p *pace) pause() {
	if p.pauses++; p.pauses == 1 {
		kernel.Delay(p.delay / fractions)
	} else {
		kernel.Pause()
	}
}

// learn adjusts the delay for the way in which the last reply was found.
func (p *pace) learn() {
	switch {
	case p.pauses == 0:
	case p.pauses == 1:
		p.delay = max(p.delay-sooner, 0)
	case p.pauses <= promptPauses:
		p.delay = min(p.delay+later, maxDelay)
	default:
		p.delay -= p.delay / 8
	}
	p.pauses = 0
}
