// Package mixed is the transport of a job on several hosts: shared memory to the
// ranks of this one, and a network to the others.
package mixed

import (
	"slices"
	"time"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// A look at the network is a system call, and takes as long as a whole message
// through memory. While the talk is local, only one in so many polls makes one.
const farTurn = 16

// A Transport joins two others. The rank sleeps in the near one, which the
// network wakes.
type Transport struct {
	near transport.Transport // numbers the ranks of this host from 0
	far  transport.Network
	roll

	polls      uint
	fromFar    bool // the latest frame came from the network
	talkingFar bool // or the latest that came or went
	skipFar    bool // in the next Receive
}

// A roll lists the ranks of this host, in order.
type roll []int

// Locals returns the ranks that share a host with rank, given each one's host.
func Locals(hosts []int32, rank int) (ranks []int) {
	for peer, host := range hosts {
		if host == hosts[rank] {
			ranks = append(ranks, peer)
		}
	}
	return ranks
}

// index returns a rank's number on this host, if it is here.
func (r roll) index(rank int) (int, bool) {
	if i := rank - r[0]; uint(i) < uint(len(r)) && r[i] == rank { // as when hosts are filled in turn
		return i, true
	}
	return slices.BinarySearch(r, rank)
}

// New returns a transport that reaches locals, as [Locals] lists them, through near.
func New(near transport.Transport, locals []int, far transport.Network) *Transport {
	return &Transport{near: near, far: far, roll: locals}
}

// Send implements [transport.Transport].
func (t *Transport) Send(peer int, h *transport.Header, payload layout.Data) (n int, ok bool) {
	i, near := t.index(peer)
	if t.talkingFar = !near; near {
		return t.near.Send(i, h, payload)
	}
	return t.far.Send(peer, h, payload)
}

// Receive implements [transport.Transport].
func (t *Transport) Receive() *transport.Frame {
	skipFar := t.skipFar
	t.skipFar = false
	if t.polls++; t.polls%farTurn == 0 { // however busy the near ranks are
		if f := t.receiveFar(); f != nil {
			return f
		}
		skipFar = true
	}
	if f := t.near.Receive(); f != nil {
		t.fromFar, t.talkingFar, f.Peer = false, false, t.roll[f.Peer]
		return f
	}
	if skipFar {
		t.far.Flush()
		return nil
	}
	return t.receiveFar()
}

func (t *Transport) receiveFar() *transport.Frame {
	f := t.far.Receive()
	if f != nil {
		t.fromFar, t.talkingFar = true, true
	}
	return f
}

// Release implements [transport.Transport].
func (t *Transport) Release() {
	if t.fromFar {
		t.far.Release()
	} else {
		t.near.Release()
	}
}

// Pause implements [transport.Transport].
func (t *Transport) Pause(peer, polls int) {
	i, near := t.index(peer)
	if peer < 0 {
		i, near = peer, len(t.roll) > 1 && !t.talkingFar
	}
	if t.skipFar = near; near {
		t.near.Pause(i, polls)
	} else {
		t.far.Pause(peer, polls)
	}
}

// Arm implements [transport.Transport].
func (t *Transport) Arm() {
	t.skipFar = false
	t.near.Arm()
	t.far.Arm()
}

// Disarm implements [transport.Transport].
func (t *Transport) Disarm() {
	t.near.Disarm()
	t.far.Disarm()
}

// Wake implements [transport.Transport].
func (t *Transport) Wake(rank int) {
	if i, near := t.index(rank); near {
		t.near.Wake(i)
	}
}

// Sleep implements [transport.Transport].
func (t *Transport) Sleep(timeout time.Duration) bool { return t.near.Sleep(timeout) }

// Network implements [transport.Transport].
func (t *Transport) Network() transport.Network { return t.far }

// Direct implements [transport.Transport].
func (t *Transport) Direct() transport.Direct {
	if near := t.near.Direct(); near != nil {
		return direct{near, t.roll}
	}
	return nil
}
