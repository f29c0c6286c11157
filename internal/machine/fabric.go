package machine

import "slices"

// A Fabric is a machine's links during one run. It serves one goroutine at a time.
//
// A message of up to [Fabric.Eager] bytes is one [Fabric.Carry]. A longer one, or
// a synchronous one, is a Signal to the receiver, a Signal back once the receive
// is posted, and then a Carry. With nothing else on the way and the receive
// posted, a standard send ends after the link's Time, once [Fabric.Accept] is counted.
//
// Links serve messages in the order of the calls, which should be that of time.
// A short message can arrive before a long one that the same rank sent just
// earlier, by the difference of their Alphas; matching must keep their order.
type Fabric struct {
	self, memory, network tariff
	hosts                 []int32
	queues

	router
	path     path
	perHost  int32     // the first of the queues, one for each host, that follow the router's links
	backlogs []backlog // by rank
	count    int32     // of hosts
}

// A backlog is what a rank's messages may not overtake: its own earlier ones to
// the same rank, which share their connection.
type backlog struct {
	until float64
	to    int // or several
}

const several = -1

// NewFabric returns the idle links for ranks on these hosts, which count from 0.
// See [Machine.Place].
func (m *Machine) NewFabric(hosts []int32) *Fabric {
	f := &Fabric{
		memory: newTariff(m.Memory, true), network: newTariff(m.Network, false),
		hosts: hosts, backlogs: make([]backlog, len(hosts)), count: 1,
	}
	// A host of one rank does not reach itself as it would a neighbour, whatever ranks that shared it would pay.
	if f.self = f.memory; m.RanksPerHost == 1 {
		if copying := SharedMemory(); copying.Latency() < m.Memory.Latency() {
			f.self = newTariff(copying, true)
		}
	}
	if len(hosts) > 0 {
		f.count += slices.Max(hosts)
	}
	f.router, f.perHost = m.Topology.router(f.count)
	f.queues = newQueues(f.perHost + 2*f.count)
	return f
}

// interfaceOf and memoryOf name a host's own two queues.
func (f *Fabric) interfaceOf(host int32) int32 { return f.perHost + host }
func (f *Fabric) memoryOf(host int32) int32    { return f.perHost + f.count + host }

func (f *Fabric) tariff(from, to int) *tariff {
	switch {
	case from == to:
		return &f.self
	case f.hosts[from] == f.hosts[to]:
		return &f.memory
	}
	return &f.network
}

// Eager returns the longest message that need not wait for its receive.
func (f *Fabric) Eager(from, to int) int64 { return f.tariff(from, to).Eager }

// Load moves a sender on by the time that its processor spends on a message.
func (f *Fabric) Load(sender *Instant, from, to int, bytes int64) {
	t := f.tariff(from, to)
	t.load(sender, t.band(bytes), float64(bytes))
}

// Carry moves the bytes of a message, and its sender on as Load does. It sets when a
// sender that waits for its send to end can go on, and when the receiver can Accept it.
func (f *Fabric) Carry(sender, sent, arrived *Instant, from, to int, bytes int64) {
	t := f.tariff(from, to)
	b, n := t.band(bytes), float64(bytes)
	arrived.Set(sender)
	t.load(sender, b, n)
	t.spend(arrived, b.lead)
	hops := f.cross(sent, arrived, t, b, from, to, n)

	t.stream(arrived, b.perByte*n)
	arrived.Await(sent)
	t.spend(arrived, Delay{Latency: b.flight.Latency + float64(hops-1)*t.Gamma, Trips: b.flight.Trips})
	t.stream(sent, -float64(t.Buffer)*b.gap)
	sent.Await(sender)
}

// cross sets end to when the last of n bytes has passed every link on its way.
func (f *Fabric) cross(end, start *Instant, t *tariff, b *band, from, to int, n float64) (hops int32) {
	source, target, own := f.hosts[from], f.hosts[to], &f.backlogs[from]
	n += float64(t.Header)
	end.Set(start)
	if t.memory && t.Rate == 0 {
		t.stream(end, n*b.gap)
		return 1
	}
	blocked := own.until > start.At
	follows := blocked && (own.to == to || own.to == several)
	c := claim{tariff: t, start: start, end: end, mayPass: t.Packet > 0 && !follows}
	if t.memory {
		hops = 1
		c.take(f.queue(f.memoryOf(source)), n, b.gap, float64(t.Burst))
	} else {
		f.path = path{links: f.path.links[:0]}
		f.route(&f.path, source, target)
		hops, c.handover = f.path.hops, float64(f.path.handover)*t.Gamma
		for _, link := range f.path.links {
			c.take(f.queue(link), n, b.gap, float64(t.Burst))
		}
		if c.handover = 0; b.duplexGap > 0 {
			c.take(f.queue(f.interfaceOf(source)), n, b.duplexGap, 2*float64(t.Burst))
			c.take(f.queue(f.interfaceOf(target)), n, b.duplexGap, 2*float64(t.Burst))
		}
	}
	if !c.passed {
		if blocked && own.to != to {
			to = several
		}
		*own = backlog{max(own.until, end.At), to}
	}
	return hops
}

// Signal moves a step of a handshake on to the other rank. It takes no time of either
// processor and waits for no link. Hops are paid once, in Carry.
func (f *Fabric) Signal(step *Instant, from, to int) {
	t := f.tariff(from, to)
	t.spend(step, Delay{Latency: t.signal, Trips: 1})
}

// Accept moves a receiver on, from when it began to wait for a message to the end of
// its receive. A rank that waits takes in bytes as they come.
func (f *Fabric) Accept(receiver, arrived *Instant, from, to int, bytes int64) {
	t := f.tariff(from, to)
	b := t.band(bytes)
	t.stream(receiver, b.byteOverhead*float64(bytes))
	receiver.Await(arrived)
	t.spend(receiver, b.overhead)
}
