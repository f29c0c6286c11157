package tcp

import "time"

// One connection may not fill a network that limits each flow, as clouds and
// bonded links do. So once a peer's stream has been full, the streams are doubled
// for as long as that makes long messages a good deal faster. A trial that fails
// may have met noise, and is repeated after ever longer rests.
const (
	maxStripes  = 8 // with the main stream
	worthwhile  = 1.3
	longestRest = 256 // samples

	// A rate is measured over at least this long and this much. It includes the
	// waits between messages, in which the sockets' buffers drain.
	sampleTime  = 100 * time.Millisecond
	sampleBytes = 4 << 20

	// stripedPayload spreads even a message of a few MiB over all streams.
	stripedPayload = 256 << 10
)

// stripes are the further streams on which a peer is sent loose frames.
type stripes struct {
	extra []*stream
	asked int // for so many, though a call may fail
	turn  int
	gauge
	tuner
}

// stripe returns the stream for a loose frame, which is blocked if all are.
func (p *peer) stripe() *stream {
	streams := min(p.width(), len(p.extra)+1)
	for range streams {
		s := p.main
		if p.turn = (p.turn + 1) % streams; p.turn > 0 {
			s = p.extra[p.turn-1]
		}
		if !s.blocked && !s.closed {
			return s
		}
	}
	p.full, p.strained = true, true
	return p.main
}

// sample counts a frame, and tries more streams or fewer once a rate is known.
func (n *Network) sample(p *peer, size int) {
	rate, known := p.count(n.now(), size)
	if !known || !p.strained || len(p.extra) < p.asked {
		return
	}
	for p.tune(rate); p.asked < p.width()-1; p.asked++ {
		go n.callStripe(p)
	}
}

// callStripe adds a stream to p. It blocks. A failure costs only speed.
func (n *Network) callStripe(p *peer) {
	if s, _ := n.call(p.rank, forStripe); s != nil {
		n.adopt(s, func(s *stream) { p.extra = append(p.extra, s) })
	}
}

// A gauge measures the rate at which a peer takes frames.
type gauge struct {
	bytes       int
	start, last time.Duration // of the sample, and of the latest frame
	full        bool          // every stream has been, since that frame
	strained    bool          // or at any time
}

// count adds a frame. If that begins a sample, it returns the last one's bytes a second.
func (g *gauge) count(now time.Duration, size int) (rate float64, known bool) {
	paused := !g.full && now-g.last > 5*sampleTime
	if known = !paused && g.bytes >= sampleBytes && now-g.start >= sampleTime; known {
		rate = float64(g.bytes) / (now - g.start).Seconds()
	}
	if known || paused {
		g.bytes, g.start = 0, now
	}
	g.bytes, g.last, g.full = g.bytes+size, now, false
	return rate, known
}

// A tuner chooses the number of streams.
type tuner struct {
	doublings int
	before    float64 // the rate with half as many, while that is on trial
	age, rest int     // samples since the last change, and how many more than one to let pass
}

func (t *tuner) width() int { return 1 << t.doublings }

func (t *tuner) tune(rate float64) {
	if t.age++; t.age == 1 || t.before == 0 && t.age <= 1+t.rest {
		return // new sockets' buffers swell the first sample
	}
	if t.age = 0; rate < worthwhile*t.before {
		t.doublings, t.before, t.rest = t.doublings-1, 0, min(2*t.rest+1, longestRest)
		return
	}
	if t.before > 0 {
		t.before, t.rest = 0, 0
	}
	if t.width() < maxStripes {
		t.doublings, t.before = t.doublings+1, rate
	}
}
