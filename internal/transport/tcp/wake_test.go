package tcp

import (
	"context"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/connect"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// unwatched returns two connected networks whose watchers are always too late,
// and the count of rank 0's wake-ups.
func unwatched(t *testing.T) (a, b *Network, wakes *atomic.Int32) {
	key, wakes := connect.NewKey(), new(atomic.Int32)
	var pair [2]*Network
	lookup := func(_ context.Context, rank int) (string, []string, error) {
		return "here", []string{pair[rank].Listener.Addr().String()}, nil
	}
	for rank, count := range []*atomic.Int32{wakes, new(atomic.Int32)} {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		party := connect.NewParty(key, rank, time.Hour)
		n, err := New(Config{Rank: rank, Size: 2, Party: party, Listener: party.Listen(l), Lookup: lookup, Plaintext: true})
		if err != nil {
			t.Fatal(err)
		}
		pair[rank], n.owner = n, transport.Owner{
			Wake: func() { count.Add(1) }, Fail: func(err error) { t.Error(err) }, Place: func(*transport.Frame) []byte { return nil },
		}
		go n.answerCalls()
		t.Cleanup(n.poller.close)
		t.Cleanup(n.Close)
	}
	a, b = pair[0], pair[1]
	for a.Send(1, &transport.Header{}, layout.Data{}); a.open+b.open < 2; time.Sleep(time.Millisecond) {
		a.Receive()
		b.Receive()
	}
	return a, b, wakes
}

// A goroutine that only looks for credit may take what another has armed for.
func TestAReceiveDoesNotSwallowTheWakeUp(t *testing.T) {
	a, b, wakes := unwatched(t)
	h, long := &transport.Header{Crossing: true}, layout.Of(make([]byte, 64<<10))
	armed := func(what string, appear func(), taken func() bool) {
		wakes.Store(0)
		for a.Arm(); !taken(); time.Sleep(10 * time.Microsecond) {
			appear()
		}
		if wakes.Load() == 0 {
			t.Errorf("%s woke nobody", what)
		}
	}
	armed("a frame", func() { b.Send(0, h, layout.Data{}) }, func() bool { return a.Receive() != nil })
	for time.Sleep(20 * time.Millisecond); a.Receive() != nil; {
	}
	for a.blocked == 0 {
		a.Send(1, h, long)
	}
	armed("room", func() { b.Receive() }, func() bool { return a.Receive() == nil && a.blocked == 0 })
}
