package replay

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/internal/trace"
	"github.com/parley-mpi/parley/internal/trace/tracetest"
)

const (
	us    = time.Microsecond
	micro = 1e-6

	eager = 1000 // bytes, on the machine of the tests
)

type script = tracetest.Script

// simple returns a switch on which a message takes 10 µs and 10 ns a byte, or
// 20 µs more with a handshake. Of that, each processor is busy for 2 µs.
func simple() *machine.Machine {
	pieces := []machine.Piece{{Alpha: 10 * micro, Beta: 0.01 * micro}, {From: eager + 1, Alpha: 30 * micro, Beta: 0.01 * micro}}
	return &machine.Machine{
		Name: "simple", RanksPerHost: 1,
		Network: machine.Link{Pieces: pieces, Overhead: 2 * micro, Eager: eager, Buffer: eager},
		Memory:  machine.Link{Pieces: []machine.Piece{{Alpha: micro, Beta: 0.001 * micro}}, Eager: machine.Unlimited, Buffer: machine.Unlimited},
	}
}

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func jobOn(m *machine.Machine, t *trace.Trace) *Job {
	return must(must(New(t)).Place(must(m.Place(len(t.Ranks)))))
}

func near(t *testing.T, what string, got, want, within float64) {
	t.Helper()
	if !(math.Abs(got-want) <= within*math.Abs(want)+1e-15) {
		t.Errorf("%s is %.6g, want %.6g", what, got, want)
	}
}

func done(start int32) trace.Event { return trace.Event{Kind: trace.Done, Link: start} }

// blocking adds a call that takes no time, and starts and ends e.
func blocking(s script, e trace.Event) { s.Call("Call", 0, e, done(int32(len(s.Events)))) }

// spin adds polls in vain that take so long, and then one with these events.
func spin(s script, d time.Duration, events ...trace.Event) {
	s.Call("Test", d, events...)
	s.Calls[len(s.Calls)-1].Polls = 100
}

func pair(zero, one func(s script)) *trace.Trace {
	return tracetest.Make(2, 2, func(rank int, s script) { []func(script){zero, one}[rank](s) })
}

func sends(bytes int) func(script) { return func(s script) { s.Send(1, bytes, 0) } }

// after returns the script that computes first.
func after(d time.Duration, rest func(script)) func(script) {
	return func(s script) { s.Compute(d); rest(s) }
}

// then returns the script that computes last.
func then(first func(script), d time.Duration) func(script) {
	return func(s script) { first(s); s.Compute(d) }
}

func TestHandComputedTimes(t *testing.T) {
	receives := func(bytes int) func(script) { return func(s script) { s.Recv(0, bytes, 0) } }
	sendsAs := func(mode trace.Mode, bytes int64) func(script) {
		return func(s script) { blocking(s, trace.Event{Kind: trace.Send, Peer: 1, Bytes: bytes, Mode: mode}) }
	}
	accesses := func(kind trace.Kind, count int) func(script) {
		return func(s script) {
			for range count {
				s.Call("Put", 0, trace.Event{Kind: kind, Peer: 1, Bytes: 68})
			}
			s.Call("Flush", 0, trace.Event{Kind: trace.Flush, Peer: trace.Anyone})
		}
	}
	idle := func(script) {}
	for _, c := range []struct {
		name      string
		zero, one func(script)
		want      float64 // µs
	}{
		{"short message", sends(100), receives(100), 10 + 1},
		{"late sender", after(50*us, sends(100)), receives(100), 50 + 11},
		{"late receiver", sends(100), after(50*us, receives(100)), 50 + 2},
		{"eager sender goes on", then(sends(100), 100*us), after(50*us, receives(100)), 2 + 100},
		{"long message", sends(5000), receives(5000), 30 + 50},
		{"long message, late receiver", sends(5000), after(100*us, receives(5000)), 100 + 20 + 50},
		{"long sender waits", then(sends(5000), 100*us), after(100*us, receives(5000)), 100 + 10 + 2 + 40 + 100},
		{"synchronous", then(sendsAs(trace.Synchronous, 0), 100*us), after(50*us, receives(0)), 50 + 10 + 2 + 100},
		{"buffered", then(sendsAs(trace.Buffered, 5000), 500*us), after(100*us, receives(5000)), 500},
		{"withdrawn", then(sendsAs(trace.Failed, 5000), us), idle, 1},
		{"messages share a link", func(s script) { sends(1000)(s); sends(1000)(s) }, func(s script) { receives(1000)(s); receives(1000)(s) }, 10 + 2*10},
		{
			"transfer overlaps computation",
			func(s script) { r := s.Isend(1, 5000, 0); s.Compute(100 * us); s.Wait(0, r) },
			func(s script) { r := s.Irecv(0, 5000, 0); s.Compute(100 * us); s.Wait(0, r) }, 100,
		},
		{
			"probe waits for the offer alone", after(50*us, sends(5000)),
			func(s script) {
				s.Call("Probe", 0, trace.Event{Kind: trace.Probe, Bytes: 5000})
				s.Compute(7 * us)
				receives(5000)(s)
			},
			50 + 10 + 7 + 20 + 50,
		},
		{"puts travel together", accesses(trace.Put, 5), idle, 10 + 5 + 10},
		{"gets bring their bytes back", accesses(trace.Get, 5), idle, 10 + 1.6 + 10 + 3.4},
		{"a call without transfers keeps its time", func(s script) { s.Call("WriteAt", 300*us); sends(0)(s) }, receives(0), 300 + 10},
		{"a spin for nothing keeps its time", func(s script) { spin(s, 300*us); sends(0)(s) }, receives(0), 300 + 10},
	} {
		t.Run(c.name, func(t *testing.T) {
			near(t, "the time", must(jobOn(simple(), pair(c.zero, c.one)).Run(On(simple()))).End.At/micro, c.want, 1e-6)
		})
	}
}

func TestLongMessagesTakeTurnsOnAProcessor(t *testing.T) {
	const peers, bytes = 3, 2000
	m := simple()
	m.Network.Channels, m.Network.ByteOverhead = 1000, 0.01*micro // so only the processors count
	for name, start := range map[string][2]func(script, int, int, time.Duration) int32{
		"sends": {script.Isend, script.Irecv}, "receives": {script.Irecv, script.Isend},
	} {
		tr := tracetest.Make(peers+1, peers+1, func(rank int, s script) {
			if rank > 0 {
				s.Wait(0, start[1](s, 0, bytes, 0))
				return
			}
			s.Wait(0, start[0](s, 1, bytes, 0), start[0](s, 2, bytes, 0), start[0](s, 3, bytes, 0))
		})
		near(t, name, must(jobOn(m, tr).Run(On(m))).End.At/micro, 30+20+(peers-1)*(2+20), 1e-6)
	}
}

func TestMessagesAreTakenInAsTheyCome(t *testing.T) {
	tr := tracetest.Make(3, 3, func(rank int, s script) {
		if rank == 0 {
			s.Wait(0, s.Irecv(2, 0, 0), s.Irecv(1, 0, 0))
			return
		}
		s.Compute(time.Duration(rank) * 100 * us)
		s.Send(0, 0, 0)
	})
	near(t, "the time", must(jobOn(simple(), tr).Run(On(simple()))).End.At/micro, 200+10, 1e-6)
}

func TestPollingIsWaiting(t *testing.T) {
	j := jobOn(simple(), pair(after(1000*us, sends(0)), func(s script) {
		r := s.Irecv(0, 0, 0)
		spin(s, 600*us)
		s.Compute(200 * us) // an interruption
		spin(s, 200*us, done(r))
	}))
	near(t, "the time", must(j.Run(On(simple()).WithCPUSpeed(10))).End.At/micro, 100+10, 1e-6)
}

func TestPackingIsKept(t *testing.T) {
	j := jobOn(simple(), pair(
		func(s script) { s.Send(1, 100, 5000*us) },
		func(s script) { s.Recv(0, 100, 5000*us) }))
	near(t, "the time on an ideal network", must(j.Run(On(simple()).Ideal())).End.At/micro, 5000, 1e-3)
}

func TestCollectiveGoesOnDuringComputation(t *testing.T) {
	tr := tracetest.Make(8, 8, func(_ int, s script) {
		r := s.Call("Ibarrier", 0, trace.Event{Kind: trace.Collective})
		s.Compute(100 * us)
		s.Wait(0, r)
	})
	tr.Shapes = []trace.Shape{{Operation: "Barrier"}}
	near(t, "the time", must(jobOn(simple(), tr).Run(On(simple()))).End.At/micro, 2+100, 1e-6) // the call sends the first message
}

func TestOverlappingCalls(t *testing.T) {
	// One goroutine of rank 1 waits for an answer to what another sends meanwhile.
	tr := pair(
		func(s script) { s.Recv(1, 0, 20*us); s.Compute(30 * us); s.Send(1, 0, 0) },
		func(s script) {
			s.Recv(0, 0, 50*us)
			s.End = 20 * us
			s.Send(0, 0, 0)
			s.Calls[1].Thread = 1
			s.End = 55 * us
		})
	near(t, "the time", must(jobOn(simple(), tr).Run(On(simple()))).End.At/micro, 20+10+30+10+5, 1e-6)

	// What follows two calls waits for both, though the other ends last now.
	tr = pair(
		func(s script) { s.Send(1, 0, 0); s.Compute(10 * us); s.Send(1, 0, 0); s.Recv(1, 5000, 0) },
		func(s script) {
			s.Send(0, 5000, 0)
			s.Calls[0].End, s.Calls[0].Thread = 5*us, 1
			s.Recv(0, 0, 0)
			s.Recv(0, 0, 10*us)
			s.Compute(1000 * us)
		})
	j := jobOn(simple(), tr)
	near(t, "the time", must(j.Run(On(simple()).LinksAlone())).End.At/micro, 14+10+2+40+1000, 1e-6)
}

func TestGoroutineThatComputesOrWaits(t *testing.T) {
	// Between two calls of one goroutine, another's ends after 1 ms.
	for resumes, want := range map[time.Duration]float64{1010 * us: 10 + 10, 2000 * us: 2000} {
		tr := pair(after(1000*us, sends(0)), func(s script) {
			s.Call("Wtime", 0)
			s.Recv(0, 0, 1000*us)
			s.Calls[1].Thread, s.End = 1, resumes
			s.Call("Wtime", 0)
		})
		j := jobOn(simple(), tr)
		j.calls[1].gap = 0 // the message now comes at once
		near(t, "the time", must(j.Run(On(simple()))).End.At/micro, want, 1e-6)
	}
}

func TestSendsThatNeedBuffering(t *testing.T) {
	swap := func(mode trace.Mode) *trace.Trace {
		return tracetest.Make(2, 2, func(rank int, s script) {
			blocking(s, trace.Event{Kind: trace.Send, Peer: int32(1 - rank), Bytes: 5000, Mode: mode})
			s.Recv(1-rank, 5000, 0)
		})
	}
	result := must(jobOn(simple(), swap(0)).Run(On(simple())))
	if near(t, "the time", result.End.At/micro, 30+50, 1e-6); result.Buffered != 2 {
		t.Errorf("%d sends were buffered, want 2", result.Buffered)
	}
	if _, err := New(swap(trace.Synchronous)); err == nil || !strings.Contains(err.Error(), "wait for each other") || !strings.Contains(err.Error(), "rank 0's Call") {
		t.Errorf("synchronous sends that cross: %v", err)
	}
}

func TestCrashedJob(t *testing.T) {
	hang := func(s script, e trace.Event) {
		s.Call("Call", time.Hour, e)
		s.Calls[len(s.Calls)-1].Open, s.Finished = true, false
	}
	tr := pair(
		func(s script) { s.Compute(50 * us); s.Send(1, 0, 0); hang(s, trace.Event{Kind: trace.Collective}) },
		func(s script) { s.Recv(0, 0, 50*us); s.Compute(20 * us); hang(s, trace.Event{Kind: trace.Receive}) })
	tr.Shapes = []trace.Shape{{Operation: "Barrier"}}
	j := jobOn(simple(), tr)
	near(t, "the recorded time", j.Time/micro, 70, 1e-6)
	near(t, "the time", must(j.Run(On(simple()))).End.At/micro, 50+10+20, 1e-6)
	if j.Unfinished != 2 || j.Unplanned() != 1 {
		t.Errorf("%d ranks are unfinished and %d collectives unplanned, want 2 and 1", j.Unfinished, j.Unplanned())
	}
}

// Rank 0 is replayed first, but its message must queue behind the earlier one.
func TestContentionFollowsTime(t *testing.T) {
	m := simple()
	m.Topology.Kind = machine.Bus
	for late := range 2 {
		tr := tracetest.Make(4, 4, func(rank int, s script) {
			switch {
			case rank == late:
				s.Compute(5 * us)
				fallthrough
			case rank < 2:
				s.Send(rank+2, 1000, 0)
			default:
				s.Recv(rank-2, 1000, 0)
			}
		})
		near(t, "the time", must(jobOn(m, tr).Run(On(m))).End.At/micro, 10+2*10, 1e-6)
	}
}

func TestTargetVariants(t *testing.T) {
	j := jobOn(simple(), pair(after(100*us, sends(1000)), func(s script) { s.Recv(0, 1000, 0) }))
	on := On(simple())
	for name, c := range map[string]struct {
		target Target
		want   float64
	}{
		"network speed": {on.WithNetworkSpeed(10), 100 + 2},
		"CPU speed":     {on.WithCPUSpeed(4), 25 + 20},
		"latency":       {on.WithLatency(50 * micro), 100 + 50 + 10},
		"bandwidth":     {on.WithBandwidth(1e6), 100 + 10 + 1000},
		"ideal":         {on.Ideal(), 100},
	} {
		near(t, name, must(j.Run(c.target)).End.At/micro, c.want, 1e-6)
	}
	near(t, "one host", must(j.home.Run(on)).End.At/micro, 100+1+1, 1e-6)
}
