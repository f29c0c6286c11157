package machine

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func lookup(t testing.TB, name string) *Machine {
	t.Helper()
	m, err := Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func fabricOf(t testing.TB, m *Machine, ranks int) *Fabric {
	t.Helper()
	hosts, err := m.Place(ranks)
	if err != nil {
		t.Fatal(err)
	}
	return m.NewFabric(hosts)
}

func near(got, want, tolerance float64) bool { return math.Abs(got-want) <= tolerance*math.Abs(want) }

// send returns when a blocking send and its receive end, if they begin at start and at ready.
func send(f *Fabric, start, ready Instant, from, to int, bytes int64) (sent, received Instant) {
	if bytes > f.Eager(from, to) {
		f.Signal(&start, from, to)
		start.Await(&ready)
		f.Signal(&start, to, from)
	}
	var arrived Instant
	f.Carry(&start, &sent, &arrived, from, to, bytes)
	f.Accept(&ready, &arrived, from, to, bytes)
	return sent, ready
}

// echo returns half the last of so many round trips between ranks 0 and 1.
func echo(f *Fabric, bytes int64, trips int) float64 {
	var client, server, start Instant
	for range trips {
		start = client
		client, server = send(f, client, server, 0, 1, bytes)
		server, client = send(f, server, client, 1, 0, bytes)
	}
	return (client.At - start.At) / 2
}

// bareMachine has links that take a second a byte, and nothing else.
func bareMachine(t Topology) *Machine {
	l := Link{Pieces: []Piece{{Alpha: 0, Beta: 1}}, Eager: Unlimited}
	return &Machine{Name: "bare", RanksPerHost: 1, Memory: l, Network: l, Topology: t}
}

// shapedMachine is a link of 100 Mbit/s behind a token bucket.
func shapedMachine() *Machine {
	l := Link{
		Pieces: []Piece{{Alpha: 6e-6, Beta: 1e-9}}, Overhead: 4e-6, ByteOverhead: 0.4e-9, SenderOverhead: 20e-9,
		Rate: 12e6, DuplexRate: 23e6, Burst: 30_000, Header: header,
	}.ParleyTCP()
	l.payHandshake()
	return &Machine{Name: "shaped", RanksPerHost: 1, Memory: SharedMemory(), Network: l}
}

func TestAnEchoTakesTheProfilesTime(t *testing.T) {
	odd := bareMachine(Topology{}) // its overheads do not fit, and one piece lies across the eager limit
	odd.Network = Link{Pieces: []Piece{{Alpha: 9, Beta: 1}, {From: 50, Alpha: 4, Beta: 3}}, Overhead: 6, ByteOverhead: 2, SenderOverhead: 5, Eager: 70, Rate: 0.5, DuplexRate: 0.5}
	for _, m := range append(Builtin(), odd) {
		for ranks, l := range map[int]*Link{1: &m.Network, 2: &m.Memory} {
			for _, n := range []int64{0, 1, 60, min(l.Eager, 1e7), min(l.Eager, 1e7) + 1, 1e4, 1e6, 1e9} {
				if got := echo(fabricOf(t, m.WithRanksPerHost(ranks), 2), n, 3); !near(got, l.Time(n), 1e-9) {
					t.Errorf("%s, %d a host, %d bytes: %g s, want %g", m.Name, ranks, n, got, l.Time(n))
				}
			}
		}
	}
}

func TestThePapersFigures(t *testing.T) {
	for _, c := range []struct {
		name  string
		bytes int64
		want  float64
	}{
		{"iPSC/860", 100, 109e-6}, {"ipsc860", 101, 211.36e-6}, {"ipsc2", 0, 328e-6}, {"ipsc2", 1000, 972e-6},
		{"t3d", 0, 3e-6}, {"t3d", 1e6, 1.0 / 128}, {"ethernet", 150_000, 1.0005}, {"hlan", 125e6, 1.00002},
		{"efa", 8192, 26.51e-6}, {"efa", 4 << 20, 1659.92e-6},
	} {
		if got := lookup(t, c.name).Network.Time(c.bytes); !near(got, c.want, 1e-9) {
			t.Errorf("%s, %d bytes: %g s, want %g", c.name, c.bytes, got, c.want)
		}
	}
}

func TestABucketFillsWhileTheReplyTravels(t *testing.T) {
	m := shapedMachine()
	l := &m.Network
	for _, n := range []int64{0, 8000, 1e6} {
		if got := echo(fabricOf(t, m, 2), n, 1); !near(got, l.Time(n), 1e-9) {
			t.Errorf("a lone message of %d bytes takes %g s, want %g", n, got, l.Time(n))
		}
	}
	l.DuplexRate = 0
	if got, want := echo(fabricOf(t, m, 2), 8000, 50), (8000+header)/l.Rate/2; !near(got, want, 1e-9) {
		t.Errorf("a steady echo takes %g s, want %g", got, want)
	}
}

type message struct {
	from, to int
	bytes    int64
}

// arrivals sends the messages at time 0.
func arrivals(f *Fabric, messages ...message) (times []float64) {
	for _, x := range messages {
		var arrived Instant
		f.Carry(new(Instant), new(Instant), &arrived, x.from, x.to, x.bytes)
		times = append(times, arrived.At)
	}
	return times
}

func TestContention(t *testing.T) {
	for _, c := range []struct {
		name     string
		shape    Topology
		change   func(*Machine)
		messages []message
		want     []float64
	}{
		{"an exchange", Topology{}, nil, []message{{0, 1, 10}, {1, 0, 10}}, []float64{10, 10}},
		{"a narrow interface", Topology{}, func(m *Machine) { m.Network.DuplexRate = 1.25 }, []message{{0, 1, 10}, {1, 0, 10}}, []float64{10, 16}},
		{"an incast", Topology{}, nil, []message{{1, 0, 10}, {2, 0, 10}, {3, 0, 10}}, []float64{10, 20, 30}},
		{"all to all leaves no link idle", Topology{}, nil,
			[]message{{0, 1, 1}, {0, 2, 1}, {1, 2, 1}, {1, 0, 1}, {2, 0, 1}, {2, 1, 1}}, []float64{1, 2, 2, 2, 2, 2}},
		{"ranks share a port", Topology{}, func(m *Machine) { m.RanksPerHost = 2 }, []message{{0, 2, 10}, {1, 4, 10}, {0, 1, 10}, {1, 0, 10}}, []float64{10, 20, 10, 10}},
		{"and may share memory's rate", Topology{}, func(m *Machine) { m.RanksPerHost, m.Memory.Rate = 4, 1.25 },
			[]message{{0, 1, 10}, {2, 3, 10}, {4, 5, 10}}, []float64{10, 16, 10}},
		{"short passes long, unless they share a connection", Topology{}, func(m *Machine) { m.Network.Packet = 3 },
			[]message{{0, 1, 1000}, {2, 1, 2}, {2, 1, 2}, {0, 3, 2}, {0, 1, 2}}, []float64{1000, 7, 14, 7, 1006}},
		{"a circuit lets nothing pass", Topology{}, nil, []message{{0, 1, 1000}, {2, 1, 2}}, []float64{1000, 1002}},
		{"a bus", Topology{Kind: Bus}, nil, []message{{0, 1, 10}, {2, 3, 10}, {1, 0, 10}}, []float64{10, 20, 30}},
		{"a token goes round", Topology{Kind: TokenRing}, func(m *Machine) { m.Network.Gamma = 1 },
			[]message{{0, 1, 10}, {3, 5, 10}, {2, 3, 10}}, []float64{10, 10 + 3 + 10 + 1, 23 + 15 + 10}},
		{"neighbours in HLAN", Topology{Kind: HLAN}, func(m *Machine) { m.Network.Channels = 5 },
			[]message{{0, 1, 10}, {0, 15, 10}, {1, 2, 10}, {2, 1, 10}, {15, 1, 10}}, []float64{2, 2, 2, 2, 4}},
		{"a hypercube's edge", Topology{Kind: Hypercube}, nil, []message{{0, 3, 10}, {1, 7, 10}, {2, 0, 10}}, []float64{10, 20, 10}},
		{"a mesh's row", Topology{Kind: Mesh}, nil, []message{{0, 3, 10}, {1, 6, 10}, {2, 1, 10}}, []float64{10, 20, 10}},
		{"a torus goes round the back", Topology{Kind: Torus}, nil, []message{{0, 3, 10}, {1, 6, 10}}, []float64{10, 10}},
		{"a full fat tree", Topology{Kind: FatTree, Arity: 4}, nil, []message{{0, 4, 10}, {1, 5, 10}, {2, 6, 10}}, []float64{10, 10, 10}},
		{"a tapered one", Topology{Kind: FatTree, Arity: 4, Taper: 2}, nil, []message{{0, 4, 10}, {1, 5, 10}, {2, 6, 10}}, []float64{10, 10, 20}},
	} {
		m := bareMachine(c.shape)
		if c.change != nil {
			c.change(m)
		}
		if got := arrivals(fabricOf(t, m, 16), c.messages...); !slices.EqualFunc(got, c.want, func(a, b float64) bool { return near(a, b, 1e-12) }) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestASendEndsWhenTheRestFitsInTheBuffer(t *testing.T) {
	m := bareMachine(Topology{})
	m.Network.Buffer, m.Network.ByteOverhead = 30, 0.1
	f := fabricOf(t, m, 2)
	for _, want := range []struct{ free, sent float64 }{{2, 2}, {2, 10}, {2, 30}} {
		var free, sent Instant
		if f.Carry(&free, &sent, new(Instant), 0, 1, 20); free.At != want.free || sent.At != want.sent {
			t.Errorf("free at %g and sent at %g, want %v", free.At, sent.At, want)
		}
	}
}

func TestHops(t *testing.T) {
	for _, c := range []struct {
		shape                 Topology
		hosts, from, to, want int
	}{
		{Topology{}, 1 << 16, 0, 1<<16 - 1, 1},
		{Topology{Kind: Hypercube}, 1 << 16, 0, 1<<16 - 1, 16},
		{Topology{Kind: Hypercube}, 5, 3, 4, 3},
		{Topology{Kind: Mesh}, 1 << 16, 1<<16 - 1, 0, 510},
		{Topology{Kind: Mesh, Sides: []int{2, 8}}, 7, 1, 6, 4},
		{Topology{Kind: Torus, Dimensions: 3}, 64, 0, 63, 3},
		{Topology{Kind: Torus}, 7, 6, 2, 2},
		{Topology{Kind: FatTree}, 1 << 16, 0, 15, 1},
		{Topology{Kind: FatTree}, 1 << 16, 15, 16, 3},
		{Topology{Kind: FatTree}, 1 << 16, 0, 1<<16 - 1, 7},
		{Topology{Kind: TokenRing}, 8, 1, 0, 7},
		{Topology{Kind: HLAN}, 8, 1, 6, 3},
	} {
		m := bareMachine(c.shape)
		m.Network.Gamma = 1
		if got := 1 + arrivals(fabricOf(t, m, c.hosts), message{c.from, c.to, 0})[0]; got != float64(c.want) {
			t.Errorf("%+v: got %g hops", c, got)
		}
	}
}

var shapes = []Topology{{}, {Kind: Hypercube}, {Kind: Mesh}, {Kind: Torus, Dimensions: 3}, {Kind: FatTree, Arity: 2, Taper: 2}, {Kind: Bus}, {Kind: TokenRing}, {Kind: HLAN}}

func TestEveryRouteStaysOnTheLinks(t *testing.T) {
	for _, shape := range shapes {
		for hosts := range int32(30) {
			r, links := shape.router(hosts + 1)
			for pair := range hosts * (hosts + 1) {
				var p path
				from := pair / hosts
				r.route(&p, from, (from+1+pair%hosts)%(hosts+1))
				if slices.Sort(p.links); p.hops < 1 || p.links[0] < 0 || slices.Max(p.links) >= links || len(slices.Compact(p.links)) != len(p.links) {
					t.Fatalf("%+v of %d hosts and %d links: %+v", shape, hosts+1, links, p)
				}
			}
		}
	}
}

// jumble returns the end of a job whose ranks compute and send at random.
func jumble(t *testing.T, m *Machine, seed uint64) (end Instant) {
	const ranks = 12
	f, random, clocks := fabricOf(t, m, ranks), rand.New(rand.NewPCG(seed, 0)), make([]Instant, ranks)
	for range 150 {
		from := random.IntN(ranks)
		to, bytes := (from+1+random.IntN(ranks-1))%ranks, int64(math.Exp(14*random.Float64()))
		clocks[from].At += 1e-4 * random.Float64()
		clocks[from], clocks[to] = send(f, clocks[from], clocks[to], from, to, bytes)
		end.Await(&clocks[from])
		end.Await(&clocks[to])
	}
	return end
}

func TestTheAccountIsTheDerivative(t *testing.T) {
	const step = 1e-6
	for _, base := range []*Machine{shapedMachine(), lookup(t, "ipsc2"), lookup(t, "fddi"), lookup(t, "hlan-host"), lookup(t, "efa")} {
		for i, shape := range shapes {
			m := base.WithRanksPerHost(1 + i%2)
			m.Topology = shape
			end := jumble(t, m, uint64(i))
			latency, d := m.Network.Latency(), end.Network
			for name, c := range map[string]struct {
				changed *Machine
				want    float64
			}{
				"latency":   {m.WithLatency(latency * (1 + step)), d.Trips * latency},
				"bandwidth": {m.WithBandwidth(m.Network.Bandwidth() / (1 + step)), d.Bandwidth},
				"speed":     {m.WithNetworkSpeed(1 / (1 + step)), d.Latency + d.Bandwidth},
			} {
				if got := (jumble(t, c.changed, uint64(i)).At - end.At) / step; !near(got, c.want, 1e-3) {
					t.Errorf("%s as %+v, by %s: %g, and the account has %g", m.Name, shape, name, got, c.want)
				}
			}
		}
	}
}

func TestVariants(t *testing.T) {
	m := lookup(t, "ipsc860")
	for name, c := range map[string]struct {
		m           *Machine
		short, long float64
	}{
		"faster":    {m.WithNetworkSpeed(10), 7.4e-6, 53.5e-6},
		"latency":   {m.WithLatency(84e-6), 84e-6, 565e-6},
		"none":      {m.WithLatency(0), 0, 360e-6},
		"bandwidth": {m.WithBandwidth(1e7), 74e-6, 275e-6},
		"ideal":     {m.Ideal(), 0, 0},
		"and back":  {m.Ideal().WithBandwidth(1e7), 0, 100e-6},
		"unchanged": {m, 74e-6, 535e-6},
	} {
		short, long := echo(fabricOf(t, c.m, 2), 0, 2), echo(fabricOf(t, c.m, 2), 1000, 2)
		if !near(short, c.short, 1e-9) || !near(long, c.long, 1e-9) {
			t.Errorf("%s: %g and %g s, want %g and %g", name, short, long, c.short, c.long)
		}
	}
}

func TestMessagesDoNotAllocate(t *testing.T) {
	for _, shape := range shapes {
		m := shapedMachine()
		m.Topology = shape
		f := fabricOf(t, m, 64)
		if n := testing.AllocsPerRun(10, func() { send(f, Instant{}, Instant{}, 3, 60, 1e6) }); n > 0 {
			t.Errorf("%+v: %g allocations", shape, n)
		}
	}
}

func BenchmarkMessage(b *testing.B) {
	for _, name := range []string{"10gbe", "ipsc860", "infiniband"} {
		b.Run(name, func(b *testing.B) {
			f := fabricOf(b, lookup(b, name), 1024)
			var now Instant
			for i := 0; b.Loop(); i++ {
				_, now = send(f, now, now, i%1024, i%1024^1<<(i%10), 8)
			}
		})
	}
}

func ExampleFabric() {
	m, _ := Lookup("ipsc860")
	hosts, _ := m.Place(4)
	f := m.NewFabric(hosts)
	for _, from := range []int{1, 2} { // both send to rank 0, whose port takes one at a time
		var sender, sent, arrived, receiver Instant
		f.Carry(&sender, &sent, &arrived, from, 0, 100)
		f.Accept(&receiver, &arrived, from, 0, 100)
		fmt.Printf("%.0f µs\n", 1e6*receiver.At)
	}
	// Output:
	// 109 µs
	// 144 µs
}
