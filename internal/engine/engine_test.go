package engine

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
	"github.com/parley-mpi/parley/internal/transport/shm"
)

var errStopped = errors.New("the test has ended")

// start returns two engines, and the channel of their fatal errors.
func start(t testing.TB, adjust func(*Config)) (engines [2]*Engine, fatal chan error) {
	fatal = make(chan error, 2)
	for rank, endpoint := range shm.NewHeap(2) {
		config := Config{
			Rank: rank, Size: 2, Transport: endpoint,
			Scheduler: NewRealTime(true, false), Fatal: func(err error) { fatal <- err },
		}
		adjust(&config)
		engines[rank] = New(config)
		t.Cleanup(func() { engines[rank].Stop(errStopped) })
	}
	return engines, fatal
}

func noise(seed byte, n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(b)
	return b
}

func (e *Engine) wait(handles ...Handle) (err error) {
	e.Complete(All, Patience{Wait: true}, len(handles), func(i int) Handle { return handles[i] },
		func(_ int, _ Result, failure error) { err = errors.Join(err, failure) })
	return err
}

// fickle is a transport on which every third direct copy fails.
type fickle struct {
	*shm.Endpoint
	copies atomic.Int32
}

func (f *fickle) Direct() transport.Direct { return f }

func (f *fickle) Read(peer int, dst []byte, src transport.Address) error {
	if f.copies.Add(1)%3 == 0 {
		clear(dst)
		return errors.ErrUnsupported
	}
	return f.Endpoint.Read(peer, dst, src)
}

func (f *fickle) Write(peer int, dst transport.Address, src []byte) error {
	if f.copies.Add(1)%3 == 0 {
		return errors.ErrUnsupported
	}
	return f.Endpoint.Write(peer, dst, src)
}

func TestFailedDirectCopiesAreMadeGood(t *testing.T) {
	engines, _ := start(t, func(c *Config) { c.Transport = &fickle{Endpoint: c.Transport.(*shm.Endpoint)} })
	for i, n := range []int{EagerLimit + 1, directChunk, 2*directChunk + 1, 9*directChunk - 1} {
		want, got := noise(byte(i), n), make([]byte, n)
		for range 5 {
			clear(got)
			var sender sync.WaitGroup
			sender.Go(func() {
				if err := engines[0].Send(Envelope{Peer: 1}, layout.Of(want)); err != nil {
					t.Error(err)
				}
			})
			if _, err := engines[1].Recv(Envelope{}, layout.Of(got)); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("%d bytes: wrong data, or %v", n, err)
			}
			sender.Wait()
		}
	}
}

func TestMoreTransfersThanSharedWords(t *testing.T) {
	engines, _ := start(t, func(*Config) {})
	const count, size = 3 * transport.Words, EagerLimit + 1
	want, got := noise(1, count*size), make([]byte, count*size)
	var sends, receives []Handle
	for i := range count {
		sends = append(sends, engines[0].Isend(Envelope{Peer: 1, Tag: int32(i)}, layout.Of(want[i*size:][:size])))
	}
	if _, _, err := engines[1].Probe(Envelope{Tag: count - 1}, Patience{Wait: true}); err != nil {
		t.Fatal(err)
	}
	for i := range count {
		receives = append(receives, engines[1].Irecv(Envelope{Tag: Any}, layout.Of(got[i*size:][:size])))
	}
	if err := errors.Join(engines[0].wait(sends...), engines[1].wait(receives...)); err != nil || !bytes.Equal(got, want) {
		t.Errorf("wrong data, or %v", err)
	}
}

func TestEarlyPayloadIsBounded(t *testing.T) {
	engines, _ := start(t, func(*Config) {})
	payload := layout.Of(make([]byte, 1024))
	const count = 50_000
	for i := range int32(count) {
		engines[0].Isend(Envelope{Peer: 1, Tag: i}, payload)
	}
	if _, _, err := engines[1].Probe(Envelope{Tag: count - 1}, Patience{Wait: true}); err != nil {
		t.Fatal(err)
	}
	e, held := engines[1], 0
	e.lock()
	defer e.unlock()
	for m := range e.matcher.messages[exact].all {
		held += m.arrived
	}
	if held == 0 || held > e.budget {
		t.Errorf("the receiver holds %d bytes, with a budget of %d", held, e.budget)
	}
}

func TestTooManyEnvelopesEndTheJob(t *testing.T) {
	engines, fatal := start(t, func(c *Config) { c.MaxEnvelopes = 100 })
	for range 101 {
		engines[0].Isend(Envelope{Peer: 1}, layout.Data{})
	}
	_, err := engines[1].Recv(Envelope{Tag: 1}, layout.Data{})
	if !errors.Is(err, ErrTooManyEnvelopes) || !errors.Is(<-fatal, ErrTooManyEnvelopes) {
		t.Errorf("got %v", err)
	}
}

func TestAPeerCannotOverspendItsCredit(t *testing.T) {
	engines, fatal := start(t, func(*Config) {})
	e, payload := engines[0], layout.Of(make([]byte, 1024))
	e.lock()
	e.peer(1).credit = 1 << 40
	e.unlock()
	for range 2 * totalCredit / payload.Len() {
		e.Isend(Envelope{Peer: 1}, payload)
	}
	if _, err := engines[1].Recv(Envelope{Tag: 1}, layout.Data{}); !errors.Is(err, ErrProtocol) || !errors.Is(<-fatal, ErrProtocol) {
		t.Errorf("got %v", err)
	}
}

// framesOnly is a transport without direct copies.
type framesOnly struct{ transport.Transport }

func (framesOnly) Direct() transport.Direct { return nil }

// FuzzFrames checks that no series of frames makes the engine crash, or write
// outside the buffer of a receive.
func FuzzFrames(f *testing.F) {
	const frameSize = 7
	f.Add([]byte{eagerFrame, 0, 0, 20, 10, 0, 0, moreFrame, 0, 0, 0, 10, 0, 0})
	f.Add([]byte{offerFrame, 0, 0, 0, 24, 0, 40, dataFrame, 0, 10, 0, 10, 0, 0, doneFrame, 0, 3, 0, 0, 0, 0})
	f.Add([]byte{pullFrame, 1, 0, 0, 24, 5, 5, shareFrame, 1, 0, 0, 24, 5, 5})
	f.Fuzz(func(t *testing.T, script []byte) {
		engines, _ := start(t, func(c *Config) { c.Transport = framesOnly{c.Transport} })
		engines[0].Stop(errStopped)
		e, memory, outgoing := engines[1], make([]byte, 90), make([]byte, EagerLimit+1)
		e.Irecv(Envelope{Tag: Any}, layout.Of(memory[30:60]))
		e.Isend(Envelope{}, layout.Of(outgoing))
		e.lock()
		defer e.unlock()
		for ; len(script) >= frameSize && e.err == nil; script = script[frameSize:] {
			s, payload := script, bytes.Repeat([]byte{1}, 256)
			binary.NativeEndian.PutUint64(payload[8:], uint64(int8(s[5])))
			binary.NativeEndian.PutUint64(payload[16:], uint64(int8(s[6])))
			frame := &transport.Frame{
				Header:  transport.Header{Kind: s[0] % 13, Context: uint64(s[1] % 4), Check: uint64(int8(s[2])), Size: uint32(s[3])},
				Payload: payload[:s[4]], Offset: int(s[1] >> 5), Missing: int(s[1] >> 2 & 7),
			}
			if e.deliver(frame); frame.Missing > 0 {
				place := e.place(frame)
				copy(place, payload)
			}
			e.step()
		}
		if clear(memory[30:60]); bytes.Count(memory, []byte{0})+bytes.Count(outgoing, []byte{0}) != len(memory)+len(outgoing) {
			t.Error("memory outside the receive was written")
		}
	})
}

// vigilant is a transport without direct copies, which checks the marks of eager frames.
type vigilant struct {
	transport.Transport
	t *testing.T
}

func (vigilant) Direct() transport.Direct { return nil }

func (v vigilant) Send(peer int, h *transport.Header, payload layout.Data) (n int, ok bool) {
	if h.Kind == eagerFrame && (h.Loose || h.Followed) {
		v.t.Errorf("an eager frame has the header %+v", *h)
	}
	return v.Transport.Send(peer, h, payload)
}

func TestAnEagerFrameInheritsNoMarks(t *testing.T) {
	engines, _ := start(t, func(c *Config) { c.Transport = vigilant{c.Transport, t} })
	for _, n := range []int{EagerLimit + 1, 1} {
		receive := engines[1].Irecv(Envelope{}, layout.Of(make([]byte, n)))
		if err := errors.Join(engines[0].Send(Envelope{Peer: 1}, layout.Of(noise(0, n))), engines[1].wait(receive)); err != nil {
			t.Fatal(err)
		}
	}
}

// unconnected is a transport whose connections are still being made.
type unconnected struct{ transport.Transport }

func (unconnected) Send(int, *transport.Header, layout.Data) (int, bool) { return 0, false }

func TestAFrameThatWaitsForTheTransportIsNoDeadlock(t *testing.T) {
	engines, _ := start(t, func(c *Config) { c.Transport = unconnected{c.Transport} })
	engines[0].Isend(Envelope{Peer: 1}, layout.Data{})
	if c := engines[0].Counters(); !c.Busy {
		t.Errorf("the counters are %+v", c)
	}
}

func TestUnreadNotesDoNotPileUp(t *testing.T) {
	engines, fatal := start(t, func(c *Config) { c.Transport = unconnected{c.Transport} })
	engines[0].Note(1, []byte("one"))
	engines[0].Note(1, []byte("two"))
	if err := <-fatal; !errors.Is(err, ErrProtocol) {
		t.Error(err)
	}
}

// echoTask answers one message.
type echoTask struct{ rounds int }

func (e *echoTask) Next() ([]Transfer, error) {
	if e.rounds++; e.rounds > 2 {
		return nil, nil
	}
	return []Transfer{{Envelope: Envelope{Peer: 1}, Receive: e.rounds == 1}}, nil
}

func TestWorkThatNoFrameAnnouncesIsDoneBesideAParkedWaiter(t *testing.T) {
	engines, _ := start(t, func(*Config) {})
	e := engines[0]
	if err := engines[1].Send(Envelope{}, layout.Data{}); err != nil {
		t.Fatal(err)
	}
	e.Poll()
	e.Done(e.Irecv(Envelope{Peer: 1, Tag: 1}, layout.Data{})) // which arms the transport
	e.Serve(new(echoTask))
	select {
	case <-engines[1].Done(engines[1].Irecv(Envelope{}, layout.Data{})):
	case <-time.After(10 * time.Second):
		t.Error("the task's first round had ended at once, and it went no further")
	}
}
