package tcp_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/connect"
	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport/mixed"
	"github.com/parley-mpi/parley/internal/transport/shm"
	"github.com/parley-mpi/parley/internal/transport/tcp"
)

// A relay stands between two ranks, and sees what rank 0 sends.
type relay struct {
	engines [2]*engine.Engine
	fatal   chan error

	mu      sync.Mutex
	streams []net.Conn
	inspect func([]byte) // may change the bytes
}

func newRelay(t *testing.T, plaintext bool, pause time.Duration) *relay {
	listen := func() net.Listener {
		l, err := net.Listen("tcp", "127.0.0.2:0") // which is not the caller's address
		if err != nil {
			t.Skip(err)
		}
		t.Cleanup(func() { l.Close() })
		return l
	}
	r, key := &relay{fatal: make(chan error, 2), inspect: func([]byte) {}}, connect.NewKey()
	front, ranks := listen(), [2]net.Listener{listen(), listen()}
	go r.serve(front, ranks[1].Addr().String(), pause)
	addresses := []string{ranks[0].Addr().String(), front.Addr().String()}
	for rank, l := range ranks {
		party := connect.NewParty(key, rank, time.Minute)
		far, err := tcp.New(tcp.Config{
			Rank: rank, Size: 2, Party: party, Listener: party.Listen(l), Plaintext: plaintext,
			Lookup: func(_ context.Context, rank int) (string, []string, error) {
				return "there", addresses[rank : rank+1], nil
			},
		})
		if err != nil {
			t.Fatal(err)
		}
		r.engines[rank] = engine.New(engine.Config{
			Rank: rank, Size: 2, Hosts: []int32{0, 1}, Transport: mixed.New(shm.NewHeap(1)[0], []int{rank}, far),
			Scheduler: engine.NewRealTime(true, true), Fatal: func(err error) { r.fatal <- err },
		})
		t.Cleanup(func() { r.engines[rank].Stop(net.ErrClosed) })
	}
	return r
}

// serve pauses after each read from rank 0, which limits each connection's rate.
func (r *relay) serve(front net.Listener, address string, pause time.Duration) {
	for {
		caller, err := front.Accept()
		if err != nil {
			return
		}
		callee, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		_ = caller.(*net.TCPConn).SetReadBuffer(64 << 10)
		r.mu.Lock()
		r.streams = append(r.streams, caller)
		r.mu.Unlock()
		go func() {
			defer caller.Close()
			_, _ = io.Copy(caller, callee)
		}()
		go func() {
			defer callee.Close()
			for b := make([]byte, 64<<10); ; time.Sleep(pause) {
				n, err := caller.Read(b)
				r.mu.Lock()
				r.inspect(b[:n])
				r.mu.Unlock()
				if _, failed := callee.Write(b[:n]); err != nil || failed != nil {
					return
				}
			}
		}()
	}
}

func (r *relay) with(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

// pass sends a message from rank 0 to rank 1.
func (r *relay) pass(message []byte) error {
	sent, got := make(chan error), make([]byte, len(message))
	go func() { sent <- r.engines[0].Send(engine.Envelope{Peer: 1}, layout.Of(message)) }()
	_, err := r.engines[1].Recv(engine.Envelope{}, layout.Of(got))
	if err = errors.Join(err, <-sent); err == nil && !bytes.Equal(got, message) {
		err = errors.New("other bytes arrived")
	}
	return err
}

func TestOnlyPlaintextCanBeRead(t *testing.T) {
	for _, plaintext := range []bool{false, true} {
		r, secret, seen := newRelay(t, plaintext, 0), []byte("attack at dawn"), false
		r.with(func() { r.inspect = func(b []byte) { seen = seen || bytes.Contains(b, secret) } })
		if err := r.pass(bytes.Repeat(secret, 100)); err != nil {
			t.Fatal(err)
		}
		r.with(func() {
			if seen != plaintext {
				t.Errorf("with Plaintext %v, seen is %v", plaintext, seen)
			}
		})
	}
}

func TestDamageAndLossEndTheJobByName(t *testing.T) {
	for name, harm := range map[string]func(*relay){
		"bad record MAC": func(r *relay) {
			r.inspect = func(b []byte) {
				if len(b) > 0 {
					b[len(b)-1]++
				}
			}
		},
		"closed": func(r *relay) { r.streams[0].Close() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRelay(t, false, 0)
			if err := r.pass([]byte("fine")); err != nil {
				t.Fatal(err)
			}
			r.with(func() { harm(r) })
			if err := r.pass([]byte("lost")); err == nil || !strings.Contains(err.Error(), "rank 0 on there") || !strings.Contains(err.Error(), name) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestALimitedFlowIsStriped(t *testing.T) {
	r, message := newRelay(t, true, time.Millisecond), make([]byte, 48<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(message)
	for tries, streams := 0, 0; streams < 2; tries++ {
		if err := r.pass(message); err != nil || tries == 10 {
			t.Fatalf("after %d messages on %d streams: %v", tries, streams, err)
		}
		r.with(func() { streams = len(r.streams) })
	}
	if err := r.pass(message); err != nil {
		t.Error(err)
	}
}

func TestLongMessagesLeaveCreditForShortOnes(t *testing.T) {
	sender, long := newRelay(t, true, 0).engines[0], make([]byte, 512<<10)
	for size := len(long); size > engine.EagerLimit; size -= 8 << 10 {
		for range 4 { // which at first cost a quarter of the credit each
			sender.Isend(engine.Envelope{Peer: 1}, layout.Of(long[:size-160]))
		}
	}
	sent := make(chan error, 1)
	go func() { sent <- sender.Send(engine.Envelope{Peer: 1, Tag: 1}, layout.Of(long[:40])) }()
	select {
	case err := <-sent:
		if err != nil {
			t.Error(err)
		}
	case <-time.After(10 * time.Second):
		t.Error("a short send waits for its receive")
	}
}
