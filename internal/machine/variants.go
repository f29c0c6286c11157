package machine

import (
	"math"
	"slices"
)

// WithNetworkSpeed returns a copy in which all time between hosts is divided by
// factor, the processors' overheads included.
func (m *Machine) WithNetworkSpeed(factor float64) *Machine {
	v := *m
	v.Network = m.Network.scaled(1/factor, 1/factor)
	return &v
}

// WithLatency returns a copy whose network has [Link.WithLatency].
func (m *Machine) WithLatency(seconds float64) *Machine {
	v := *m
	v.Network = m.Network.WithLatency(seconds)
	return &v
}

// WithBandwidth returns a copy whose network has [Link.WithBandwidth].
func (m *Machine) WithBandwidth(rate float64) *Machine {
	v := *m
	v.Network = m.Network.WithBandwidth(rate)
	return &v
}

// WithRanksPerHost returns a copy whose hosts each take so many ranks.
func (m *Machine) WithRanksPerHost(ranks int) *Machine {
	v := *m
	v.RanksPerHost = ranks
	return &v
}

// Ideal returns a copy in which no message takes any time, even within a host.
// A long one still waits for its receive.
func (m *Machine) Ideal() *Machine {
	v := *m
	v.Memory, v.Network = m.Memory.scaled(0, 0), m.Network.scaled(0, 0)
	return &v
}

// WithLatency returns the link with another time for an empty message. Every
// crossing changes by as much, so a [Delay]'s Trips is the derivative.
func (l Link) WithLatency(seconds float64) Link {
	change := seconds - l.Latency()
	l.Pieces = l.split()
	for i, p := range l.Pieces {
		trips := 1.0
		if p.From > l.Eager {
			trips = HandshakeTrips
		}
		l.Pieces[i].Alpha = max(p.Alpha+trips*change, 0)
	}
	return l
}

// WithBandwidth returns the link with another rate for long messages. Every cost
// of a byte changes in proportion, and so does a [Delay]'s Bandwidth.
func (l Link) WithBandwidth(rate float64) Link {
	if old := l.Bandwidth(); !math.IsInf(old, 1) {
		return l.scaled(1, old/rate)
	}
	l.Pieces = slices.Clone(l.Pieces)
	for i := range l.Pieces {
		l.Pieces[i].Beta = l.channels() / rate
	}
	return l
}

// scaled multiplies the link's fixed times by one factor, and those of bytes by another.
func (l Link) scaled(fixed, perByte float64) Link {
	l.Pieces = slices.Clone(l.Pieces)
	for i, p := range l.Pieces {
		l.Pieces[i] = Piece{p.From, p.Alpha * fixed, p.Beta * perByte, p.Overhead * fixed}
	}
	l.Gamma, l.Overhead = l.Gamma*fixed, l.Overhead*fixed
	l.ByteOverhead, l.SenderOverhead = l.ByteOverhead*perByte, l.SenderOverhead*perByte
	if perByte == 0 {
		l.Rate, l.DuplexRate, l.Burst, l.Header = 0, 0, 0, 0
	} else {
		l.Rate, l.DuplexRate = l.Rate/perByte, l.DuplexRate/perByte
	}
	return l
}
