package analysis

import (
	"cmp"
	"slices"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/replay"
	"github.com/parley-mpi/parley/internal/trace"
)

const (
	// mostPairs is every pair of 256 ranks.
	mostPairs = 256 * 256
	// mostBins is the most rows of the matrix.
	mostBins = 64
)

// A Route is a way for data to go from one rank to another.
type Route uint8

// The routes.
const (
	PointToPoint Route = iota
	OneSided
	Collective

	Routes = iota // how many there are
)

func (r Route) String() string { return [...]string{"point-to-point", "one-sided", "collective"}[r] }

// A Volume is some messages.
type Volume struct{ Messages, Bytes int64 }

func (v *Volume) add(w Volume) { *v = Volume{v.Messages + w.Messages, v.Bytes + w.Bytes} }

// A Flow is the volume on each route.
type Flow [Routes]Volume

// Total returns the volume on all routes.
func (f *Flow) Total() (total Volume) {
	for _, v := range f {
		total.add(v)
	}
	return total
}

// A Pair is what one rank sent to another, or to itself. What a rank gets from a
// window counts as sent by the window's owner.
type Pair struct {
	From, To int32
	Flow
}

// Traffic is who sent how much to whom.
type Traffic struct {
	Flow                // of the whole job
	BetweenHosts Volume // how much of it crossed the network
	Sent         []Volume

	Pairs    []Pair // the heaviest first; at most 65,536
	AllPairs int    // how many there are

	// Matrix has the bytes from each bin of RanksPerBin ranks to each.
	Matrix      [][]int64
	RanksPerBin int
}

// A census counts traffic one sender at a time, so it needs no table of all pairs.
type census struct {
	*Analysis
	flows    []Flow  // from the sender to each rank
	touched  []int32 // the ranks whose flows are not zero
	lightest *Pair   // of those kept, once any have been dropped
	steps    []replay.Step
}

func (a *Analysis) countTraffic() error {
	size := len(a.Ranks)
	a.Traffic = Traffic{Sent: make([]Volume, size), RanksPerBin: max(1, ceilDiv(size, mostBins))}
	for range ceilDiv(size, a.Traffic.RanksPerBin) {
		a.Traffic.Matrix = append(a.Traffic.Matrix, make([]int64, ceilDiv(size, a.Traffic.RanksPerBin)))
	}
	c := census{Analysis: a, flows: make([]Flow, size)}
	fetched := c.fetched()
	for rank := range int32(size) {
		for to, v := range fetched[rank] {
			c.count(to, OneSided, v)
		}
		if err := c.countSender(rank); err != nil {
			return err
		}
		c.close(rank)
	}
	c.trim()
	return nil
}

// fetched returns what each rank got from windows, by owner and then by that rank.
func (c *census) fetched() []map[int32]Volume {
	all := make([]map[int32]Volume, len(c.Ranks))
	for rank := range c.Trace.Ranks {
		r := &c.Trace.Ranks[rank]
		for i := range r.Events {
			if e := &r.Events[i]; e.Kind == trace.Get {
				if all[e.Peer] == nil {
					all[e.Peer] = map[int32]Volume{}
				}
				v := all[e.Peer][int32(rank)]
				v.add(Volume{1, e.Bytes})
				all[e.Peer][int32(rank)] = v
				c.Sites[r.Calls[e.Call].Site].Bytes += e.Bytes
			}
		}
	}
	return all
}

func (c *census) count(to int32, route Route, v Volume) {
	if c.flows[to] == (Flow{}) {
		c.touched = append(c.touched, to)
	}
	c.flows[to][route].add(v)
}

func (c *census) countSender(rank int32) (err error) {
	type kind struct {
		replay.Key
		site int32
	}
	type repeated struct {
		event *trace.Event
		times int64
	}
	var collectives []repeated
	known := map[kind]int{}
	r := &c.Trace.Ranks[rank]
	for i := range r.Events {
		e := &r.Events[i]
		switch call := &r.Calls[e.Call]; {
		case e.Mode&trace.Failed != 0 || call.Open:
		case e.Kind == trace.Send:
			c.count(e.Peer, PointToPoint, Volume{1, e.Bytes})
			c.Sites[call.Site].Bytes += e.Bytes
		case e.Kind == trace.Put:
			c.count(e.Peer, OneSided, Volume{1, e.Bytes})
			c.Sites[call.Site].Bytes += e.Bytes
		case e.Kind == trace.Collective:
			k := kind{c.planner.Key(e), call.Site}
			n, ok := known[k]
			if !ok {
				n, known[k], collectives = len(collectives), len(collectives), append(collectives, repeated{event: e})
			}
			collectives[n].times++
		}
	}
	for _, x := range collectives {
		if c.steps, err = c.planner.Steps(c.steps[:0], int(rank), x.event); err != nil {
			return err
		}
		for _, step := range c.steps {
			if step.Action == coll.Send {
				c.count(step.Peer, Collective, Volume{x.times, x.times * step.Bytes})
				c.Sites[r.Calls[x.event.Call].Site].Bytes += x.times * step.Bytes
			}
		}
	}
	return nil
}

// close adds a sender's flows to the traffic, and clears them.
func (c *census) close(from int32) {
	t := &c.Traffic
	for _, to := range c.touched {
		pair := Pair{from, to, c.flows[to]}
		c.flows[to] = Flow{}
		total := pair.Total()
		for route, v := range pair.Flow {
			t.Flow[route].add(v)
		}
		if c.link(from, to) == &c.machine.Network {
			t.BetweenHosts.add(total)
		}
		t.Sent[from].add(total)
		t.Matrix[int(from)/t.RanksPerBin][int(to)/t.RanksPerBin] += total.Bytes
		if c.lightest == nil || heaviestFirst(pair, *c.lightest) < 0 {
			t.Pairs = append(t.Pairs, pair)
		}
	}
	t.AllPairs, c.touched = t.AllPairs+len(c.touched), c.touched[:0]
	if len(t.Pairs) > 2*mostPairs {
		c.trim()
	}
}

func (c *census) trim() {
	pairs := c.Traffic.Pairs
	if slices.SortFunc(pairs, heaviestFirst); len(pairs) > mostPairs {
		c.Traffic.Pairs, c.lightest = pairs[:mostPairs], new(pairs[mostPairs-1])
	}
}

func heaviestFirst(p, q Pair) int {
	x, y := p.Total(), q.Total()
	return cmp.Or(cmp.Compare(y.Bytes, x.Bytes), cmp.Compare(y.Messages, x.Messages), cmp.Compare(p.From, q.From), cmp.Compare(p.To, q.To))
}
