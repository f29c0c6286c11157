package trace

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"testing"
)

// fill writes stream to s in reservations of random lengths, of which it uses a part.
func fill(s *Spool, stream []byte) {
	random := rand.New(rand.NewPCG(1, 2))
	for len(stream) > 0 {
		n := 1 + random.IntN(1<<random.IntN(11))
		used := min(len(stream), random.IntN(n+1))
		s.Commit(copy(s.Reserve(n)[:n], stream[:used]))
		stream = stream[used:]
	}
}

func noise(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b)
	return b
}

func TestSpoolKeepsTheStream(t *testing.T) {
	want := noise(2 << 20)
	for _, size := range []int{MinSpool, 1 << 16} {
		for _, collector := range []string{"prompt", "late", "concurrent"} {
			memory, got := make([]byte, size), []byte(nil)
			tap := NewTap(memory)
			drain := func() { tap.Drain(func(p []byte) { got = append(got, p...) }) }
			s := NewSpool(memory, NewClock(), func(wait bool) bool {
				if collector == "prompt" || collector == "late" && wait {
					drain()
				}
				runtime.Gosched()
				return true
			})
			done := make(chan struct{})
			go func() { fill(s, want[:1<<20]); _, _ = s.Write(want[1<<20:]); close(done) }()
			for collector == "concurrent" && len(got) < len(want) {
				drain()
				runtime.Gosched()
			}
			<-done
			if drain(); !bytes.Equal(got, want) {
				t.Errorf("%d bytes, %s collector: the stream changed (%d of %d bytes)", size, collector, len(got), len(want))
			}
		}
	}
}

func TestAnEmptyCommitAddsNothing(t *testing.T) {
	for step := 1; step <= MaxReserve; step *= 2 {
		memory, got := make([]byte, MinSpool), 0
		tap, s := NewTap(memory), NewSpool(memory, NewClock(), func(bool) bool { return true })
		for written := 0; written < 3*MinSpool; written += step {
			s.Reserve(step)
			s.Commit(0)
			if tap.Drain(func(p []byte) { got += len(p) }); got != written {
				t.Fatalf("in steps of %d, %d bytes become %d", step, written, got)
			}
			s.Commit(step)
			tap.Drain(func(p []byte) { got += len(p) })
		}
	}
}

func TestSpoolOutlivesItsCollector(t *testing.T) {
	want, memory := noise(1<<20), make([]byte, MinSpool)
	fill(NewSpool(memory, NewClock(), func(wait bool) bool { return !wait }), want)
	tap, got := NewTap(memory), []byte(nil)
	tap.Drain(func(p []byte) { got = append(got, p...) })
	if len(got) == 0 || !bytes.HasPrefix(want, got) {
		t.Errorf("the spool holds %d bytes, which do not start the stream", len(got))
	}
}

func BenchmarkSpool(b *testing.B) {
	memory := make([]byte, 1<<20)
	tap := NewTap(memory)
	s := NewSpool(memory, NewClock(), func(bool) bool { tap.Drain(func([]byte) {}); return true })
	for b.Loop() {
		s.Reserve(64)[0] = 1
		s.Commit(10)
	}
}

func BenchmarkClock(b *testing.B) {
	for name, clock := range map[string]Clock{"best": NewClock(), "system": systemClock()} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				clock.Now()
			}
		})
	}
}
