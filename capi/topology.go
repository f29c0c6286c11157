package capi

import (
	"cmp"

	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/mpi"
)

// A reader reads a call's arrays, and keeps the first fault in them.
type reader struct{ err error }

func (r *reader) ints(v ints, n int) []int {
	values, err := v.get(n)
	r.err = cmp.Or(r.err, err)
	return values
}

func (r *reader) bools(v ints, n int) []bool {
	return convert(r.ints(v, n), func(n int) bool { return n != 0 })
}

func (r *reader) weights(v ints, n int) []int {
	if v.address == abi.UNWEIGHTED {
		return nil
	}
	return r.ints(v, n)
}

// graph reads the two arrays of a graph.
func (r *reader) graph(nodes int, index, edges ints) (ends, all []int) {
	if ends = r.ints(index, nodes); len(ends) > 0 {
		all = r.ints(edges, ends[nodes-1])
	}
	return ends, all
}

func mpiDimsCreate(ranks, n int, dims ints) error {
	sides, err := dims.get(n)
	if err == nil {
		err = mpi.DimsFill(ranks, sides)
	}
	if err == nil {
		dims.put(sides, n)
	}
	return err
}

var topologies = map[mpi.Topology]int{mpi.NoTopology: abi.UNDEFINED, mpi.Cart: abi.CART, mpi.Graph: abi.GRAPH, mpi.DistGraph: abi.DIST_GRAPH}

func mpiTopoTest(c *comm) (int, error) { return topologies[c.TopoTest()], nil }

func mpiCartCreate(c *comm, n int, dims, periods ints, reorder bool) (*comm, error) {
	var r reader
	sides, wraps := r.ints(dims, n), r.bools(periods, n)
	if r.err != nil {
		return nil, r.err
	}
	return c.derive(c.CartCreate(sides, wraps, reorder))
}

func mpiCartMap(c *comm, n int, dims, periods ints) (int, error) {
	var r reader
	rank, err := c.CartMap(r.ints(dims, n), r.bools(periods, n))
	return rank, cmp.Or(r.err, err)
}

func mpiCartdimGet(c *comm) (int, error) {
	dims, _, _, err := c.CartGet()
	return len(dims), err
}

func mpiCartGet(c *comm, room int, dims, periods, coords ints) error {
	sides, wraps, place, err := c.CartGet()
	dims.put(sides, room)
	periods.put(convert(wraps, bit), room)
	coords.put(place, room)
	return err
}

func mpiCartRank(c *comm, coords ints) (int, error) {
	var r reader
	n, _ := mpiCartdimGet(c) // CartRank fails alike
	rank, err := c.CartRank(r.ints(coords, n)...)
	return rank, cmp.Or(r.err, err)
}

func mpiCartCoords(c *comm, rank, room int, coords ints) error {
	place, err := c.CartCoords(rank)
	coords.put(place, room)
	return err
}

func mpiCartShift(c *comm, dim, disp int) (source, dest int, err error) {
	return c.CartShift(dim, disp)
}

func mpiCartSub(c *comm, remain ints) (*comm, error) {
	n, _ := mpiCartdimGet(c) // CartSub fails alike, and for a null array too
	return c.derive(c.CartSub(new(reader).bools(remain, n)...))
}

func mpiGraphCreate(c *comm, nodes int, index, edges ints, reorder bool) (*comm, error) {
	var r reader
	ends, all := r.graph(nodes, index, edges)
	if r.err != nil {
		return nil, r.err
	}
	return c.derive(c.GraphCreate(ends, all, reorder))
}

func mpiGraphMap(c *comm, nodes int, index, edges ints) (int, error) {
	var r reader
	rank, err := c.GraphMap(r.graph(nodes, index, edges))
	return rank, cmp.Or(r.err, err)
}

func mpiGraphdimsGet(c *comm) (nodes, edges int, err error) {
	ends, all, err := c.GraphGet()
	return len(ends), len(all), err
}

func mpiGraphGet(c *comm, maxNodes, maxEdges int, index, edges ints) error {
	ends, all, err := c.GraphGet()
	index.put(ends, maxNodes)
	edges.put(all, maxEdges)
	return err
}

func mpiGraphNeighborsCount(c *comm, rank int) (int, error) {
	neighbours, err := c.GraphNeighbors(rank)
	return len(neighbours), err
}

func mpiGraphNeighbors(c *comm, rank, room int, out ints) error {
	neighbours, err := c.GraphNeighbors(rank)
	out.put(neighbours, room)
	return err
}

func mpiDistGraphCreate(c *comm, n int, sources, degrees, destinations, weights ints, _ *info, reorder bool) (*comm, error) {
	var r reader
	from, counts, edges := r.ints(sources, n), r.ints(degrees, n), 0
	for _, count := range counts {
		edges += count
	}
	to, heavy := r.ints(destinations, edges), r.weights(weights, edges)
	if r.err != nil {
		return nil, r.err
	}
	return c.derive(c.DistGraphCreate(from, counts, to, heavy, reorder))
}

func mpiDistGraphCreateAdjacent(c *comm, in int, sources, sourceWeights ints, out int, destinations, destWeights ints, _ *info, reorder bool) (*comm, error) {
	var r reader
	from, fromWeights := convert(r.ints(sources, in), goRank), r.weights(sourceWeights, in)
	to, toWeights := convert(r.ints(destinations, out), goRank), r.weights(destWeights, out)
	if r.err != nil {
		return nil, r.err
	}
	return c.derive(c.DistGraphCreateAdjacent(from, fromWeights, to, toWeights, reorder))
}

func mpiDistGraphNeighborsCount(c *comm) (in, out int, weighted bool, err error) {
	from, fromWeights, to, toWeights, err := c.DistGraphNeighbors()
	return len(from), len(to), fromWeights != nil || toWeights != nil, err
}

func mpiDistGraphNeighbors(c *comm, in int, sources, sourceWeights ints, out int, destinations, destWeights ints) error {
	from, fromWeights, to, toWeights, err := c.DistGraphNeighbors()
	sources.put(convert(from, cRank), in)
	sourceWeights.put(fromWeights, in)
	destinations.put(convert(to, cRank), out)
	destWeights.put(toWeights, out)
	return err
}
