package replay

import (
	"strings"
	"testing"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/internal/trace"
	"github.com/parley-mpi/parley/internal/trace/tracetest"
)

// meet returns a trace of one collective, on one host.
func meet(ranks int, shape trace.Shape, e trace.Event) *trace.Trace {
	e.Kind = trace.Collective
	t := tracetest.Make(ranks, ranks, func(_ int, s script) { blocking(s, e) })
	t.Shapes = []trace.Shape{shape}
	return t
}

func TestTextbookFormulas(t *testing.T) {
	// Hockney's model, in which a sender is busy until its message has arrived,
	// but can receive meanwhile.
	const alpha, beta, gamma = 10 * micro, 0.01 * micro, 0.001 * micro
	link := machine.Link{Pieces: []machine.Piece{{Alpha: alpha, Beta: beta}}, Eager: machine.Unlimited}
	const short, long = 64, 1 << 17
	for _, c := range []struct {
		operation    string
		ranks, bytes int
		perHost      int
		want         float64
	}{
		{"Barrier", 8, 0, 8, 3 * alpha},
		{"Barrier", 11, 0, 11, 4 * alpha},
		{"Bcast", 16, short, 16, 4 * (alpha + short*beta)},
		{"Bcast", 16, short, 1, 4 * (alpha + short*beta)},
		{"Reduce", 16, short, 16, 4 * (alpha + short*(beta+gamma))},
		{"Allreduce", 16, short, 16, 4 * (alpha + short*(beta+gamma))},
		{"Allreduce", 8, long, 8, 2*3*alpha + 7.0/8*long*(2*beta+gamma)},
		{"Allgather", 2, long, 2, alpha + long*(beta+gamma)},
		{"Gather", 8, long, 1, alpha + 7*long*beta + long*gamma},
		{"Alltoall", 8, long, 1, alpha + 7*long*beta + long*gamma},
	} {
		m := &machine.Machine{Memory: link, Network: link, RanksPerHost: c.perHost}
		j := jobOn(m, meet(c.ranks, trace.Shape{Operation: c.operation, Unit: 8}, trace.Event{Bytes: int64(c.bytes)}))
		j.copyTime = gamma
		near(t, c.operation, must(j.Run(On(m))).End.At, c.want, 1e-9)
	}
}

func TestAlgorithmFollowsPlacement(t *testing.T) {
	tr := meet(8, trace.Shape{Operation: "Allreduce", Unit: 8, Exact: true}, trace.Event{Bytes: 8})
	for perHost, want := range map[int]float64{1: 3, 2: 2, 4: 1, 8: 0} {
		m := simple().WithRanksPerHost(perHost)
		near(t, "the number of crossings", must(jobOn(m, tr).Run(On(m))).End.Network.Trips, want, 0)
	}

	crowded := Placement{Hosts: make([]int32, 8), Crowded: true, Cores: 1}
	steps := must(NewPlanner(tr, crowded).Steps(nil, 5, &tr.Ranks[5].Events[0]))
	if len(steps) != 4 || steps[0] != (Step{8, 0, coll.Send}) || steps[2] != (Step{8, 0, coll.Receive}) {
		t.Errorf("a crowded rank takes the steps %v, want them to go through rank 0", steps)
	}
}

func TestImpliedDataMovesOnlyBetweenHosts(t *testing.T) {
	pieces := []int{1000, 1000}
	tr := meet(2, trace.Shape{Operation: "Alltoallw", Ins: pieces, Outs: pieces}, trace.Event{Mode: trace.Implied})
	j := jobOn(simple(), tr)
	j.copyTime = 0
	near(t, "the time between hosts", must(j.Run(On(simple()))).End.At/micro, 10+10, 1e-9)
	near(t, "the time on one host", must(j.home.Run(On(simple()))).End.At/micro, 1, 1e-9)
}

func TestIntercommunicator(t *testing.T) {
	tr := meet(4, trace.Shape{Operation: "Bcast"}, trace.Event{})
	tr.Comms[0] = trace.Comm{Ranks: []int32{0, 2}, Others: []int32{1, 3}}
	for rank, root := range []int32{coll.RootAside, 1, coll.RootHere, 1} {
		tr.Ranks[rank].Events[0].Peer = root
	}
	near(t, "the time", must(jobOn(simple(), tr).Run(On(simple()))).End.At/micro, 2*10, 1e-9)
}

func TestImpossibleCollectives(t *testing.T) {
	for want, tr := range map[string]*trace.Trace{
		"no such operation": meet(2, trace.Shape{Operation: "Gossip"}, trace.Event{}),
		"its root is 7":     meet(2, trace.Shape{Operation: "Bcast"}, trace.Event{Peer: 7}),
		"the limit is":      meet(2, trace.Shape{Operation: "Allreduce"}, trace.Event{Bytes: 1 << 60}),
		"do not fit":        meet(2, trace.Shape{Operation: "Alltoallv", Ins: []int{1}}, trace.Event{}),
		"out of order":      meet(2, trace.Shape{Operation: "Allgatherv", Offsets: []int{0, 5, 1}}, trace.Event{}),
	} {
		if _, err := New(tr); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
