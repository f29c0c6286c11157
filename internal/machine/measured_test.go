package machine

import "testing"

// sweep returns the time of each power of two up to a size.
func sweep(largest int64, time func(bytes int64) float64) []Sample {
	samples := []Sample{{0, time(0)}}
	for n := int64(1); n <= largest; n *= 2 {
		samples = append(samples, Sample{n, time(n)})
	}
	return samples
}

func TestAMeasuredLinkRepeatsItsEcho(t *testing.T) {
	for _, name := range []string{"ipsc860", "efa", "1gbe", "ethernet"} {
		truth := &lookup(t, name).Network
		x := Measurements{Echo: sweep(4<<20, truth.Time)}
		m := bareMachine(Topology{})
		if m.Network = x.Link(Link{}.ParleyTCP(), false); m.Validate() != nil || m.Network.Burst != 0 || len(m.Network.Pieces) > 8 {
			t.Errorf("%s: %v: %+v", name, m.Validate(), m.Network)
		}
		for _, s := range append(x.Echo, Sample{1 << 30, truth.Time(1 << 30)}) {
			if got := echo(fabricOf(t, m, 2), s.Bytes, 3); !near(got, s.Time, 0.021) {
				t.Errorf("%s, %d bytes: %g s, want %g", name, s.Bytes, got, s.Time)
			}
		}
	}
}

func TestAMeasuredLinkFindsTheBucket(t *testing.T) {
	m := shapedMachine()
	m.Network.DuplexRate = 0
	truth := m.Network
	steady := func(n int64) float64 { return echo(fabricOf(t, m, 2), n, 1000) }
	busy := func(n int64) float64 {
		return 2*(truth.Overhead+truth.ByteOverhead*float64(n)) + truth.SenderOverhead*float64(max(n-truth.Burst, 0))
	}
	stream := []Sample{{32 << 10, 32 << 10 / truth.Rate}}
	for name, x := range map[string]Measurements{
		"the echo alone":            {Echo: sweep(1<<20, steady)},
		"a short echo and a stream": {Echo: sweep(64<<10, steady), Streaming: stream},
		"all":                       {Echo: sweep(1<<20, steady), Streaming: stream, Lone: sweep(128<<10, truth.Time), Busy: sweep(128<<10, busy)},
	} {
		l := x.Link(truth, false)
		if !near(l.Rate, truth.Rate, 0.01) || !near(float64(l.Burst), float64(truth.Burst), 0.15) || !near(l.Time(8000), truth.Time(8000), 0.3) {
			t.Errorf("%s: got %+v", name, l)
		}
		if x.Busy != nil && !(near(l.Overhead, truth.Overhead, 0.01) && near(l.ByteOverhead, truth.ByteOverhead, 0.01) && near(l.SenderOverhead, truth.SenderOverhead, 0.01)) {
			t.Errorf("%s: got %+v", name, l)
		}
	}
}
