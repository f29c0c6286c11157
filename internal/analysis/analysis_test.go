package analysis

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/internal/trace"
	"github.com/parley-mpi/parley/internal/trace/tracetest"
)

const ms = time.Millisecond

// slow has a latency of 1 ms, and moves 1000 bytes a millisecond.
func slow() *machine.Machine {
	link := machine.Link{Pieces: []machine.Piece{{Alpha: 1e-3, Beta: 1e-6}}, Eager: 1000}
	return &machine.Machine{Memory: link, Network: link}
}

func analyze(tb testing.TB, t *trace.Trace) *Analysis {
	tb.Helper()
	a, err := On(t, slow())
	if err != nil {
		tb.Fatal(err)
	}
	checkSums(tb, a)
	return a
}

func want[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// blamed returns the rank that each rank waited for, or -1. Each may wait once.
func blamed(a *Analysis) []int32 {
	ranks := make([]int32, len(a.Ranks))
	for rank := range ranks {
		ranks[rank] = -1
		for _, w := range a.WaitsOf(rank) {
			ranks[rank] = w.For[0].Rank
		}
	}
	return ranks
}

func lateSender(perHost int) *trace.Trace {
	return tracetest.Make(2, perHost, func(rank int, s tracetest.Script) {
		if rank == 0 {
			s.Compute(10 * ms)
			s.Send(1, 1000, 1*ms)
		} else {
			s.Compute(3 * ms)
			s.Recv(0, 1000, 9*ms)
			s.Compute(5 * ms)
		}
	})
}

func TestLateSender(t *testing.T) {
	a := analyze(t, lateSender(2))
	want(t, "ranks", a.Ranks, []Times{{Computing: 10 * ms, Transferring: ms}, {Computing: 8 * ms, LateSender: 7 * ms, Transferring: 2 * ms}})
	want(t, "waits", a.Waits, []Wait{{Site: 1, Activity: LateSender, Time: 7 * ms, Ranks: []int{1}, For: []Delay{{0, 0, 7 * ms}}}})
	want(t, "path", a.Path, Path{
		Parts: Parts{15 * ms, ms, ms}, Hops: 1, Ranks: []Parts{{Computation: 10 * ms}, {5 * ms, ms, ms}},
		Legs: []Leg{
			{Place{0, true}, Parts{Computation: 10 * ms}, 0, 10 * ms},
			{Place{End, true}, Parts{Computation: 5 * ms}, 1, 5 * ms},
			{Place{1, false}, Parts{0, ms, ms}, 1, 2 * ms},
		},
	})
	want(t, "calls", a.Calls, []Usage{{1, 1, 0, Times{LateSender: 7 * ms, Transferring: 2 * ms}}, {0, 1, 1000, Times{Transferring: ms}}})
}

func TestLateReceiver(t *testing.T) {
	for name, test := range map[string]struct {
		bytes        int
		posted, took time.Duration
		want         Times
	}{
		"a long message":                  {3000, 10 * ms, 14 * ms, Times{LateReceiver: 10 * ms, Transferring: 4 * ms}},
		"a short one that left":           {8, 10 * ms, ms, Times{Transferring: ms}},
		"a receive posted as that leaves": {8, ms / 2, ms, Times{Transferring: ms}},
		"a short one without credit":      {8, 10 * ms, 11 * ms, Times{LateReceiver: 10 * ms, Transferring: ms}},
	} {
		a := analyze(t, tracetest.Make(2, 2, func(rank int, s tracetest.Script) {
			if rank == 0 {
				s.Send(1, test.bytes, test.took)
			} else {
				s.Compute(test.posted)
				s.Recv(0, test.bytes, 4*ms)
			}
		}))
		want(t, name, a.Ranks[0], test.want)
		want(t, name, a.Path.Computation, test.posted)
	}
}

func TestWaitallIsChargedToSendersAndThenReceivers(t *testing.T) {
	a := analyze(t, tracetest.Make(4, 4, func(rank int, s tracetest.Script) {
		s.Compute(time.Duration(rank) * 10 * ms)
		switch rank {
		case 0:
			s.Wait(34*ms, s.Irecv(1, 8, 0), s.Irecv(2, 8, 0), s.Isend(3, 3000, 0))
		case 3:
			s.Recv(0, 3000, 3*ms)
		default:
			s.Send(0, 8, ms)
		}
	}))
	want(t, "times", a.Ranks[0], Times{LateSender: 20 * ms, LateReceiver: 10 * ms, Transferring: 4 * ms})
	want(t, "late", []int32{a.Waits[0].For[0].Rank, a.Waits[1].For[0].Rank}, []int32{2, 3})
	want(t, "path", a.Path.Ranks, []Parts{{0, ms, 3 * ms}, {}, {}, {Computation: 30 * ms}})
}

func TestCollectivesWaitForWhatTheyNeed(t *testing.T) {
	arrivals := []time.Duration{10, 30, 20, 40} // in ms; the root is rank 2
	for _, test := range []struct {
		name, operation string
		bytes           int
		ends            []time.Duration
		blamed          []int32
	}{
		{"all", "Allreduce", 8, []time.Duration{41, 41, 41, 41}, []int32{3, 3, 3, -1}},
		{"the root", "Bcast", 8, []time.Duration{21, 31, 21, 41}, []int32{2, -1, -1, -1}},
		{"a rank that forwards", "Bcast", 8, []time.Duration{41, 31, 21, 41}, []int32{3, -1, -1, -1}},
		{"a root's receivers", "Bcast", 8000, []time.Duration{29, 39, 49, 49}, []int32{2, -1, 3, -1}},
		{"the root's senders", "Reduce", 8, []time.Duration{11, 31, 41, 41}, []int32{-1, -1, 3, -1}},
		{"lower ranks", "Scan", 8, []time.Duration{11, 31, 31, 41}, []int32{-1, -1, 1, -1}},
		{"no data", "Allreduce", 0, []time.Duration{11, 31, 21, 41}, []int32{-1, -1, -1, -1}},
	} {
		a := analyze(t, tracetest.Make(4, 4, func(rank int, s tracetest.Script) {
			s.Compute(arrivals[rank] * ms)
			s.Collective(test.operation, 2, test.bytes, (test.ends[rank]-arrivals[rank])*ms)
		}))
		want(t, test.name, a.Times.Waiting(), a.Times[Imbalance])
		want(t, test.name, blamed(a), test.blamed)
	}
}

func TestSpins(t *testing.T) {
	a := analyze(t, tracetest.Make(2, 2, func(rank int, s tracetest.Script) {
		if rank == 0 {
			s.Compute(20 * ms)
			s.Send(1, 0, ms)
			return
		}
		request := s.Irecv(0, 0, 0)
		s.Call("Test", ms) // once, in the midst of work
		s.Compute(4 * ms)
		s.Call("Test", 5*ms)
		s.Compute(2 * ms)
		s.Call("Test", 9*ms, trace.Event{Kind: trace.Done, Link: request})
		s.Calls[1].Polls, s.Calls[2].Polls, s.Calls[3].Polls = 1, 50, 90
	}))
	want(t, "times", a.Ranks[1], Times{Local: ms, Computing: 6 * ms, LateSender: 13 * ms, Transferring: ms})
	want(t, "polls", a.Calls[0].Count, 142)
	want(t, "path", a.Path.Parts, Parts{20 * ms, ms, 0})
}

func TestHeldLock(t *testing.T) {
	a := analyze(t, tracetest.Make(3, 3, func(rank int, s tracetest.Script) {
		s.Call("MPI_Win_lock", time.Duration(1+10*rank)*ms, trace.Event{Kind: trace.Get}, trace.Event{Kind: trace.Flush})
		s.Compute(9 * ms)
		s.Call("MPI_Win_unlock", ms, trace.Event{Kind: trace.Put}, trace.Event{Kind: trace.Flush})
	}))
	want(t, "waits", a.Waits, []Wait{{0, HeldLock, 30 * ms, []int{1, 2}, []Delay{{1, 1, 20 * ms}, {0, 1, 10 * ms}}}})
	want(t, "path", a.Path.Parts, Parts{27 * ms, 4 * ms, 0})
}

func TestAListenerDoesNotHideWork(t *testing.T) {
	a := analyze(t, tracetest.Make(2, 2, func(rank int, s tracetest.Script) {
		if rank == 0 {
			s.Recv(1, 0, 31*ms)
			s.Send(1, 0, ms)
			return
		}
		s.Recv(0, 0, 32*ms)
		s.End = 30 * ms
		s.Send(0, 0, ms/2)
		s.End = 32 * ms
	}))
	want(t, "times", a.Ranks[1], Times{Computing: 30 * ms, LateSender: ms / 2, Transferring: 3 * ms / 2})
	want(t, "concurrent", a.Concurrent, []int{1})
	want(t, "path", a.Path.Parts, Parts{30 * ms, 2 * ms, 0})
}

func TestPathFollowsAMessageThatIsStillOnTheNetwork(t *testing.T) {
	a := analyze(t, tracetest.Make(2, 1, func(rank int, s tracetest.Script) {
		if rank == 0 {
			s.Compute(2 * ms)
			s.Send(1, 9000, 9*ms)
			return
		}
		request := s.Irecv(0, 9000, 0)
		s.Compute(8 * ms)
		s.Wait(4*ms, request)
	}))
	want(t, "path", a.Path.Parts, Parts{2 * ms, ms, 9 * ms})
	want(t, "times", a.Ranks[1], Times{Computing: 8 * ms, Transferring: 4 * ms})
}

func TestClocksThatDisagree(t *testing.T) {
	job := tracetest.Make(2, 1, func(rank int, s tracetest.Script) {
		if rank == 0 {
			s.Send(1, 2000, 10*ms)
			s.Recv(1, 0, 10*ms)
			s.Compute(5 * ms)
		} else {
			s.Compute(11 * ms)
			s.Recv(0, 2000, 0)
			s.Compute(10 * ms)
			s.Send(0, 0, 0)
		}
	})
	job.Hosts[1].Doubt = 2 * ms
	a := analyze(t, job)
	want(t, "times", a.Ranks[0], Times{Computing: 5 * ms, LateReceiver: 10 * ms, LateSender: 10 * ms})
	want(t, "path", a.Path.Ranks, []Parts{{Computation: 5 * ms}, {Computation: 20 * ms}})
}

func TestTraffic(t *testing.T) {
	a := analyze(t, tracetest.Make(2, 1, func(rank int, s tracetest.Script) {
		for range 3 {
			s.Collective("Bcast", 1, 80, ms)
		}
		if rank == 1 {
			s.Recv(0, 500, ms)
			return
		}
		s.Send(1, 500, ms)
		s.Call("Put", 0, trace.Event{Kind: trace.Put, Peer: 1, Bytes: 3000})
		s.Call("Get", 0, trace.Event{Kind: trace.Get, Peer: 1, Bytes: 7})
		s.Call("Flush", 4*ms, trace.Event{Kind: trace.Flush, Peer: 1})
	}))
	want(t, "pairs", a.Traffic.Pairs, []Pair{
		{0, 1, Flow{PointToPoint: {1, 500}, OneSided: {1, 3000}}},
		{1, 0, Flow{OneSided: {1, 7}, Collective: {3, 240}}},
	})
	want(t, "matrix", a.Traffic.Matrix, [][]int64{{0, 3500}, {247, 0}})
	want(t, "between hosts", a.Traffic.BetweenHosts, Volume{6, 3747})
	want(t, "the flush", a.Path.Legs[0].Parts, Parts{0, ms, 3 * ms})
}

func TestOnlyTheHeaviestPairsAreKept(t *testing.T) {
	const size = 400
	a := analyze(t, tracetest.Make(size, size, func(rank int, s tracetest.Script) {
		puts := make([]trace.Event, size)
		for to := range puts {
			puts[to] = trace.Event{Kind: trace.Put, Peer: int32(to), Bytes: int64(to*size + rank)}
		}
		s.Call("Put", ms, puts...)
	}))
	want(t, "pairs", []int{a.Traffic.AllPairs, len(a.Traffic.Pairs)}, []int{size * size, mostPairs})
	want(t, "the lightest", a.Traffic.Pairs[mostPairs-1].Total().Bytes, size*size-mostPairs)
	want(t, "bins", len(a.Traffic.Matrix), 58)
}

func TestAJobThatHung(t *testing.T) {
	const ended = time.Minute
	job := tracetest.Make(4, 4, func(rank int, s tracetest.Script) {
		s.Compute(time.Duration(rank+1) * ms)
		switch rank {
		case 0:
			s.Send(1, 8, ms)
			return
		case 1:
			s.Call("Irecv", 0, trace.Event{Kind: trace.Receive, Tag: 6})
			s.Call("Wait", ended)
		default:
			s.Collective("Barrier", 0, 0, ended)
			s.Events = s.Events[:1]
		}
		s.Finished, s.Calls[len(s.Calls)-1].Open = false, true
	})
	a := analyze(t, job)
	want(t, "duration", a.Duration, 4*ms)
	want(t, "times", a.Ranks[1], Times{Computing: 2 * ms, Stuck: 2 * ms})
	want(t, "rank 0", a.Standings[0].Finished, true)
	want(t, "rank 1", a.Standings[1], Standing{InCall: true, Site: 2, Since: 2 * ms, Pending: []*trace.Event{&job.Ranks[1].Events[0]}})
	want(t, "absent", a.Absent(a.Standings[3].Pending[0]), []int{0, 1})
	want(t, "strays", a.Strays, []Stray{{0, 0, &job.Ranks[0].Events[0], 1}})
}

func TestSeveralGoroutinesHung(t *testing.T) {
	job := tracetest.Make(1, 1, func(_ int, s tracetest.Script) {
		for i, name := range []string{"Recv", "Sendrecv"} {
			s.Call(name, 0, trace.Event{Kind: trace.Receive, Tag: int32(i)})
			s.Finished, s.Calls[i].Open = false, true
		}
	})
	want(t, "standing", analyze(t, job).Standings, []Standing{{InCall: true, Site: 1, Also: []int32{0}, Pending: []*trace.Event{&job.Ranks[0].Events[1]}}})
}

func TestTooLongForItsSums(t *testing.T) {
	if _, err := New(tracetest.Make(100, 1, func(_ int, s tracetest.Script) { s.Compute(4 * 365 * 24 * time.Hour) })); err == nil {
		t.Error("400 years are accepted")
	}
}

func TestCrowdedHosts(t *testing.T) {
	job := lateSender(2)
	want(t, "with a core each", analyze(t, job).Crowded, nil)
	job.Hosts[0].Cores = 1
	want(t, "with one core", analyze(t, job).Crowded, []trace.Crowd{{Name: "host0", Cores: 1, Ranks: []int{0, 1}}})
	job = lateSender(1)
	for whole, crowds := range map[int][]trace.Crowd{1: {{Name: "a", Cores: 1, Ranks: []int{0, 1}}}, 2: nil} {
		job.Hosts = slices.Repeat([]trace.Host{{Name: "a", Cores: 1, Whole: whole}}, 2)
		want(t, "as two hosts of a machine", analyze(t, job).Crowded, crowds)
	}
}
