package machine

import (
	"cmp"
	"math"
	"slices"
)

// A Sample is the positive time that something took with messages of one size.
type Sample struct {
	Bytes int64
	Time  float64
}

// Bulk is the least size whose time is taken to be that of its bytes.
const Bulk = 4 * kibi

// Measurements are what benchmarks found on a link, in order of size. Only Echo is required.
type Measurements struct {
	Echo      []Sample // half a round trip, in a steady echo
	Lone      []Sample // likewise, after the link has rested
	Exchange  []Sample // a message each way at once
	Streaming []Sample // one among many that go one way; none is empty
	Busy      []Sample // what a processor spends on sending one message and receiving another
	Overlap   *float64 // the part of a long transfer that hides behind computation
}

const (
	// header is what Ethernet, IP, TCP and Parley add to a message.
	header = 66 + 32
	// assumedByteOverhead is for measurements that do not show what a processor spends on a byte.
	assumedByteOverhead = 1 / (4 * giga)
)

// Link returns the link that explains the measurements. It takes from protocol
// what they do not show: Eager, Buffer and Packet.
func (x *Measurements) Link(protocol Link, memory bool) Link {
	l := Link{Eager: protocol.Eager, Buffer: protocol.Buffer, Packet: protocol.Packet}
	echo := rising(x.Echo)
	if !memory {
		l.Rate = x.rate(echo)
		if l.Burst = burst(echo, l.Rate); l.Burst > 0 {
			l.Header = header
			echo = x.unshaped(echo, &l)
		}
	}
	l.Pieces = interpolate(echo, l.Eager)
	if last := &l.Pieces[len(l.Pieces)-1]; l.Burst > 0 {
		last.Beta = min(last.Beta, 1/l.Rate)
	}
	x.setOverheads(&l)
	if both := last(x.Exchange); !memory && both.Bytes >= Bulk && both.Time > l.Latency() {
		if duplex := 2 * float64(both.Bytes+l.Header) / (both.Time - l.Latency()); duplex < 2*l.Rate {
			l.DuplexRate = max(duplex, l.Rate)
		}
	}
	return l
}

func last(samples []Sample) Sample {
	if len(samples) == 0 {
		return Sample{}
	}
	return samples[len(samples)-1]
}

// upTo returns the samples of at most so many bytes.
func upTo(samples []Sample, bytes int64) []Sample {
	if i := slices.IndexFunc(samples, func(s Sample) bool { return s.Bytes > bytes }); i >= 0 {
		return samples[:i]
	}
	return samples
}

// rising takes out noise: a message is no slower than a longer one.
func rising(samples []Sample) []Sample {
	samples = slices.Clone(samples)
	for i := len(samples) - 2; i >= 0; i-- {
		samples[i].Time = min(samples[i].Time, samples[i+1].Time)
	}
	return samples
}

// rate returns what the link sustains, or 0 if nothing shows that. The slope of the
// echo is the finer measure, but a stream tells when the echo ended too soon.
func (x *Measurements) rate(echo []Sample) float64 {
	const agreement = 0.05
	slope, stream := finalRate(echo), 0.0
	for _, s := range x.Streaming {
		stream = max(stream, float64(s.Bytes)/s.Time)
	}
	if last(x.Streaming).Bytes < Bulk || math.Abs(slope/stream-1) < agreement {
		return slope
	}
	return stream
}

// finalRate returns the inverse of the slope at the end of an echo, or 0. Over the
// sizes of a megabyte or more it takes the median, since those have few samples.
func finalRate(echo []Sample) float64 {
	top := last(echo).Bytes
	tail := echo[max(len(upTo(echo, min(top/2, max(top/8, mega))))-1, 0):]
	var rates []float64
	for i, a := range tail {
		for _, b := range tail[i+1:] {
			if b.Time > a.Time && b.Bytes >= Bulk {
				rates = append(rates, float64(b.Bytes-a.Bytes)/(b.Time-a.Time))
			}
		}
	}
	if slices.Sort(rates); rates == nil {
		return 0
	}
	return rates[len(rates)/2]
}

// burst returns the size of the link's token bucket, or 0 if it has none.
//
// The bucket of one direction fills while the reply travels, so an echo runs at up
// to twice the rate. Longer messages gain a constant, which is the bucket.
func burst(echo []Sample, rate float64) int64 {
	const (
		clearly = 0.75 // the most of its time at the rate that some size takes, with a bucket
		emptied = 0.6  // a size that takes more has outlasted it
	)
	share := func(s Sample) float64 { return s.Time * rate / float64(s.Bytes) }
	if rate == 0 {
		return 0
	}
	quickest := slices.MinFunc(echo, func(a, b Sample) int { return cmp.Compare(share(a), share(b)) })
	if share(quickest) > clearly {
		return 0
	}
	held := quickest.Bytes
	for _, s := range echo[len(upTo(echo, held)):] {
		if share(s) > emptied { // the first such shows it best, since longer ones magnify any error in the rate
			return max(s.Bytes-int64((s.Time-echo[0].Time)*rate), held/4) + header
		}
		held = s.Bytes
	}
	return held/2 + header // the least that lets such an echo run at twice the rate
}

// unshaped returns the times of messages that find the link's bucket full.
func (x *Measurements) unshaped(echo []Sample, l *Link) []Sample {
	if lone := upTo(x.Lone, 2*l.Burst); last(lone).Bytes >= Bulk {
		return rising(lone)
	}
	// The echo shows only the sizes that are too slow to empty it.
	const margin = 1.25
	drained := func(s Sample) bool { return 2*s.Time*l.Rate < margin*float64(s.Bytes+l.Header) || s.Bytes >= l.Burst }
	clear := echo[:max(slices.IndexFunc(echo, drained), 1)]
	end := last(clear)
	return append(slices.Clip(clear), Sample{end.Bytes + l.Burst, end.Time + 2*assumedByteOverhead*float64(l.Burst)})
}

// setOverheads divides the link's times between the processors and the wire.
func (x *Measurements) setOverheads(l *Link) {
	const short, cached = 64, 32 * kibi
	latency, gap := l.Latency(), 1/l.Bandwidth()

	// In an exchange, each processor sends a message and receives one.
	pair := 2 * softwareShare * latency
	if len(upTo(x.Busy, short)) > 0 {
		pair = x.Busy[0].Time
	}
	if both := rising(upTo(x.Exchange, short)); len(both) > 0 && both[0].Time > latency {
		pair = both[0].Time
	}
	l.Overhead = min(pair/2, latency)

	l.ByteOverhead = min(assumedByteOverhead, gap/2)
	busy := rising(upTo(x.Busy, min(cached, cmp.Or(l.Burst, cached))))
	if n := len(busy); n > 1 && busy[n-1].Bytes >= Bulk {
		l.ByteOverhead = (busy[n-1].Time - busy[n-2].Time) / 2 / float64(busy[n-1].Bytes-busy[n-2].Bytes)
	}
	room := gap // for all that a processor does for a byte each way
	if both := last(x.Exchange); both.Bytes >= Bulk {
		room = max(room, both.Time/float64(both.Bytes))
	}
	l.ByteOverhead = min(l.ByteOverhead, room/2)

	// unexplained is what the processor spent on a size, beyond what these two say.
	unexplained := func(s Sample) float64 {
		return max(s.Time-x.Busy[0].Time-2*l.ByteOverhead*float64(s.Bytes-x.Busy[0].Bytes), 0)
	}
	for i, p := range l.Pieces {
		if i > 0 && len(busy) > 0 {
			l.Pieces[i].Overhead = unexplained(busy[min(len(upTo(busy, p.From-1)), len(busy)-1)]) / 2
		}
	}
	var sender float64
	if s := last(x.Busy); l.Burst > 0 && s.Bytes >= 2*l.Burst {
		sender = (unexplained(s) - 2*l.piece(s.Bytes).Overhead) / float64(s.Bytes-l.Burst)
	} else if l.Burst > 0 && x.Overlap != nil {
		sender = (1-*x.Overlap)*gap - l.ByteOverhead
	}
	l.SenderOverhead = max(min(sender, gap-2*l.ByteOverhead), 0)
}

// interpolate returns few pieces that pass close to all the samples, whose times rise.
// Each has the latency in its Alpha, and beyond the eager limit the handshake's too.
func interpolate(samples []Sample, eager int64) (pieces []Piece) {
	const tolerance = 0.02
	latency := samples[0].Time
	line := func(a, b Sample) Piece {
		p, least := Piece{From: a.Bytes, Beta: (b.Time - a.Time) / float64(b.Bytes-a.Bytes)}, latency
		if a.Bytes > eager {
			least = min(HandshakeTrips*latency, a.Time)
		}
		if p.Alpha = a.Time - p.Beta*float64(a.Bytes); p.Alpha < least && a.Bytes > 0 {
			p.Alpha, p.Beta = least, (a.Time-least)/float64(a.Bytes)
		}
		return p
	}
	misses := func(p Piece, samples []Sample) bool {
		return slices.ContainsFunc(samples, func(s Sample) bool { return math.Abs((p.Alpha+p.Beta*float64(s.Bytes))/s.Time-1) > tolerance })
	}
	samples = slices.Concat([]Sample{{0, latency}}, samples[len(upTo(samples, 0)):])
	var previous Sample // the last before samples[0]
	add := func(p Piece) {
		if n := len(pieces); n > 0 && pieces[n-1].Alpha == p.Alpha && pieces[n-1].Beta == p.Beta {
			return
		} else if n > 0 && misses(pieces[n-1], samples[:1]) { // a step lies somewhere between the two sizes
			p.From = min(int64(math.Sqrt(float64(previous.Bytes)*float64(p.From)))+1, p.From)
		}
		pieces = append(pieces, p)
	}
	for len(samples) > 1 {
		end := 1
		for end+1 < len(samples) && !misses(line(samples[0], samples[end+1]), samples[:end+2]) {
			end++
		}
		add(line(samples[0], samples[end]))
		previous, samples = samples[end-1], samples[end:]
	}
	if pieces == nil || misses(pieces[len(pieces)-1], samples) {
		add(line(samples[0], Sample{2*samples[0].Bytes + 1, 2 * samples[0].Time}))
	}
	return pieces
}
