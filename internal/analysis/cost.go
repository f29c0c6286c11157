package analysis

import (
	"time"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/internal/replay"
	"github.com/parley-mpi/parley/internal/trace"
)

// A cost is what the machine's curve gives for a call's transfers, in seconds.
// Only its proportions are used, to divide the time that they really took.
type cost struct{ latency, bandwidth float64 }

func (c cost) divide(d time.Duration) Parts {
	if !(c.bandwidth > 0) {
		return Parts{Latency: d}
	}
	latency := time.Duration(float64(d)*c.latency/(c.latency+c.bandwidth) + 0.5)
	return Parts{Latency: latency, Bandwidth: d - latency}
}

// A round is messages that travel together. They share one latency, and those
// that come in do not slow those that go out.
type round struct{ latency, in, out float64 }

func (r *round) add(link *machine.Link, bytes int64, out bool) {
	side := &r.in
	if out {
		side = &r.out
	}
	r.latency, *side = max(r.latency, link.Latency()), *side+max(0, link.Time(bytes)-link.Latency())
}

func (c *cost) add(r round) { *c = cost{c.latency + r.latency, c.bandwidth + max(r.in, r.out)} }

type collectiveKey struct {
	replay.Key
	rank int32
}

// costOf returns the cost of the transfers that a call starts or ends.
func (a *Analysis) costOf(rank, call int32) (c cost) {
	h := &a.histories[rank]
	var r round
	for i := range h.eventCount(call) {
		e := h.event(call, i)
		if e.Kind == trace.Done {
			if e = &h.Events[e.Link]; e.Call == call {
				continue
			}
		}
		switch {
		case e.Mode&trace.Failed != 0:
		case e.Kind == trace.Collective:
			x := a.collectiveCost(rank, e)
			c = cost{c.latency + x.latency, c.bandwidth + x.bandwidth}
			if a.Trace.Shapes[e.Tag].Operation == "Barrier" {
				a.addAccesses(&r, rank, call) // it may be a fence
			}
		case e.Kind == trace.Flush:
			a.addAccesses(&r, rank, call)
		case e.Kind != trace.Probe && e.Peer >= 0:
			r.add(a.link(rank, e.Peer), e.Bytes, e.Kind == trace.Send || e.Kind == trace.Put)
		}
	}
	c.add(r)
	return c
}

// addAccesses adds, once, the one-sided accesses that lead up to a call which ends them.
func (a *Analysis) addAccesses(r *round, rank, call int32) {
	if *r != (round{}) {
		return
	}
	h := &a.histories[rank]
	for back := range h.index.Before(call) {
		switch e := h.event(call, -1-back); e.Kind {
		case trace.Put, trace.Get:
			r.add(a.link(rank, e.Peer), e.Bytes, e.Kind == trace.Put)
		case trace.Flush, trace.Collective:
			return
		}
	}
}

func (a *Analysis) collectiveCost(rank int32, e *trace.Event) cost {
	key := collectiveKey{a.planner.Key(e), rank}
	c, known := a.costs[key]
	if known {
		return c
	}
	steps, _ := a.planner.Steps(nil, int(rank), e) // the count of traffic has reported any error
	var r round
	for _, step := range steps {
		switch step.Action {
		case coll.Send, coll.Receive:
			r.add(a.link(rank, step.Peer), step.Bytes, step.Action == coll.Send)
		case coll.Wait:
			c.add(r)
			r = round{}
		}
	}
	a.costs[key] = c
	return c
}
