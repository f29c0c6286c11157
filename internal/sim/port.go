package sim

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/internal/transport"
	"github.com/parley-mpi/parley/internal/transport/shm"
)

// A port sends a rank's frames, each when the processor is done with the last. So the
// fabric meets them in the order of time.
type port struct {
	outbox []parcel
	inbox  []receipt
	owing  int // bytes of the eager messages that have been sent to this rank, and not received
	order
}

// An order keeps each frame from overtaking the last one to its peer. The map is
// seldom needed, and with many ranks each look into it misses the caches.
type order struct {
	peer    int // of the last frame
	arrival float64
	others  map[int]float64 // by peer: arrivals that were still to come at the next frame
	until   float64         // the latest of those
}

// follow returns when a frame arrives that could do so at a time.
func (o *order) follow(peer int, at, now float64) float64 {
	if peer == o.peer {
		at = max(at, o.arrival)
	} else if o.arrival > now {
		if o.others == nil {
			o.others = make(map[int]float64)
		}
		o.others[o.peer], o.until = o.arrival, max(o.until, o.arrival)
	}
	if o.until > now {
		at = max(at, o.others[peer])
	}
	o.peer, o.arrival = peer, at
	return at
}

// A parcel is a frame that has yet to leave.
type parcel struct {
	frame *transport.Frame
	to    int
	sent  func() // nil if it is only a signal
}

func (r *Rank) pack(peer int, h transport.Header, data layout.Data, sent func()) parcel {
	f := &transport.Frame{Header: h, Peer: r.rank, Payload: make([]byte, data.Len())}
	data.Pack(f.Payload)
	return parcel{f, peer, sent}
}

// Send implements [transport.Transport], for frames that cost no more than a signal.
// A loose one does not wait for the processor.
func (r *Rank) Send(peer int, h *transport.Header, payload layout.Data) (n int, ok bool) {
	r.post(r.pack(peer, *h, payload, nil))
	return payload.Len(), true
}

// Carry implements [engine.Model].
func (r *Rank) Carry(peer int, h transport.Header, data layout.Data, sent func()) {
	r.post(r.pack(peer, h, data, sent))
}

func (r *Rank) post(p parcel) {
	s := r.sim
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.sent != nil && !p.frame.Loose {
		s.Ranks[p.to].owing += len(p.frame.Payload) + envelope
	}
	r.takeIn()
	if p.sent == nil && p.frame.Loose || len(r.outbox) == 0 && r.free <= s.now {
		r.launch(p)
	} else if r.outbox = append(r.outbox, p); len(r.outbox) == 1 {
		s.schedule(r.free, r.drain)
	}
	s.stir()
}

func (r *Rank) drain() {
	s := r.sim
	r.takeIn()
	for len(r.outbox) > 0 && r.free <= s.now {
		r.launch(r.outbox[0])
		r.outbox[0], r.outbox = parcel{}, r.outbox[1:]
	}
	if len(r.outbox) > 0 {
		s.schedule(r.free, r.drain)
	}
}

func (r *Rank) launch(p parcel) {
	s, peer := r.sim, &r.sim.Ranks[p.to]
	arrived := machine.Instant{At: s.now}
	if p.sent == nil {
		s.fabric.Signal(&arrived, r.rank, p.to)
	} else {
		free, sent := machine.Instant{At: s.now}, machine.Instant{}
		s.fabric.Carry(&free, &sent, &arrived, r.rank, p.to, int64(len(p.frame.Payload)))
		r.occupy(s.now, free.At)
		s.schedule(sent.At, func() { r.tell(p.sent) })
	}
	arrival := arrived.At
	if !p.frame.Loose {
		arrival = r.follow(p.to, arrival, s.now)
	}
	s.schedule(arrival, func() { peer.tell(func() { peer.Engine.Advance(p.frame) }) })
}

// A profile has no flow control, but memory is real. So while a rank has yet to receive
// mostOwing bytes, of which each message counts for at least an envelope, every send to it waits.
const mostOwing, envelope = 64 << 20, 256

// Eager implements [engine.Model].
func (r *Rank) Eager(peer int) int {
	s := r.sim
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Ranks[peer].owing > mostOwing {
		return -1
	}
	return int(min(s.fabric.Eager(r.rank, peer), math.MaxInt32))
}

// Accept implements [engine.Model].
func (r *Rank) Accept(peer, size int, eager bool, arrived float64) {
	s := r.sim
	s.mu.Lock()
	defer s.mu.Unlock()
	if eager {
		r.owing -= size + envelope
	}
	r.inbox = append(r.inbox, receipt{peer, size, arrived})
}

// A receipt is a message that a rank has collected, and has yet to pay for.
type receipt struct {
	peer, size int
	arrived    float64
}

// takeIn charges for the messages that were collected together as they came,
// whatever the order of their requests.
func (r *Rank) takeIn() {
	slices.SortStableFunc(r.inbox, func(a, b receipt) int { return cmp.Compare(a.arrived, b.arrived) })
	for _, m := range r.inbox {
		if r.computed > m.arrived { // so it has not been taking in the bytes as they came
			r.free = max(r.free, m.arrived)
		}
		end := machine.Instant{At: r.free}
		r.sim.fabric.Accept(&end, &machine.Instant{At: m.arrived}, m.peer, r.rank, int64(m.size))
		r.occupy(max(r.free, m.arrived), end.At)
	}
	r.inbox = r.inbox[:0]
}

// Detain implements [engine.Model].
func (r *Rank) Detain(release func()) (forget func()) {
	s := r.sim
	s.mu.Lock()
	defer s.mu.Unlock()
	entry := s.detained.PushBack(release)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.detained.Remove(entry)
	}
}

// Wake implements [transport.Transport]. Peers need none, since frames never wait.
func (r *Rank) Wake(rank int) {
	if rank != r.rank {
		return
	}
	s := r.sim
	s.mu.Lock()
	defer s.mu.Unlock()
	s.schedule(s.now, func() { r.tell(func() { r.Engine.Advance(nil) }) })
	s.stir()
}

// Receive implements [transport.Transport]. It finds nothing, as the engine is handed
// each frame on its arrival. So the calls that serve a receiver have nothing to do.
func (*Rank) Receive() *transport.Frame { return nil }

func (*Rank) Release()                   {}
func (*Rank) Pause(int, int)             {}
func (*Rank) Arm()                       {}
func (*Rank) Disarm()                    {}
func (*Rank) Sleep(time.Duration) bool   { return false }
func (*Rank) Network() transport.Network { return nil }

// Direct implements [transport.Transport]. It serves the windows of a host.
func (r *Rank) Direct() transport.Direct { return hostMemory{r.sim.memory, r} }

func newMemory() transport.Direct { return shm.NewHeap(1)[0].Direct() }

type hostMemory struct {
	transport.Direct
	rank *Rank
}

func (m hostMemory) Reaches(peer int, _ transport.Address) bool {
	hosts := m.rank.sim.Hosts
	return hosts[peer] == hosts[m.rank.rank]
}
