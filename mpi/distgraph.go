package mpi

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/parley-mpi/parley/internal/coll"
)

// A distGraph is the edges that one rank is an end of.
type distGraph struct{ in, out edgeList }

// An edgeList has nil weights only in a graph without weights.
type edgeList struct{ ranks, weights []int }

func (distGraph) kind() Topology { return DistGraph }

func (g distGraph) neighboursOf(int) *neighbours {
	return &neighbours{sources: g.in.ranks, destinations: g.out.ranks}
}

func (l edgeList) clone() edgeList { return edgeList{slices.Clone(l.ranks), slices.Clone(l.weights)} }

func (l edgeList) check(size int) error {
	switch {
	case l.weights != nil && len(l.weights) != len(l.ranks):
		return fmt.Errorf("%w: %d weights for %d edges", ErrArg, len(l.weights), len(l.ranks))
	case len(l.weights) > 0 && slices.Min(l.weights) < 0:
		return fmt.Errorf("%w: a weight of %d is negative", ErrArg, slices.Min(l.weights))
	}
	return checkRanks(l.ranks, size)
}

// DistGraphCreateAdjacent returns a new communicator whose ranks are the nodes
// of a directed graph. Each rank gives the other ends of the edges that lead to
// it and from it, in the order that neighbourhood collectives will use, so each
// edge is given twice. Edges may repeat, and may lead from a rank to itself.
// The weights are nil everywhere, or else are given for every edge and are not
// negative. DistGraphCreateAdjacent is collective, and no context cancels it.
//
// Reorder allows Parley to renumber the ranks, which it never does.
func (c *Comm) DistGraphCreateAdjacent(sources, sourceWeights, destinations, destWeights []int, reorder bool) (d *Comm, err error) {
	const call = "DistGraphCreateAdjacent"
	if c.observed() {
		defer c.observe(call, Undefined, Undefined, 0).end(&err)
	}
	if err := c.checkIntra(); err != nil {
		return nil, c.failed(call, err)
	}
	g := distGraph{edgeList{sources, sourceWeights}.clone(), edgeList{destinations, destWeights}.clone()}
	d, err = c.newDistGraph(call, cmp.Or(g.in.check(c.Size()), g.out.check(c.Size())), func(private *Comm) (distGraph, error) {
		return g, private.checkBothEnds(g)
	}, g.in, g.out)
	return c.deliver(call, d, err)
}

// checkBothEnds fails everywhere unless each edge is given at both its ends, in
// which case the edges' digests cancel out.
func (c *Comm) checkBothEnds(g distGraph) error {
	var balance uint64
	for _, to := range g.out.ranks {
		balance += edge{from: c.rank, to: to}.scramble()
	}
	for _, from := range g.in.ranks {
		balance -= edge{from: from, to: c.rank}.scramble()
	}
	balance, err := AllreduceValue(c, balance, Sum)
	if err == nil && balance != 0 {
		err = fmt.Errorf("%w: an edge is among one rank's sources or destinations, but is missing at its other end", ErrMismatch)
	}
	return err
}

type edge struct{ from, to, weight int }

// scramble returns a hash whose sums do not cancel by accident. A digest is too
// close to linear in its last bytes for that.
func (e edge) scramble() uint64 { return rand.NewPCG(uint64(e.from), uint64(e.to)).Uint64() }

// DistGraphCreate is a [Comm.DistGraphCreateAdjacent] in which each edge is
// given once, by any rank. The first degrees[0] destinations are the ends of
// edges from sources[0], the next degrees[1] of edges from sources[1], and so
// on. Neighbours are ordered by the rank that gave their edges, and then as it
// gave them.
func (c *Comm) DistGraphCreate(sources, degrees, destinations, weights []int, reorder bool) (d *Comm, err error) {
	const call = "DistGraphCreate"
	if c.observed() {
		defer c.observe(call, Undefined, Undefined, 0).end(&err)
	}
	if err := c.checkIntra(); err != nil {
		return nil, c.failed(call, err)
	}
	ends := edgeList{destinations, weights}
	edges, err := listEdges(sources, degrees, ends, c.Size())
	d, err = c.newDistGraph(call, err, func(private *Comm) (distGraph, error) { return private.routeEdges(edges) }, ends)
	return c.deliver(call, d, err)
}

func listEdges(sources, degrees []int, ends edgeList, size int) (edges []edge, err error) {
	if len(degrees) != len(sources) {
		return nil, fmt.Errorf("%w: %d degrees for %d sources", ErrArg, len(degrees), len(sources))
	}
	if err := cmp.Or(checkRanks(sources, size), ends.check(size)); err != nil {
		return nil, err
	}
	for i, from := range sources {
		if left := len(ends.ranks) - len(edges); degrees[i] < 0 || degrees[i] > left {
			return nil, fmt.Errorf("%w: degrees[%d] is %d, with %d destinations left", ErrArg, i, degrees[i], left)
		}
		for range degrees[i] {
			e := edge{from: from, to: ends.ranks[len(edges)]}
			if ends.weights != nil {
				e.weight = ends.weights[len(edges)]
			}
			edges = append(edges, e)
		}
	}
	if len(edges) < len(ends.ranks) {
		return nil, fmt.Errorf("%w: the degrees add up to %d, for %d destinations", ErrArg, len(edges), len(ends.ranks))
	}
	return edges, nil
}

// routeEdges sends each edge to its two ends, and returns the caller's.
func (c *Comm) routeEdges(edges []edge) (distGraph, error) {
	outgoing, senders := make(map[int][]edge), make([]int32, c.Size())
	for _, e := range edges {
		for _, end := range slices.Compact([]int{e.from, e.to}) {
			outgoing[end], senders[end] = append(outgoing[end], e), 1
		}
	}
	if err := Allreduce(c, senders, senders, Sum); err != nil {
		return distGraph{}, err
	}
	var sends []Request
	for _, end := range slices.Sorted(maps.Keys(outgoing)) {
		sends = append(sends, Isend(c, outgoing[end], end, 0))
	}
	incoming := make(map[int][]edge)
	for range senders[c.rank] {
		status, err := Probe[edge](c, AnySource, 0)
		if err == nil {
			incoming[status.Source], err = roomFor[edge](status.Count)
		}
		if err == nil {
			_, err = Recv(c, incoming[status.Source], status.Source, 0)
		}
		if err != nil {
			return distGraph{}, err
		}
	}
	var g distGraph
	for _, sender := range slices.Sorted(maps.Keys(incoming)) {
		for _, e := range incoming[sender] {
			if e.to == c.rank {
				g.in = edgeList{append(g.in.ranks, e.from), append(g.in.weights, e.weight)}
			}
			if e.from == c.rank {
				g.out = edgeList{append(g.out.ranks, e.to), append(g.out.weights, e.weight)}
			}
		}
	}
	return g, Waitall(sends...)
}

// newDistGraph does what the two constructors share. Given are the lists that
// the caller gave, and build finds its edges over a private communicator.
func (c *Comm) newDistGraph(call string, fault error, build func(private *Comm) (distGraph, error), given ...edgeList) (*Comm, error) {
	d, err := c.steadfast().firstRanks(coll.DistGraphCreate, c.Size(), digest([]byte(call)), fault)
	if err != nil {
		return nil, err
	}
	private := d.aside(edgeChannel)
	var with, without bool
	for _, list := range given {
		with, without = with || list.weights != nil, without || list.weights == nil && len(list.ranks) > 0
	}
	both := []bool{with, without}
	if err := Allreduce(private, both, both, Or); err != nil {
		return nil, err
	}
	if with, without = both[0], both[1]; with && without {
		return nil, fmt.Errorf("%w: some edges have weights, and others none", ErrMismatch)
	}
	g, err := build(private)
	for _, list := range []*edgeList{&g.in, &g.out} {
		if !with {
			list.weights = nil
		} else if list.weights == nil {
			list.weights = []int{}
		}
	}
	return d.arrange(g), err
}

// DistGraphNeighbors returns the other ends of the edges that lead to the
// caller and from it. The weights are nil if and only if the graph has none.
func (c *Comm) DistGraphNeighbors() (sources, sourceWeights, destinations, destWeights []int, err error) {
	g, err := topologyOf[distGraph](c, "DistGraphNeighbors")
	in, out := g.in.clone(), g.out.clone()
	return in.ranks, in.weights, out.ranks, out.weights, err
}
