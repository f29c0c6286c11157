package tcp

import "time"

// One connection may not fill a network that limits each flow, as clouds and
// bonded links do. So while a peer's streams stay full, their number is doubled
// for as long as that makes long messages a good deal faster.
const (
	maxStripes = 8 // with the main stream
	worthwhile = 1.3

	// A rate is measured over at least this long and this much, which dwarfs
	// what the sockets' buffers take in.
	sampleTime  = 100 * time.Millisecond
	sampleBytes = 4 << 20
)

// stripes are the further streams on which a peer is sent loose frames.
type stripes struct {
	extra   []*stream
	opening int  // calls that have not ended
	settled bool // no more will be tried
	turn    int

	previous float64 // bytes a second, with half as many streams
	warm     bool    // a sample has passed since the last stream was added

	bytes  int
	waited time.Duration // with every stream full
	full   time.Duration // when they last became so, or 0 if one has room
}

// stripe returns the stream for a loose frame, which is blocked if all are.
func (n *Network) stripe(p *peer) *stream {
	for range len(p.extra) + 1 {
		s := p.main
		if p.turn = (p.turn + 1) % (len(p.extra) + 1); p.turn > 0 {
			s = p.extra[p.turn-1]
		}
		if !s.blocked && !s.closed {
			return s
		}
	}
	if p.full == 0 && !p.settled {
		p.full = n.now()
	}
	return p.main
}

// sample counts a frame, and tries more streams or fewer once a rate is known.
func (n *Network) sample(p *peer, size int) {
	if p.full != 0 {
		p.waited, p.full = p.waited+n.now()-p.full, 0
	}
	if p.bytes += size; p.settled || p.opening > 0 || p.bytes < sampleBytes || p.waited < sampleTime {
		return
	}
	rate, streams := float64(p.bytes)/p.waited.Seconds(), len(p.extra)+1
	p.bytes, p.waited = 0, 0
	switch {
	case !p.warm:
		p.warm = true
	case rate < worthwhile*p.previous:
		p.extra, p.settled = p.extra[:max(streams/2-1, 0)], true
	case 2*streams > maxStripes:
		p.settled = true
	default:
		p.previous, p.warm, p.opening = rate, false, streams
		for range streams {
			go n.callStripe(p)
		}
	}
}

// callStripe adds a stream to p. It blocks. A failure costs only speed.
func (n *Network) callStripe(p *peer) {
	if s, _ := n.call(p.rank, forStripe); s != nil {
		n.adopt(s, func(s *stream) { p.extra, p.opening = append(p.extra, s), p.opening-1 })
	} else {
		n.post(func() { p.settled = true })
	}
}
