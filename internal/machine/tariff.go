package machine

// A tariff is a Link, worked out for a Fabric's inner loop.
type tariff struct {
	Link
	bands  []band
	signal float64 // the time of one step of a handshake
	memory bool
}

// A band is a piece, divided among those who spend its time.
type band struct {
	from int64
	// These do not depend on length. The first bytes leave after the lead, and the
	// receiver's overhead begins a flight after the last.
	overhead, lead, flight Delay

	// These are for each byte.
	perByte, byteOverhead, senderOverhead float64
	gap, duplexGap                        float64 // for which it holds a link, and each host
}

func newTariff(l Link, memory bool) tariff {
	t, pieces := tariff{Link: l, signal: l.Latency(), memory: memory}, l.split()
	for _, p := range pieces {
		if p.From > l.Eager {
			t.signal = min(t.signal, p.Alpha/HandshakeTrips)
		}
	}
	for _, p := range pieces {
		b := band{from: p.From, perByte: l.perByte(p), byteOverhead: l.byteOverhead(p), gap: l.gap(p)}
		if l.DuplexRate > 0 {
			b.duplexGap = min(1/l.DuplexRate/l.channels(), b.gap)
		}
		alpha := p.Alpha
		if p.From > l.Eager {
			alpha -= (HandshakeTrips - 1) * t.signal
		}
		switch o := l.Overhead + p.Overhead; {
		case 2*o <= alpha:
			b.overhead, b.lead, b.flight = Delay{Latency: o}, Delay{Latency: o}, Delay{Latency: alpha - 2*o, Trips: 1}
		case o <= alpha:
			b.overhead, b.lead = Delay{Latency: o}, Delay{Latency: alpha - o, Trips: 1}
		default: // an overhead that was cut to fit would grow with the latency
			b.overhead = Delay{Latency: alpha, Trips: 1}
		}
		b.senderOverhead = min(l.SenderOverhead, max(b.perByte, b.gap)-b.byteOverhead)
		t.bands = append(t.bands, b)
	}
	return t
}

func (t *tariff) band(bytes int64) *band {
	i := 0
	for i+1 < len(t.bands) && t.bands[i+1].from <= bytes {
		i++
	}
	return &t.bands[i]
}

func (t *tariff) account(i *Instant) *Delay {
	if t.memory {
		return &i.Memory
	}
	return &i.Network
}

// spend moves i on by a delay of this link.
func (t *tariff) spend(i *Instant, d Delay) {
	account := t.account(i)
	i.At += d.Latency
	account.Latency += d.Latency
	account.Trips += d.Trips
}

// load moves a sender on by its processor's part in n bytes.
func (t *tariff) load(i *Instant, b *band, n float64) {
	t.spend(i, b.overhead)
	t.stream(i, b.byteOverhead*n+b.senderOverhead*max(n-float64(t.Burst), 0))
}

// stream moves i on, or back, by the time of some bytes on this link.
func (t *tariff) stream(i *Instant, seconds float64) {
	i.At += seconds
	t.account(i).Bandwidth += seconds
}
