package replay

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/internal/trace"
	"github.com/parley-mpi/parley/internal/trace/tracetest"
)

// randomTrace mixes every kind of transfer, short and long, with uneven computation.
func randomTrace(seed uint64, ranks int) *trace.Trace {
	return tracetest.Make(ranks, ranks, func(rank int, s script) {
		all, own := rand.New(rand.NewPCG(seed, 0)), rand.New(rand.NewPCG(seed, uint64(rank+1)))
		compute := func() { s.Compute(time.Duration(own.Int64N(int64(200 * us)))) }
		for range 40 {
			compute()
			a, shift, bytes := all.IntN(ranks), 1+all.IntN(ranks-1), 8*all.IntN(1<<all.IntN(12))
			switch b := (a + shift) % ranks; all.IntN(4) {
			case 0:
				switch rank {
				case a:
					s.Send(b, bytes, 0)
				case b:
					s.Recv(a, bytes, 0)
				}
			case 1:
				in, out := s.Irecv((rank+ranks-shift)%ranks, bytes, 0), s.Isend((rank+shift)%ranks, bytes, 0)
				compute()
				s.Wait(0, in, out)
			case 2:
				operations := []string{"Bcast", "Reduce", "Allreduce", "Gather", "Alltoall", "Allgather", "Scan"}
				s.Collective(operations[all.IntN(len(operations))], a, bytes, 0)
			default:
				s.Call("Get", 0, trace.Event{Kind: trace.Get, Peer: int32(a), Bytes: int64(bytes)}, trace.Event{Kind: trace.Flush, Peer: int32(a)})
			}
		}
	})
}

func testMachines() map[string]*machine.Machine {
	all := map[string]*machine.Machine{"two a host": simple().WithRanksPerHost(2), "one host": simple().WithRanksPerHost(64)}
	for _, kind := range []machine.Kind{machine.Switch, machine.Hypercube, machine.Torus, machine.FatTree, machine.Bus} {
		m := simple()
		m.Topology, m.Network.Gamma, m.Network.ByteOverhead = machine.Topology{Kind: kind, Arity: 2}, micro, 0.002*micro
		all[string(kind)] = m
	}
	for _, name := range []string{"ipsc860", "ethernet", "hlan"} {
		all[name] = must(machine.Lookup(name))
	}
	return all
}

// Where paths tie, the derivative differs on the two sides, and the account has one between them.
func between(t *testing.T, what string, got, left, right float64) {
	t.Helper()
	if slack := 1e-3 * math.Abs(got); got < min(left, right)-slack || got > max(left, right)+slack || got <= 0 {
		t.Errorf("%s is %.6g, but the finite differences are %.6g and %.6g", what, got, left, right)
	}
}

func TestSensitivitiesAreFiniteDifferences(t *testing.T) {
	const step = 1e-7 // relative
	for name, m := range testMachines() {
		for seed := range uint64(6) {
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
				j := jobOn(m, randomTrace(seed, 3+int(seed)))
				p := must(j.Predict(On(m)))
				change := func(vary func(machine.Link) machine.Link) float64 {
					v := *m
					*j.linkOf(&v) = vary(p.Link)
					return must(j.Run(On(&v))).End.At - p.Time()
				}
				byLatency := func(x float64) float64 {
					return change(func(l machine.Link) machine.Link { return l.WithLatency(l.Latency() * (1 + x)) }) / x
				}
				byBandwidth := func(x float64) float64 {
					return change(func(l machine.Link) machine.Link { return l.WithBandwidth(l.Bandwidth() / (1 + x)) }) / x
				}
				slope, relative := p.ByLatency()
				between(t, "the sensitivity to latency", relative*p.Time(), byLatency(-step), byLatency(step))
				near(t, "its slope", slope*p.Link.Latency(), relative*p.Time(), 1e-9)
				slope, relative = p.ByBandwidth()
				between(t, "the sensitivity to bandwidth", relative*p.Time(), byBandwidth(-step), byBandwidth(step))
				near(t, "its slope", slope/p.Link.Bandwidth(), relative*p.Time(), 1e-9)

				computation, _, _ := p.Split()
				byCPU := func(x float64) float64 { return (must(j.Run(On(m).WithCPUSpeed(1/(1+x)))).End.At - p.Time()) / x }
				between(t, "the computation", computation, byCPU(-step), byCPU(step))

				// Contention makes jumps, so the time need only pass the goal at the tolerance.
				for i, slowdown := range Slowdowns {
					slowed := func(x float64) float64 { return must(j.Run(j.Delayed(On(m), x*p.Tolerances[i]))).End.At/p.Time() - 1 }
					if at := slowed(1); math.Abs(at/slowdown-1) > 0.01 && !(at < slowdown && slowed(1.002) > slowdown) {
						t.Errorf("the tolerance for %g slows the job by %g", slowdown, at)
					}
				}
			})
		}
	}
}

func TestToleranceOfHiddenLatency(t *testing.T) {
	// Computation hides 10 ms of latency, less the 10 µs that there is.
	j := jobOn(simple(), pair(sends(0), func(s script) { s.Compute(10000 * us); s.Recv(0, 0, 0) }))
	p := must(j.Predict(On(simple())))
	if slope, _ := p.ByLatency(); slope != 0 {
		t.Errorf("the slope is %g, want 0", slope)
	}
	for i, slowdown := range Slowdowns {
		near(t, "the tolerance", p.Tolerances[i]/micro, 10002*(1+slowdown)-10, 1e-6)
	}

	compute := func(s script) { s.Compute(us) }
	if p := must(jobOn(simple(), pair(compute, compute)).Predict(On(simple()))); !math.IsInf(p.Tolerances[0], 1) {
		t.Errorf("a job without messages tolerates %g", p.Tolerances[0])
	}
}

func TestTolerancesOfALongTrace(t *testing.T) {
	j := jobOn(simple(), pingPong(1, rounds(manyCalls/2, 0), func(int, int) time.Duration { return us }))
	for i, added := range must(j.Predict(On(simple()))).Tolerances {
		near(t, "a tolerance", added, Slowdowns[i]*10*micro, 0.01)
	}
}
