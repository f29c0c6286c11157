package shm

import "github.com/parley-mpi/parley/internal/kernel"

// A pace times the first poll for the reply to a frame in the mailbox. A poll
// between the peer's read and its write takes the line away from it, and makes
// the reply later by a third or more. The best moment depends on the distance
// between the cores and on the peer's program, so it is learnt: a little sooner
// after a poll that finds the reply, and rather later after one that does not.
type pace struct {
	delay  int // in fractions of a kernel.Delay step
	pauses int // since the frame was posted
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
