package replay

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/trace"
	"github.com/parley-mpi/parley/internal/trace/tracetest"
)

// pingPong returns the trace of two ranks that return each message, whose times flight gives.
func pingPong(perHost int, sizes []int, flight func(i, bytes int) time.Duration) *trace.Trace {
	flights := make([]time.Duration, len(sizes))
	for i, bytes := range sizes {
		flights[i] = flight(i, bytes)
	}
	return tracetest.Make(2, perHost, func(rank int, s script) {
		var now time.Duration
		for i, bytes := range sizes {
			if now += flights[i]; i%2 == rank {
				s.Send(1-rank, bytes, 40*time.Nanosecond)
			} else {
				s.Recv(1-rank, bytes, now-s.End)
			}
		}
	})
}

func rounds(n int, sizes ...int) (all []int) {
	for i := range n * len(sizes) {
		all = append(all, sizes[i/n])
	}
	return all
}

func checkReplay(t *testing.T, r *Recording, within float64) {
	t.Helper()
	near(t, "the replay on the recording machine", must(r.home.Run(r.Home())).End.At, r.Time, within)
}

func TestFitThroughNoiseAndOutliers(t *testing.T) {
	for name, c := range map[string]struct {
		perHost     int
		alpha, beta float64
	}{"memory": {2, 0.2 * micro, 1 / 8e9}, "network": {1, 25 * micro, 1 / 125e6}, "slow network": {1, 5000 * micro, 1 / 1e5}} {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			r := must(New(pingPong(c.perHost, rounds(400, 8, 3000, 40000, 4<<20), func(i, bytes int) time.Duration {
				seconds := (c.alpha + c.beta*float64(bytes)) * (0.9 + 0.2*random.Float64())
				if i%100 == 0 { // a cold cache, or a preemption
					seconds *= 30
				}
				return time.Duration(seconds * 1e9)
			})))
			link, evidence := &r.Machine.Memory, r.Memory
			if c.perHost == 1 {
				link, evidence = &r.Machine.Network, r.Network
			}
			near(t, "the latency", link.Latency(), c.alpha, 0.03)
			near(t, "the bandwidth", link.Bandwidth(), 1/c.beta, 0.03)
			for _, bytes := range []int64{100, 3000, 20000, 1 << 20} {
				near(t, "a message's time", link.Time(bytes), c.alpha+c.beta*float64(bytes), 0.05)
			}
			if evidence != (Evidence{true, true}) || r.Memory == r.Network {
				t.Errorf("the evidence is %v for memory and %v for the network", r.Memory, r.Network)
			}
			checkReplay(t, r, 0.005)
			if alone := must(r.home.Run(r.Home().LinksAlone())).End.At / r.Time; alone > 0.85 {
				t.Errorf("the links alone give %.2f of the time, so they have taken in the outliers", alone)
			}
		})
	}
}

func TestFitFromCollectivesAlone(t *testing.T) {
	const latency = 40 * us
	r := must(New(tracetest.Make(8, 1, func(rank int, s script) {
		for range 100 { // all wait for the last, from whom each is up to three messages away
			s.Compute(time.Duration(rank/7) * 500 * us)
			hops := 3
			for bit := 1; bit < 8; bit *= 2 {
				hops -= rank / bit % 2
			}
			s.Collective("Allreduce", 0, 8, 0)
			s.End += time.Duration(1-rank/7)*500*us + time.Duration(hops)*latency
			s.Calls[len(s.Calls)-1].End = s.End
			s.Compute(time.Duration(3-hops) * latency)
		}
	})))
	near(t, "the latency", r.Machine.Network.Latency(), latency.Seconds(), 0.1)
	if r.Network != (Evidence{Latency: true}) {
		t.Errorf("the evidence is %v, want only a latency", r.Network)
	}
	checkReplay(t, r, 0.02)
}

// The lags of a slow network must not be taken for computation, which no faster one would shorten.
func TestLagsBelongToTheirNetwork(t *testing.T) {
	r := must(New(pingPong(1, rounds(1000, 8000), func(i, _ int) time.Duration {
		if i%10 == 0 {
			return 5000 * us
		}
		return 100 * us
	})))
	checkReplay(t, r, 0.01)
	near(t, "the time at 10 times the speed", must(r.home.Run(r.Home().WithNetworkSpeed(10))).End.At, r.Time/10, 0.01)
	near(t, "the time on another network", must(r.home.Run(On(simple()))).End.At, 1000*(30+80)*micro, 0.01)
}

// The rank that sends more waits for its send, which says nothing of the shorter message.
func TestFitOfAnUnequalExchange(t *testing.T) {
	sizes := []int{16e6, 9e6}
	r := must(New(tracetest.Make(2, 1, func(rank int, s script) {
		s.Wait(160*time.Millisecond, s.Irecv(1-rank, sizes[1-rank], us), s.Isend(1-rank, sizes[rank], us))
	})))
	near(t, "the bandwidth", r.Machine.Network.Bandwidth(), 100e6, 0.02)
	checkReplay(t, r, 0.02)
}

func TestSlowerWireLeavesProcessorsAlone(t *testing.T) {
	r := must(New(pingPong(1, rounds(100, 8, 3000, 100000), func(_, bytes int) time.Duration { return 10*us + time.Duration(bytes) })))
	slow := r.Home().WithBandwidth(1e6).Machine.Network
	near(t, "a message's time", slow.Time(3000), (10+3000)*micro, 0.01)
	if slow.ByteOverhead > 2*r.Machine.Network.ByteOverhead {
		t.Errorf("a byte now costs a processor %g s", slow.ByteOverhead)
	}
}

func TestSenderWithoutCreditWaits(t *testing.T) {
	j := jobOn(simple(), pair(
		func(s script) { s.Send(1, 8, 1001*us) },
		func(s script) { s.Compute(1000 * us); s.Recv(0, 8, us) }))
	// The sender's call was no work of its own, and so it follows the receiver.
	if end := must(j.Run(On(simple()))).End; end.Network.Trips != 2 || end.At > 1025*micro {
		t.Errorf("the job ends at %+v, want a handshake after 1 ms", end)
	}
}

func TestFitCorrectsClocks(t *testing.T) {
	tr := pingPong(1, rounds(200, 8), func(int, int) time.Duration { return 10 * us })
	tr.Hosts[1].Doubt = 100 * us
	ahead := &tr.Ranks[1]
	ahead.Start, ahead.End = ahead.Start+70*us, ahead.End+70*us
	for i := range ahead.Calls {
		ahead.Calls[i].Begin += 70 * us
		ahead.Calls[i].End += 70 * us
	}
	near(t, "the latency", must(New(tr)).Machine.Network.Latency(), 10*micro, 0.01)
}

func TestFitFindsATokenBucket(t *testing.T) {
	// Rank 0's messages wait for tokens, and rank 1's pass at once.
	r := must(New(pingPong(1, rounds(1000, 2000), func(i, _ int) time.Duration { return 12*us + time.Duration(1-i%2)*150*us })))
	checkReplay(t, r, 0.01)
	near(t, "the bandwidth", r.Machine.Network.Bandwidth(), 2000/(162*micro), 0.05)
	if faster := must(r.home.Run(r.Home().WithBandwidth(125e6))).End.At; faster > r.Time/4 {
		t.Errorf("ten times the bandwidth leaves %.2f of the time", faster/r.Time)
	}
}

func TestFitOfALongTraceSeesItsEnd(t *testing.T) {
	sizes := append(rounds(manyCalls/2, 8), rounds(100, 1<<20)...)
	r := must(New(pingPong(1, sizes, func(i, bytes int) time.Duration {
		return time.Duration(500+4500*min(i/5000, 1))*us + time.Duration(10000*bytes)
	})))
	near(t, "the latency", r.Machine.Network.Latency(), (5000-4500*5000.0/(manyCalls/2))*micro, 0.03)
	near(t, "the bandwidth", r.Machine.Network.Bandwidth(), 1e5, 0.03)
}
