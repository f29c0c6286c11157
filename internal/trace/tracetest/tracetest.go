// Package tracetest writes traces by hand, for tests.
package tracetest

import (
	"fmt"
	"time"

	"github.com/parley-mpi/parley/internal/trace"
)

// A Script is one rank's history in the making, on the world communicator.
// Each method that takes a duration adds a call that lasts so long.
type Script struct {
	*trace.Rank
	job   *trace.Trace
	sites map[string]int32
}

// Make returns the trace of a job whose ranks, perHost to a host, each do what
// program says.
func Make(ranks, perHost int, program func(rank int, s Script)) *trace.Trace {
	t := &trace.Trace{Ranks: make([]trace.Rank, ranks), Comms: make([]trace.Comm, 1)}
	sites := make(map[string]int32)
	for rank := range ranks {
		if rank%perHost == 0 {
			t.Hosts = append(t.Hosts, trace.Host{Name: fmt.Sprint("host", len(t.Hosts)), Cores: perHost})
		}
		t.Comms[0].Ranks = append(t.Comms[0].Ranks, int32(rank))
		t.Ranks[rank] = trace.Rank{Host: rank / perHost, Finished: true}
		program(rank, Script{&t.Ranks[rank], t, sites})
	}
	t.Link()
	return t
}

// Compute lets time pass outside any call.
func (s Script) Compute(d time.Duration) { s.End += d }

// Call adds a call with these events, and returns the index of the first.
func (s Script) Call(name string, d time.Duration, events ...trace.Event) (first int32) {
	site, known := s.sites[name]
	if !known {
		site = int32(len(s.job.Sites))
		s.sites[name] = site
		s.job.Sites = append(s.job.Sites, trace.Site{Call: name, Function: "main.main", File: "main.go", Line: int(site) + 1})
	}
	first = int32(len(s.Events))
	for _, e := range events {
		e.Call = int32(len(s.Calls))
		s.Events = append(s.Events, e)
	}
	s.Calls = append(s.Calls, trace.Call{Begin: s.End, End: s.End + d, Site: site})
	s.End += d
	return first
}

func (s Script) blocking(name string, d time.Duration, e trace.Event) {
	s.Call(name, d, e, trace.Event{Kind: trace.Done, Link: int32(len(s.Events))})
}

func message(kind trace.Kind, peer, bytes int) trace.Event {
	return trace.Event{Kind: kind, Peer: int32(peer), Bytes: int64(bytes)}
}

// Send adds a blocking send.
func (s Script) Send(to, bytes int, d time.Duration) {
	s.blocking("Send", d, message(trace.Send, to, bytes))
}

// Recv adds a blocking receive.
func (s Script) Recv(from, bytes int, d time.Duration) {
	s.blocking("Recv", d, message(trace.Receive, from, bytes))
}

// Isend starts a send, for [Script.Wait].
func (s Script) Isend(to, bytes int, d time.Duration) (request int32) {
	return s.Call("Isend", d, message(trace.Send, to, bytes))
}

// Irecv starts a receive, for [Script.Wait].
func (s Script) Irecv(from, bytes int, d time.Duration) (request int32) {
	return s.Call("Irecv", d, message(trace.Receive, from, bytes))
}

// Wait ends requests.
func (s Script) Wait(d time.Duration, requests ...int32) {
	var events []trace.Event
	for _, r := range requests {
		events = append(events, trace.Event{Kind: trace.Done, Link: r})
	}
	s.Call("Waitall", d, events...)
}

// Collective adds a blocking collective on numbers of 8 bytes.
func (s Script) Collective(operation string, root, bytes int, d time.Duration) {
	e := message(trace.Collective, root, bytes)
	e.Tag = int32(len(s.job.Shapes))
	s.job.Shapes = append(s.job.Shapes, trace.Shape{Operation: operation, Unit: 8})
	s.blocking(operation, d, e)
}
