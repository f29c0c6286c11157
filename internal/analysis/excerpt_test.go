package analysis

import (
	"math"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/replay"
	"github.com/parley-mpi/parley/internal/trace/tracetest"
)

func TestAnExcerptGivesTheCurve(t *testing.T) {
	const latency, perByte = 2 * time.Microsecond, time.Nanosecond
	sizes := []int{0, 8000, 64000}
	job := tracetest.Make(2, 2, func(rank int, s tracetest.Script) {
		for i := range 6000 { // an echo, whose messages grow
			bytes := sizes[i/2000]
			if took := latency + time.Duration(bytes)*perByte; i%2 == rank {
				s.Send(1-rank, bytes, took/4)
				s.Compute(took - took/4)
			} else {
				s.Recv(1-rank, bytes, took)
			}
		}
	})
	part := sample(job, 2000)
	if n := len(part.Ranks[0].Events) + len(part.Ranks[1].Events); n < 1000 || n > 4000 {
		t.Errorf("the excerpt has %d events", n)
	}
	recording, err := replay.New(part)
	if err != nil {
		t.Fatal(err)
	}
	for _, bytes := range sizes {
		got, want := recording.Machine.Memory.Time(int64(bytes)), (latency + time.Duration(bytes)*perByte).Seconds()
		if math.Abs(got/want-1) > 0.05 {
			t.Errorf("%d bytes take %g s, want %g", bytes, got, want)
		}
	}
}
