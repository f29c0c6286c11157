package transport

import "time"

// A Burst is a run of sends to one peer with nothing in between. A network sends
// its first frame at once, and the others together, since a packet costs as much
// as a hundred short frames. They leave as soon as the rank polls or waits. If it
// goes off to compute instead, they wait until the network wakes it, and after
// that nothing is held back for a while.
type Burst struct {
	since, last       time.Duration // when frames last left, and when the latest was sent
	shyness, shyUntil time.Duration
}

const (
	burstGap   = 5 * time.Microsecond   // between two sends of a burst, at most
	longest    = 100 * time.Microsecond // that a burst which goes on holds a frame
	maxShyness = 100 * time.Millisecond // some fifty times what a wake-up takes
)

// Begin notes that frames have left.
func (b *Burst) Begin(now time.Duration) { b.since, b.last = now, now }

// Continues reports whether a frame that is sent now may be held back.
func (b *Burst) Continues(now time.Duration) bool {
	gap := now - b.last
	b.last = now
	return gap < burstGap && now-b.since < longest && now >= b.shyUntil
}

// Learn notes that held frames are about to leave, though the burst has not filled.
func (b *Burst) Learn(now time.Duration) {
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
