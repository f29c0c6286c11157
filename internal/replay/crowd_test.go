package replay

import (
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/trace"
	"github.com/parley-mpi/parley/internal/trace/tracetest"
)

// timesOf returns the µs of a job on its own machine, on an ideal network, and with a core for each rank.
func timesOf(tr *trace.Trace) (home, ideal, spread float64) {
	s := must(must(New(tr)).Study([]Case{{}, {Ideal: true}, {RanksPerHost: len(tr.Ranks)}}))
	return s.Outcomes[0].Time() / micro, s.Outcomes[1].Time() / micro, s.Outcomes[2].Time() / micro
}

func TestRanksThatTakeTurnsOnACore(t *testing.T) {
	tr := tracetest.Make(2, 2, func(rank int, s script) {
		s.Start, s.End = time.Duration(rank)*1000*us, time.Duration(rank)*1000*us
		for range 50 { // each computes while the other is in its call
			s.Compute(1000 * us)
			s.Collective("Barrier", 0, 0, 1000*us)
		}
	})
	tr.Hosts[0].Cores = 1
	home, ideal, spread := timesOf(tr)
	near(t, "the recorded machine", home, 101000, 0.02)
	near(t, "an ideal one", ideal, 50000, 0.001)
	near(t, "one with enough cores", spread, 50000, 0.01)
}

func TestComputationThatSharesCores(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		used          time.Duration // by each of four ranks, on two cores, in 100 ms
		processes     int
		want, running float64
	}{
		"processes":         {50 * ms, 4, 50000, 1},
		"goroutines":        {200 * ms, 1, 50000, 1},
		"asleep":            {ms, 4, 100000, 0.01},
		"goroutines asleep": {60 * ms, 1, 100000, 0.15},
		"unknown":           {0, 4, 50000, 0},
	} {
		tr := tracetest.Make(4, 4, func(rank int, s script) {
			s.Compute(100 * ms)
			s.Used, s.Process = c.used, rank%c.processes
		})
		tr.Hosts[0].Cores = 2
		home, _, spread := timesOf(tr)
		near(t, name+", as recorded", home, 100000, 1e-6)
		near(t, name+", with a core each", spread, c.want, 1e-6)
		near(t, name+", the share that ran", must(New(tr)).Running(), c.running, 1e-6)
	}
}

func TestStallsStayOnTheirMachine(t *testing.T) {
	for name, tr := range map[string]*trace.Trace{
		"a receiver that lost its core": pair(after(100*us, sends(8)), func(s script) { s.Recv(0, 8, 500*us) }),
		"a copy that was put off": pair(
			func(s script) { s.Wait(0, s.Isend(1, 1<<19, 0)) },
			func(s script) { r := s.Irecv(0, 1<<19, 0); s.Compute(100 * us); s.Wait(400*us, r) }),
	} {
		home, ideal, _ := timesOf(tr)
		near(t, name+", as recorded", home, 500, 0.01)
		near(t, name+", on an ideal network", ideal, 100, 0.01)
	}
}
