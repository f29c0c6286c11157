package analysis

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/trace"
	"github.com/parley-mpi/parley/internal/trace/tracetest"
)

// checkSums checks what holds of every analysis.
func checkSums(tb testing.TB, a *Analysis) {
	tb.Helper()
	equal := func(what string, got, want time.Duration) {
		tb.Helper()
		if got != want {
			tb.Fatalf("%s: %v, want %v", what, got, want)
		}
	}
	for rank, times := range a.Ranks {
		if slices.Min(times[:]) < 0 {
			tb.Fatalf("rank %d has the times %v", rank, times)
		}
		equal("a rank's time", times.Total(), a.histories[rank].end-a.histories[rank].Start)
	}
	var calls, waits, cells, legs time.Duration
	for _, u := range a.Calls {
		calls += u.Times.Total()
	}
	for _, w := range a.Waits {
		waits += w.Time
	}
	if a.Timeline != nil {
		for _, cell := range slices.Concat(a.Timeline.Cells...) {
			cells += cell.Total()
		}
	}
	for _, leg := range a.Path.Legs {
		legs += leg.Total()
	}
	equal("the calls", calls, a.Times.Total()-a.Times[Computing])
	equal("the waits", waits, a.Times.Waiting()-a.Times[Stuck])
	equal("the timeline", cells, a.Times.Total())
	equal("the path", a.Path.Total(), a.Duration)
	equal("its legs", legs, a.Duration)

	rank, now := a.lastRank, a.Duration
	for s := range a.Steps {
		if s.Rank != rank || s.End != now || s.Total() != s.End-s.Begin || min(s.Computation, s.Latency, s.Bandwidth) < 0 {
			tb.Fatalf("the path is at rank %d at %v, and the step before is %+v", rank, now, s)
		}
		rank, now = s.From, s.Begin
	}
	equal("the path's start", now, 0)
}

// TestAnyTimes gives the calls of a correct program times that no clocks would
// show, with overlaps, ties, and ranks that stop early.
func TestAnyTimes(t *testing.T) {
	operations := []string{"Barrier", "Bcast", "Reduce", "Scan", "Allreduce", "Alltoall", "Gather"}
	for seed := range uint64(400) {
		size := 1 + int(seed%7)
		job := tracetest.Make(size, 1+int(seed%3), func(rank int, s tracetest.Script) {
			agreed, own := rand.New(rand.NewPCG(seed, 0)), rand.New(rand.NewPCG(seed, uint64(rank+1)))
			some := func() time.Duration { return time.Duration(own.IntN(5)) * 2 * ms }
			s.Start = some()
			s.Compute(s.Start)
			for range 20 {
				s.Compute(some())
				peer, bytes := agreed.IntN(size), 800*agreed.IntN(3)
				to, from := (rank+peer)%size, (rank+size-peer)%size
				switch agreed.IntN(4) {
				case 0:
					s.Collective(operations[agreed.IntN(len(operations))], peer, bytes, some())
				case 1:
					requests := []int32{s.Irecv(from, bytes, some()), s.Isend(to, bytes, some())}
					s.Call("Testall", some())
					s.Calls[len(s.Calls)-1].Polls = 9
					s.Wait(some(), requests...)
				case 2:
					s.Send(to, bytes, some())
					s.Recv(from, bytes, some())
				case 3:
					s.Call("Put", some(), trace.Event{Kind: trace.Put, Peer: int32(to), Bytes: int64(bytes)})
					s.Call("Flush", some(), trace.Event{Kind: trace.Flush, Peer: trace.Anyone})
				}
				if seed%5 == 0 && own.IntN(15) == 0 {
					s.Finished, s.Calls[len(s.Calls)-1].Open = false, own.IntN(2) == 0
					break
				}
			}
			if seed%2 == 0 {
				for i := range s.Calls {
					s.Calls[i].End = min(s.End, s.Calls[i].End+time.Duration(own.IntN(8)/7*own.IntN(40))*ms)
				}
			}
		})
		job.Hosts[0].Doubt = time.Duration(seed%4) * ms
		if analyze(t, job); seed >= 60 {
			continue // fits take longer
		}
		for _, part := range []*trace.Trace{job, sample(job, 20)} {
			a, err := New(part)
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			checkSums(t, a)
		}
	}
}

// TestPathOfAProgramInSteps compares the path with the answer that is known for
// ranks that compute and then meet: the slowest rank of each step.
func TestPathOfAProgramInSteps(t *testing.T) {
	const size, steps = 9, 50
	random := rand.New(rand.NewPCG(1, 2))
	work, shares := make([][]int, steps), make([]time.Duration, size)
	for i := range work {
		work[i] = random.Perm(size)
		shares[slices.Index(work[i], size-1)] += size * ms
	}
	a := analyze(t, tracetest.Make(size, size, func(rank int, s tracetest.Script) {
		for _, w := range work {
			s.Compute(time.Duration(1+w[rank]) * ms)
			s.Collective("Barrier", 0, 0, time.Duration(size-w[rank])*ms)
		}
	}))
	if !slices.EqualFunc(a.Path.Ranks, shares, func(p Parts, d time.Duration) bool { return p.Computation == d }) {
		t.Errorf("the ranks have %v of the path, want %v", a.Path.Ranks, shares)
	}
	want(t, "latency", a.Path.Latency, steps*ms)
	want(t, "imbalance", a.Times[Imbalance], steps*size*(size-1)/2*ms)
}

// BenchmarkNew takes ten million events of a ring with an Allreduce.
func BenchmarkNew(b *testing.B) {
	for name, size := range map[string]int{"4 ranks": 4, "16384 ranks": 16384} {
		b.Run(name, func(b *testing.B) {
			job := tracetest.Make(size, 4, func(rank int, s tracetest.Script) {
				for i := range 10_000_000 / 6 / size {
					late := time.Duration((rank+i)%4) * ms
					s.Compute(late)
					s.Wait(4*ms-late, s.Irecv((rank+size-1)%size, 8, 0), s.Isend((rank+1)%size, 8, 0))
					s.Call("Allreduce", ms, trace.Event{Kind: trace.Collective, Bytes: 8}, trace.Event{Kind: trace.Done, Link: int32(len(s.Events))})
				}
			})
			job.Shapes = []trace.Shape{{Operation: "Allreduce", Unit: 8}}
			for b.Loop() {
				if _, err := New(job); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
