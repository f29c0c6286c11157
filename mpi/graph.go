package mpi

import (
	"fmt"
	"slices"

	"github.com/parley-mpi/parley/internal/coll"
)

// A graph is a topology of which every rank knows all.
type graph struct{ index, edges []int }

// newGraph checks the description of a graph for at most this many ranks.
func newGraph(index, edges []int, ranks int) (graph, error) {
	if len(index) > ranks {
		return graph{}, fmt.Errorf("%w: a graph of %d nodes needs more than the %d ranks there are", ErrArg, len(index), ranks)
	}
	end := 0
	for node, next := range index {
		if next < end || next > len(edges) {
			return graph{}, fmt.Errorf("%w: index[%d] is %d, and not from %d to the number of edges, %d", ErrArg, node, next, end, len(edges))
		}
		end = next
	}
	if err := checkRanks(edges[:end], len(index)); err != nil {
		return graph{}, err
	}
	return graph{slices.Clone(index), slices.Clone(edges[:end])}, nil
}

func checkRanks(ranks []int, size int) error {
	for _, rank := range ranks {
		if err := checkRank(rank, size); err != nil {
			return err
		}
	}
	return nil
}

func (graph) kind() Topology { return Graph }

func (g graph) neighboursOf(rank int) *neighbours {
	ranks := g.edges[:g.index[rank]]
	if rank > 0 {
		ranks = ranks[g.index[rank-1]:]
	}
	return &neighbours{sources: ranks, destinations: ranks}
}

// GraphCreate returns a new communicator of the first len(index) ranks, and nil
// on the others. Edges lists the neighbours of each rank in turn, and those of
// rank i end before edges[index[i]]. GraphCreate is collective, and all ranks
// give the whole graph; [Comm.DistGraphCreateAdjacent] scales better.
//
// Reorder allows Parley to renumber the ranks, which it never does.
func (c *Comm) GraphCreate(index, edges []int, reorder bool) (d *Comm, err error) {
	if c.observed() {
		defer c.observe("GraphCreate", Undefined, Undefined, 0).end(&err)
	}
	if err := c.checkIntra(); err != nil {
		return nil, c.failed("GraphCreate", err)
	}
	g, err := newGraph(index, edges, c.Size())
	d, err = c.firstRanks(coll.GraphCreate, len(g.index), digest([]uint64{digest(g.index), digest(g.edges)}), err)
	return c.deliver("GraphCreate", d.arrange(g), err)
}

// GraphMap returns the rank that [Comm.GraphCreate] would give the caller, or
// Undefined. It does not communicate.
func (c *Comm) GraphMap(index, edges []int) (int, error) {
	if err := c.checkIntra(); err != nil {
		return Undefined, c.failed("GraphMap", err)
	}
	g, err := newGraph(index, edges, c.Size())
	return c.mapOnto(len(g.index)), c.failed("GraphMap", err)
}

// GraphGet returns the graph that c was made with.
func (c *Comm) GraphGet() (index, edges []int, err error) {
	g, err := topologyOf[graph](c, "GraphGet")
	return slices.Clone(g.index), slices.Clone(g.edges), err
}

// GraphNeighbors returns the neighbours of any rank, as they were given.
func (c *Comm) GraphNeighbors(rank int) ([]int, error) {
	g, err := topologyOf[graph](c, "GraphNeighbors")
	if err != nil {
		return nil, err
	}
	if err := checkRank(rank, len(g.index)); err != nil {
		return nil, c.failed("GraphNeighbors", err)
	}
	return slices.Clone(g.neighboursOf(rank).destinations), nil
}
