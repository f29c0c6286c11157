package mpi

import (
	"fmt"
	"slices"

	"github.com/parley-mpi/parley/internal/coll"
)

// A grid is a Cartesian topology. Ranks count through it in row-major order.
type grid struct {
	dims    []int
	periods []bool
	cells   int
}

// newGrid checks the description of a grid for at most this many ranks.
func newGrid(dims []int, periods []bool, ranks int) (grid, error) {
	if periods != nil && len(periods) != len(dims) {
		return grid{}, fmt.Errorf("%w: %d periods for %d dimensions", ErrDims, len(periods), len(dims))
	}
	g := grid{slices.Clone(dims), make([]bool, len(dims)), 1}
	copy(g.periods, periods)
	for _, side := range dims {
		if side < 1 {
			return grid{}, fmt.Errorf("%w: %v has a side shorter than 1", ErrDims, dims)
		}
		if side > ranks/g.cells {
			return grid{}, fmt.Errorf("%w: a grid of %v needs more than the %d ranks there are", ErrDims, dims, ranks)
		}
		g.cells *= side
	}
	return g, nil
}

func (grid) kind() Topology { return Cart }

func (g grid) neighboursOf(rank int) *neighbours {
	var ranks []int
	for dim := range g.dims {
		before, after := g.shift(rank, dim, 1)
		ranks = append(ranks, before, after)
	}
	return &neighbours{sources: ranks, destinations: ranks, cartesian: true}
}

func (g grid) coords(rank int) []int {
	coords := make([]int, len(g.dims))
	for dim, side := range slices.Backward(g.dims) {
		rank, coords[dim] = rank/side, rank%side
	}
	return coords
}

// wrap returns the place that a coordinate stands for, and whether there is one.
func (g grid) wrap(dim, coord int) (int, bool) {
	side := g.dims[dim]
	place := (coord%side + side) % side
	return place, g.periods[dim] || place == coord
}

func (g grid) shift(rank, dim, disp int) (source, dest int) {
	stride := 1
	for _, side := range g.dims[dim+1:] {
		stride *= side
	}
	side := g.dims[dim]
	if disp/side != 0 && !g.periods[dim] {
		return ProcNull, ProcNull
	}
	coord := rank / stride % side
	step := func(by int) int {
		if place, ok := g.wrap(dim, coord+by); ok {
			return rank + (place-coord)*stride
		}
		return ProcNull
	}
	return step(-(disp % side)), step(disp % side)
}

// CartCreate returns a new communicator whose ranks form a grid with the sides
// dims, in row-major order. A dimension wraps around if its entry in periods is
// true; nil means that none does. Ranks that the grid has no room for get nil.
// A grid of no dimensions has one rank. CartCreate is collective.
//
// Reorder allows Parley to renumber the ranks, which it never does.
func (c *Comm) CartCreate(dims []int, periods []bool, reorder bool) (d *Comm, err error) {
	if c.observed() {
		defer c.observe("CartCreate", Undefined, Undefined, 0).end(&err)
	}
	if err := c.checkIntra(); err != nil {
		return nil, c.failed("CartCreate", err)
	}
	g, err := newGrid(dims, periods, c.Size())
	d, err = c.firstRanks(coll.CartCreate, g.cells, digest([]uint64{digest(g.dims), digest(g.periods)}), err)
	return c.deliver("CartCreate", d.arrange(g), err)
}

// CartMap returns the rank that [Comm.CartCreate] would give the caller, or
// Undefined. It does not communicate.
func (c *Comm) CartMap(dims []int, periods []bool) (int, error) {
	if err := c.checkIntra(); err != nil {
		return Undefined, c.failed("CartMap", err)
	}
	g, err := newGrid(dims, periods, c.Size())
	return c.mapOnto(g.cells), c.failed("CartMap", err)
}

// CartGet returns the grid of c, and the caller's coordinates in it.
func (c *Comm) CartGet() (dims []int, periods []bool, coords []int, err error) {
	g, err := topologyOf[grid](c, "CartGet")
	if err != nil {
		return nil, nil, nil, err
	}
	return slices.Clone(g.dims), slices.Clone(g.periods), g.coords(c.rank), nil
}

// CartRank returns the rank at the coordinates, which may lie outside the grid
// in dimensions that wrap around.
func (c *Comm) CartRank(coords ...int) (int, error) {
	g, err := topologyOf[grid](c, "CartRank")
	if err != nil {
		return Undefined, err
	}
	if len(coords) != len(g.dims) {
		return Undefined, c.failed("CartRank", fmt.Errorf("%w: %d coordinates for %d dimensions", ErrDims, len(coords), len(g.dims)))
	}
	rank := 0
	for dim, coord := range coords {
		place, ok := g.wrap(dim, coord)
		if !ok {
			return Undefined, c.failed("CartRank", fmt.Errorf("%w: dimension %d runs from 0 to %d and does not wrap around to %d",
				ErrArg, dim, g.dims[dim]-1, coord))
		}
		rank = rank*g.dims[dim] + place
	}
	return rank, nil
}

// CartCoords is the inverse of [Comm.CartRank].
func (c *Comm) CartCoords(rank int) ([]int, error) {
	g, err := topologyOf[grid](c, "CartCoords")
	if err != nil {
		return nil, err
	}
	if err := checkRank(rank, g.cells); err != nil {
		return nil, c.failed("CartCoords", err)
	}
	return g.coords(rank), nil
}

// CartShift returns the ranks that are disp places before and after the caller
// along dimension dim, as [Sendrecv] needs them. Beyond an edge is ProcNull.
func (c *Comm) CartShift(dim, disp int) (source, dest int, err error) {
	g, err := topologyOf[grid](c, "CartShift")
	if err == nil && uint(dim) >= uint(len(g.dims)) {
		err = c.failed("CartShift", fmt.Errorf("%w: a grid of %v has no dimension %d", ErrDims, g.dims, dim))
	}
	if err != nil {
		return Undefined, Undefined, err
	}
	source, dest = g.shift(c.rank, dim, disp)
	return source, dest, nil
}

// CartSub cuts the grid of c into grids of the dimensions for which remain is
// true, and returns a new communicator of the caller's. If none remains, each
// rank is alone in its own. CartSub is collective.
func (c *Comm) CartSub(remain ...bool) (d *Comm, err error) {
	if c.observed() {
		defer c.observe("CartSub", Undefined, Undefined, 0).end(&err)
	}
	g, err := topologyOf[grid](c, "CartSub")
	if err != nil {
		return nil, err
	}
	if len(remain) != len(g.dims) {
		err = fmt.Errorf("%w: %d choices for %d dimensions", ErrDims, len(remain), len(g.dims))
	}
	all, err := c.firstRanks(coll.CartSub, g.cells, digest(remain), err)
	if err != nil {
		return c.deliver("CartSub", nil, err)
	}
	// The grids have no rank in common, so one context serves them all.
	sub, ranks := g.slice(remain, c.rank)
	group, err := c.Group().choose(ranks)
	return c.deliver("CartSub", c.member.newComm(group.ranks, group.Rank(), all.context).arrange(sub), err)
}

// slice returns the grid of the dimensions that remain, and the ranks of g that
// make up the one through rank.
func (g grid) slice(remain []bool, rank int) (sub grid, ranks []int) {
	sub.cells, ranks = 1, []int{0}
	for dim, coord := range g.coords(rank) {
		side, first, count := g.dims[dim], coord, 1
		if remain[dim] {
			sub = grid{append(sub.dims, side), append(sub.periods, g.periods[dim]), sub.cells * side}
			first, count = 0, side
		}
		finer := make([]int, 0, sub.cells)
		for _, outer := range ranks {
			for i := range count {
				finer = append(finer, outer*side+first+i)
			}
		}
		ranks = finer
	}
	return sub, ranks
}
