package replay

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/trace"
	"github.com/parley-mpi/parley/internal/trace/tracetest"
)

// The benchmarks count the trace's events, and also the steps: starts and ends of
// sends and receives, of which a collective has many. Computation is uneven, so
// that the order of the ranks keeps changing.
func eachWorkload(b *testing.B, measure func(b *testing.B, t *trace.Trace)) {
	workloads := []struct {
		name   string
		events int
		round  func(rank, ranks int, s script)
	}{
		{"ring", 4, func(rank, ranks int, s script) {
			s.Wait(20*us, s.Irecv((rank+ranks-1)%ranks, 64, 0), s.Isend((rank+1)%ranks, 64, 0))
		}},
		{"allreduce", 2, func(_, _ int, s script) {
			s.Call("Allreduce", 200*us, trace.Event{Kind: trace.Collective, Bytes: 8}, done(int32(len(s.Events))))
		}},
	}
	for _, w := range workloads {
		for _, size := range []struct{ ranks, events int }{{2, 1 << 18}, {2, 1 << 21}, {1024, 1 << 18}, {1024, 1 << 21}} {
			b.Run(fmt.Sprintf("%s/ranks=%d/events=%d", w.name, size.ranks, size.events), func(b *testing.B) {
				random := rand.New(rand.NewPCG(1, 2))
				t := tracetest.Make(size.ranks, 1, func(rank int, s script) {
					for range size.events / size.ranks / w.events {
						s.Compute(time.Duration(random.IntN(int(5 * us))))
						w.round(rank, size.ranks, s)
					}
				})
				t.Shapes = []trace.Shape{{Operation: "Allreduce", Unit: 8}}
				measure(b, t)
				b.ReportMetric(float64(size.events*b.N)/b.Elapsed().Seconds()/1e6, "Mevents/s")
			})
		}
	}
}

func BenchmarkRun(b *testing.B) {
	eachWorkload(b, func(b *testing.B, t *trace.Trace) {
		r := &Recording{program: compile(t), trace: t}
		j := must(r.place(Recorded(t)))
		r.home = j
		for b.Loop() {
			must(j.run(On(simple()), nil))
		}
		messages := len(j.messages) - len(j.seats)
		for _, x := range j.plans {
			for _, o := range x.ops {
				if o.kind == opSend {
					messages++
				}
			}
		}
		b.ReportMetric(float64(4*messages*b.N)/b.Elapsed().Seconds()/1e6, "Msteps/s")
	})
}

// BenchmarkNew compiles a trace, and fits its machine.
func BenchmarkNew(b *testing.B) {
	eachWorkload(b, func(b *testing.B, t *trace.Trace) {
		for b.Loop() {
			must(New(t))
		}
	})
}
