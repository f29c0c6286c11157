// Package transporttest checks that a transport keeps its contract.
package transporttest

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// A Factory returns the transports of a new job.
type Factory func(t *testing.T, ranks int) []transport.Transport

// long is a time that no correct wait reaches.
const long = 20 * time.Second

// Run runs every check.
func Run(t *testing.T, factory Factory) {
	RunBriefly(t, factory)
	t.Run("Conversation", func(t *testing.T) { converse(t, factory(t, 2)) })
}

// RunBriefly leaves out the check that takes a hundred thousand round trips.
func RunBriefly(t *testing.T, factory Factory) {
	t.Run("Delivery", func(t *testing.T) {
		for ranks, frames := range map[int]int{1: 3000, 2: 3000, 9: 200, 70: 8} {
			deliver(t, factory(t, ranks), frames)
		}
	})
	t.Run("Wake", func(t *testing.T) { wake(t, factory(t, 2)) })
	t.Run("Direct", func(t *testing.T) { direct(t, factory(t, 2)) })
}

// A script is the endless series of frames from one rank to another.
type script struct {
	random *rand.Rand
	header transport.Header
	rest   []byte // of the present payload
}

var noise = sync.OnceValue(func() []byte {
	b := make([]byte, 200<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b) // never fails
	return b
})

func newScript(from, to int) *script {
	s := &script{random: rand.New(rand.NewPCG(uint64(from), uint64(to)))}
	s.next()
	return s
}

func (s *script) next() {
	r := s.random
	s.rest = noise()[r.IntN(1000):][:r.IntN([]int{1, 10, 40, 700, 5000, 70_000}[r.IntN(6)])]
	s.header = transport.Header{Context: r.Uint64(), Check: r.Uint64(), Tag: int32(r.Uint32()), Kind: uint8(r.Uint32())}
	s.header.Size = uint32(len(s.rest) + r.IntN(2))
}

// advance passes n bytes, and reports whether that ended a payload.
func (s *script) advance(n int) bool {
	if s.rest = s.rest[n:]; len(s.rest) > 0 {
		return false
	}
	s.next()
	return true
}

func deliver(t *testing.T, job []transport.Transport, count int) {
	var ranks sync.WaitGroup
	for rank, link := range job {
		ranks.Go(func() { Deliver(t, link, rank, len(job), count) })
	}
	ranks.Wait()
}

// Deliver is one rank's part in a check of the whole job. It sends every rank count
// payloads, and sleeps whenever it can do nothing, so that a lost wake-up shows too.
func Deliver(t *testing.T, link transport.Transport, rank, size, count int) {
	var out, in []*script
	for peer := range size {
		out, in = append(out, newScript(rank, peer)), append(in, newScript(peer, rank))
	}
	sent, unfinished, armed := make([]int, size), 2*count*size, false
	for unfinished > 0 && !t.Failed() {
		busy := false
		for peer, s := range out {
			if sent[peer] == count {
				continue
			}
			n, ok := link.Send(peer, &s.header, layout.Of(s.rest))
			if ok && n < min(len(s.rest), transport.Indivisible) {
				t.Errorf("only %d of %d bytes were sent", n, len(s.rest))
			}
			if busy = busy || ok; ok && s.advance(n) {
				sent[peer]++
				unfinished--
			}
		}
		if f := link.Receive(); f != nil {
			s := in[f.Peer]
			if f.Header != s.header || !bytes.HasPrefix(s.rest, f.Payload) {
				t.Errorf("rank %d got from %d %+v with %d bytes, want %+v", rank, f.Peer, f.Header, len(f.Payload), s.header)
				return
			}
			if len(f.Payload) < min(len(s.rest), transport.Indivisible) && f.Offset == 0 {
				t.Errorf("only %d of %d bytes arrived together", len(f.Payload), len(s.rest))
			}
			if busy = true; s.advance(len(f.Payload)) {
				unfinished--
			}
			link.Release()
		}
		switch {
		case busy:
		case !armed:
			link.Arm()
			armed = true
		default:
			if armed = false; !sleep(link) {
				t.Errorf("rank %d of %d was never woken", rank, size)
			}
		}
	}
	for n := link.Network(); n != nil && !n.Finish() && !t.Failed(); time.Sleep(time.Millisecond) {
		if link.Receive() != nil {
			t.Errorf("rank %d got a frame that nobody sent", rank)
		}
	}
}

func sleep(link transport.Transport) bool {
	start := time.Now()
	return link.Sleep(long) || time.Since(start) < long
}

// converse passes short frames to and fro until any 16-bit count has wrapped.
func converse(t *testing.T, job []transport.Transport) {
	for i := range 140_000 {
		from, to, want := i%2, 1-i%2, []byte{byte(i), byte(i >> 8)}
		for burst := range 1 + i%7/6 {
			if _, ok := job[from].Send(to, &transport.Header{Tag: int32(burst), Size: 2}, layout.Of(want)); !ok {
				t.Fatalf("no room for frame %d", i)
			}
		}
		for burst := range 1 + i%7/6 {
			f := job[to].Receive()
			for ; f == nil; f = job[to].Receive() {
				runtime.Gosched()
			}
			if f.Peer != from || f.Tag != int32(burst) || !bytes.Equal(f.Payload, want) {
				t.Fatalf("frame %d is %+v", i, f)
			}
			job[to].Release()
		}
	}
}

func wake(t *testing.T, job []transport.Transport) {
	if job[0].Network() != nil {
		neglect(t, job)
		return
	}
	job[0].Wake(1)
	if !job[1].Sleep(long) {
		t.Error("a Wake before the Sleep was lost")
	}
	job[1].Arm()
	job[1].Disarm()
	job[0].Send(1, &transport.Header{}, layout.Data{})
	if job[1].Sleep(time.Millisecond) {
		t.Error("a frame woke a rank that had disarmed")
	}
}

// neglect checks that a network wakes its rank to take frames, and to send those
// that it has held back.
func neglect(t *testing.T, job []transport.Transport) {
	const burst = 5
	var ranks sync.WaitGroup
	var arrived atomic.Int32
	ranks.Go(func() {
		for sent := 0; arrived.Load() < 20*burst && !t.Failed(); {
			for more := int32(sent) < arrived.Load()+burst; more && sent < 20*burst; more = more && sent%burst != 0 {
				if _, more = job[0].Send(1, &transport.Header{}, layout.Data{}); more {
					sent++
				}
			}
			if job[0].Sleep(time.Millisecond) {
				job[0].Receive()
			}
		}
	})
	for arrived.Load() < 20*burst && !t.Failed() {
		if !sleep(job[1]) {
			t.Error("frames were left behind")
		}
		for ; job[1].Receive() != nil; job[1].Release() {
			arrived.Add(1)
		}
	}
	ranks.Wait()
}

func direct(t *testing.T, job []transport.Transport) {
	a, b := job[0].Direct(), job[1].Direct()
	if a == nil || job[0].Network() != nil {
		t.Skip("the transport has no direct copies")
	}
	a.Word(0, transport.Words-1).Store(42)
	if b.Word(0, transport.Words-1).Load() != 42 || b.Word(1, transport.Words-1).Load() != 0 {
		t.Error("words are not shared rank by rank")
	}
	buf := bytes.Clone(noise())
	address, _ := a.Expose(buf)
	if !b.Reaches(0, address) {
		t.Skip("this system denies direct copies")
	}
	got := make([]byte, 100_000)
	if err := b.Read(0, got, address+7); err != nil || !bytes.Equal(got, buf[7:][:len(got)]) {
		t.Errorf("Read gave other bytes, or %v", err)
	}
	want := bytes.Clone(buf)
	copy(want[3:], got)
	if err := b.Write(0, address+3, got); err != nil || !bytes.Equal(buf, want) {
		t.Errorf("Write left other bytes, or %v", err)
	}
	if mapped := b.Map(0, address+5, 2); mapped != nil {
		if mapped[1]++; len(mapped) != 2 || buf[6] != want[6]+1 {
			t.Error("Map gave other bytes")
		}
	}
}
