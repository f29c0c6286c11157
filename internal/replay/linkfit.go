package replay

import (
	"math"
	"math/bits"
	"slices"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/machine"
)

const (
	memoryEager = engine.EagerLimit

	shortBytes = 512     // up to here, a message shows the latency
	bulkBytes  = 4 << 10 // and from here, the bandwidth
	fewSamples = 16      // these may all have met cold caches, or a connection being made
	coldTime   = 1e-3    // so a few short messages show a latency only if the quickest takes longer than this

	// Shared memory is never slower than this. More is packing, a page fault or a wait for a core.
	slowestMemoryLatency, slowestMemoryRate = 2e-6, 1e9
)

// Evidence says which of a link's figures a trace shows.
type Evidence struct{ Latency, Bandwidth bool }

// A linkFit is a link in the making: a time for each octave of sizes that occurs.
type linkFit struct {
	assumed machine.Link // where the trace shows nothing
	memory  bool

	classes                [65]class // by classOf
	overhead, byteOverhead float64
	starts, longStarts     histogram // of the calls that cost only those
	current                machine.Link
}

// A class is the messages of one octave.
type class struct {
	bytes, time float64 // of the mean message; the time is 0 until one is seen
	slow        float64 // its time when it lags, if many do
	samples     int
	tally
}

// A tally is what one pass has found.
type tally struct {
	count            int
	total            float64 // bytes
	ratios           histogram
	excess, modelled float64 // of the calls that are no outliers
}

func classOf(bytes int64) int { return bits.Len64(uint64(max(bytes, 8) - 1)) }

// top returns the longest message of a class.
func top(class int) int64 { return 1 << min(class, 62) }

func newMemoryFit() *linkFit {
	return &linkFit{
		assumed: machine.Link{Pieces: []machine.Piece{{Alpha: 100e-9, Beta: 1 / 10e9}}, Eager: memoryEager, Buffer: memoryEager},
		memory:  true, overhead: 20e-9, byteOverhead: 1 / 40e9,
	}
}

func newNetworkFit(ranks int) *linkFit {
	buffer := machine.Link{}.ParleyTCP().Buffer
	return &linkFit{
		assumed:  machine.Link{Pieces: []machine.Piece{{Alpha: 10e-6, Beta: 8 / 10e9}}, Eager: int64(engine.FarEagerLimit(ranks)), Buffer: buffer},
		overhead: 2e-6, byteOverhead: 1 / 10e9,
	}
}

func (f *linkFit) add(x *sample) {
	modelled := x.modelled()
	if !(modelled > 0) {
		return
	}
	switch ratio := 1 + x.excess/modelled; {
	case x.timed() && x.bytes <= shortBytes && x.Bandwidth > 2*x.Latency: // it queued behind a long one
	case x.timed():
		c := &f.classes[classOf(x.bytes)]
		c.count, c.total = c.count+1, c.total+float64(x.bytes)
		if c.ratios.add(ratio); !x.outlier() {
			c.excess, c.modelled = c.excess+x.weight*x.excess, c.modelled+x.weight*modelled
		}
	case x.Trips > 0:
	case x.Bandwidth > x.Latency:
		f.longStarts.add(ratio)
	default:
		f.starts.add(ratio)
	}
}

// correct ends a pass, and moves each time to the median or the mean of its samples.
// It returns the largest such move, as a fraction.
func (f *linkFit) correct(median bool) (moved float64) {
	const mostChange = 64
	var before [len(f.classes)]float64
	for i := range f.classes {
		c := &f.classes[i]
		if before[i] = c.time; c.count == 0 {
			continue
		}
		c.bytes, c.samples, c.slow = c.total/float64(c.count), c.count, 0
		time, factor := f.current.Time(int64(c.bytes)), 1.0
		switch {
		case c.count < fewSamples && top(i) <= shortBytes:
			factor = c.ratios.quantile(0)
		case !f.memory && outlier*c.ratios.quantile(0.25) < c.ratios.quantile(0.75):
			// A token bucket lets some messages through at once, and the others lag.
			factor, c.slow = c.ratios.quantile(0.25), time*c.ratios.quantile(0.75)
		case median:
			factor = c.ratios.quantile(0.5)
		case c.modelled > 0:
			factor += c.excess / c.modelled
		}
		// Unlike a time between hosts, the overhead is measured on one clock.
		c.time = max(time*min(max(factor, 1.0/4), mostChange), min(time, f.overhead))
		c.tally = tally{}
	}
	longer := math.Inf(1) // the time of the next longer class
	for i, c := range slices.Backward(f.classes[:]) {
		switch few := c.samples < fewSamples; {
		case c.time == 0:
		case few && top(i) <= shortBytes && (c.time < coldTime || c.time > longer || f.memory):
			f.classes[i].time = 0
		case few:
			c.time = min(c.time, longer)
			fallthrough
		default:
			longer = min(c.time, f.bound(c.bytes))
			f.classes[i].time, moved = longer, max(moved, math.Abs(longer-before[i])/longer)
		}
	}
	// The lower quartile, since what a call takes beyond its overhead is kept.
	f.overhead = f.current.Overhead * f.starts.quantile(0.25)
	f.byteOverhead = f.current.ByteOverhead * f.longStarts.quantile(0.25)
	f.starts, f.longStarts = histogram{}, histogram{}
	return moved
}

func (f *linkFit) bound(bytes float64) float64 {
	if !f.memory {
		return math.Inf(1)
	}
	return slowestMemoryLatency + bytes/slowestMemoryRate
}

// capped reports whether messages of this size took longer than a link can.
func (f *linkFit) capped(bytes int64) bool {
	c := &f.classes[classOf(bytes)]
	return c.time >= f.bound(c.bytes)
}

// seen yields the classes that occur, in order of size.
func (f *linkFit) seen(yield func(int, *class) bool) {
	for i := range f.classes {
		if f.classes[i].time > 0 && !yield(i, &f.classes[i]) {
			return
		}
	}
}

// bulk reports whether a class shows the bandwidth, as shorter ones do on a slow network.
func (f *linkFit) bulk(c *class) bool {
	return c.bytes >= bulkBytes || !f.memory && c.bytes > shortBytes && c.time > 4*f.current.Latency()
}

// shapedRate returns the pace of the longest messages that lag behind a token bucket, or 0.
func (f *linkFit) shapedRate() (rate float64) {
	for _, c := range f.seen {
		if rate = 0; c.slow > 0 && c.bytes > shortBytes {
			rate = c.bytes / c.slow
		}
	}
	return rate
}

func (f *linkFit) evidence() (e Evidence) {
	for _, c := range f.seen {
		e.Latency, e.Bandwidth = e.Latency || c.bytes <= shortBytes, e.Bandwidth || f.bulk(c)
	}
	return e
}

// leastBeta returns the least time for a byte that the link has shown.
func (f *linkFit) leastBeta() float64 {
	beta := math.Inf(1)
	if !f.evidence().Bandwidth {
		beta = f.assumed.Pieces[0].Beta
	}
	for _, c := range f.seen {
		beta = min(beta, c.time/max(c.bytes, 1))
	}
	return beta
}

// link returns the link that passes through the time of each class. A short
// message's time is mostly latency, and what a longer one adds is bandwidth.
func (f *linkFit) link() machine.Link {
	l, beta := f.assumed, f.leastBeta()
	l.Pieces = nil
	from, least := int64(0), math.Inf(1)
	extend := func(to int64, latency, beta float64) {
		if from <= min(to, l.Eager) {
			l.Pieces, from = append(l.Pieces, machine.Piece{From: from, Alpha: latency, Beta: beta}), min(to, l.Eager)+1
		}
		if from <= to {
			l.Pieces, from = append(l.Pieces, machine.Piece{From: from, Alpha: machine.HandshakeTrips * latency, Beta: beta}), to+1
		}
		least = min(least, latency)
	}
	latency, shown := f.assumed.Latency(), false
	for i, c := range f.seen {
		if c.bytes <= shortBytes {
			slope := min(beta, c.time/2/max(c.bytes, 1))
			extend(top(i), c.time-slope*c.bytes, slope)
			latency, shown = least, shown || c.samples >= fewSamples
			continue
		}
		trips := 1.0
		if c.bytes > float64(l.Eager) {
			trips = machine.HandshakeTrips
		}
		if !shown {
			latency = min(latency, c.time/2/trips)
		}
		own := min(latency, 0.95*c.time/trips)
		slope := (c.time - trips*own) / c.bytes
		if extend(top(i), own, slope); f.bulk(c) {
			beta = slope
		}
	}
	if from <= l.Eager+1 {
		extend(math.MaxInt64-1, latency, beta)
	}
	l.Overhead, l.ByteOverhead = min(f.overhead, 0.49*least), min(f.byteOverhead, f.leastBeta())
	f.current = l
	return l
}
