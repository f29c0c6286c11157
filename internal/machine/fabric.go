package machine

// A Fabric is a machine's links during one run. It serves one goroutine at a time.
//
// A message of up to [Fabric.Eager] bytes is one [Fabric.Carry]. A longer one, or
// a synchronous one, is a Signal to the receiver, a Signal back once the receive
// is posted, and then a Carry. With nothing else on the way and the receive
// posted, either ends after the link's Time, once [Fabric.Accept] is counted.
//
// Links serve messages in the order of the calls, which should be that of time.
type Fabric struct {
	machine *Machine
	hosts   []int32
}

// NewFabric returns the idle links for ranks on these hosts, which count from 0.
func (m *Machine) NewFabric(hosts []int32) *Fabric { return &Fabric{machine: m, hosts: hosts} }

func (f *Fabric) link(from, to int) *Link {
	if f.hosts[from] == f.hosts[to] {
		return &f.machine.Memory
	}
	return &f.machine.Network
}

// spend adds to t a delay on the link between two ranks.
func (f *Fabric) spend(t *Instant, from, to int, d Delay) {
	account := &t.Network
	if f.hosts[from] == f.hosts[to] {
		account = &t.Memory
	}
	t.At += d.Latency + d.Bandwidth
	account.Latency += d.Latency
	account.Bandwidth += d.Bandwidth
	account.Trips += d.Trips
}

// Eager returns the longest message that need not wait for its receive.
func (f *Fabric) Eager(from, to int) int64 { return f.link(from, to).Eager }

// A Passage is the course of a message's bytes.
type Passage struct {
	Free    Instant // the sender's processor can go on
	Sent    Instant // so can a sender that waits for its send to end
	Arrived Instant // the receiver can Accept the message
}

// Carry moves the bytes of a message that its sender starts on at start.
func (f *Fabric) Carry(start Instant, from, to int, bytes int64) (p Passage) {
	l := f.link(from, to)
	piece, n := l.piece(bytes), float64(bytes)
	alpha := piece.Alpha
	if bytes > l.Eager {
		alpha -= 2 * l.Pieces[0].Alpha
	}
	p.Free = start
	f.spend(&p.Free, from, to, Delay{Latency: l.Overhead, Bandwidth: l.ByteOverhead * n})
	p.Sent, p.Arrived = p.Free, p.Free
	f.spend(&p.Arrived, from, to, Delay{max(alpha-2*l.Overhead, 0), max(piece.Beta-2*l.ByteOverhead, 0) * n, 1})
	return p
}

// Signal returns when a step of a handshake reaches the other rank. It takes
// no time of either processor.
func (f *Fabric) Signal(start Instant, from, to int) Instant {
	f.spend(&start, from, to, Delay{Latency: f.link(from, to).Pieces[0].Alpha, Trips: 1})
	return start
}

// Accept returns when a receive ends, given when its rank is ready for it and
// when its message arrived.
func (f *Fabric) Accept(ready, arrived Instant, from, to int, bytes int64) Instant {
	l, t := f.link(from, to), Later(ready, arrived)
	f.spend(&t, from, to, Delay{Latency: l.Overhead, Bandwidth: l.ByteOverhead * float64(bytes)})
	return t
}
