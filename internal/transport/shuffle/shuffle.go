// Package shuffle delays frames, so that a test meets orders of arrival that
// its machine would seldom produce.
package shuffle

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/parley-mpi/parley/internal/transport"
)

// longest is the longest delay, which is well above the skew between ranks.
const longest = 2 * time.Millisecond

// A Transport holds back the frames of another for seeded random times. The
// frames of one peer stay in order. It does not bound what it holds.
type Transport struct {
	transport.Transport
	rank  int
	seed  uint64
	peers map[int]*peer
	held  []frame // by due time
	alarm *time.Timer
}

type peer struct {
	random *rand.Rand
	last   time.Time // when its latest frame is due
}

type frame struct {
	transport.Frame
	due time.Time
}

// New wraps the transport of a rank. The delay of a peer's n'th frame depends
// only on the seed and the two ranks.
func New(inner transport.Transport, rank int, seed uint64) *Transport {
	t := &Transport{Transport: inner, rank: rank, seed: seed, peers: make(map[int]*peer)}
	t.alarm = time.AfterFunc(time.Hour, func() { inner.Wake(rank) })
	t.alarm.Stop()
	return t
}

// Receive implements [transport.Transport].
func (t *Transport) Receive() *transport.Frame {
	for f := t.Transport.Receive(); f != nil; f = t.Transport.Receive() {
		t.hold(*f)
		t.Transport.Release()
	}
	if len(t.held) == 0 {
		return nil
	}
	if wait := time.Until(t.held[0].due); wait > 0 {
		t.alarm.Reset(wait) // in case the rank goes to sleep
		return nil
	}
	return &t.held[0].Frame
}

func (t *Transport) hold(f transport.Frame) {
	p := t.peers[f.Peer]
	if p == nil {
		p = &peer{random: rand.New(rand.NewPCG(t.seed, uint64(t.rank)<<32|uint64(f.Peer)))}
		t.peers[f.Peer] = p
	}
	// The cube makes most delays short, so that tests stay quick.
	x := p.random.Float64()
	if due := time.Now().Add(time.Duration(x * x * x * float64(longest))); due.After(p.last) {
		p.last = due
	}
	at := len(t.held)
	for at > 0 && t.held[at-1].due.After(p.last) {
		at--
	}
	f.Payload = bytes.Clone(f.Payload)
	t.held = slices.Insert(t.held, at, frame{f, p.last})
}

// Release implements [transport.Transport].
func (t *Transport) Release() { t.held[0], t.held = frame{}, t.held[1:] }

// Network implements [transport.Transport].
func (t *Transport) Network() transport.Network {
	if n := t.Transport.Network(); n != nil {
		return network{n}
	}
	return nil
}

// A network whose frames are held back cannot be told where the next belongs.
type network struct{ transport.Network }

func (n network) Start(o transport.Owner) {
	o.Place = func(*transport.Frame) []byte { return nil }
	n.Network.Start(o)
}
