package mpi_test

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/parley-mpi/parley/mpi"
)

func init() {
	conform("Grids", grids, 1, 13)
	conform("Graphs", graphs, 1, 5)
	conform("DistGraphs", distGraphs, 1, 5)
}

// cellsOf lists the coordinates of a grid in row-major order.
func cellsOf(dims []int) (cells [][]int) {
	if len(dims) == 0 {
		return [][]int{{}}
	}
	for first := range dims[0] {
		for _, rest := range cellsOf(dims[1:]) {
			cells = append(cells, append([]int{first}, rest...))
		}
	}
	return cells
}

func grids(r rank) {
	world, me := r.Comm, r.Rank()
	random := rand.New(rand.NewPCG(1, 2))
	coins := func(n int) (tosses []bool) {
		for range n {
			tosses = append(tosses, random.IntN(2) == 0)
		}
		return tosses
	}
	for _, dims := range [][]int{{}, {1}, {r.Size()}, {2, 1, 2}, {3, 4}, {2, 3, 2}} {
		periods, remain, cells := coins(len(dims)), coins(len(dims)), cellsOf(dims)
		c, err := world.CartCreate(dims, periods, true)
		switch {
		case len(cells) > r.Size():
			fails(err, mpi.ErrDims, "needs more than")
		case me >= len(cells):
			must(err)
			equal(c, nil)
			equal(value(world.CartMap(dims, periods)), mpi.Undefined)
		default:
			must(err)
			equal(value(world.CartMap(dims, periods)), c.Rank())
			isGrid(value(c.Dup()), dims, periods)
			isSubgrid(value(c.CartSub(remain...)), me, dims, periods, remain)
		}
	}

	line := value(world.CartCreate([]int{r.Size()}, nil, false))
	equal(value(line.Split(0, 0)).TopoTest(), mpi.NoTopology)
	fails(errorOf(world.CartCoords(0)), mpi.ErrTopology, "has NoTopology, not Cart")
	fails(errorOf(line.GraphNeighbors(0)), mpi.ErrTopology, "has Cart, not Graph")
	fails(errorOf(line.CartCoords(r.Size())), mpi.ErrRank)
	fails(errorOf(line.CartRank(0, 0)), mpi.ErrDims)
	_, _, err := line.CartShift(1, 1)
	fails(err, mpi.ErrDims, "no dimension 1")
	fails(errorOf(line.CartSub()), mpi.ErrDims)
	fails(errorOf(world.CartCreate([]int{1}, []bool{}, false)), mpi.ErrDims, "0 periods")
	fails(errorOf(world.CartCreate([]int{1 << 32, 1 << 32}, nil, false)), mpi.ErrDims)
	if r.Size() > 1 {
		failsOn(me == 2, errorOf(world.CartCreate([]int{min(me^2, 1)}, nil, false)), mpi.ErrDims, "rank 2")
		fails(errorOf(world.CartCreate([]int{2}, []bool{me == 3}, false)), mpi.ErrMismatch)
	}
}

func isGrid(c *mpi.Comm, dims []int, periods []bool) {
	cells := cellsOf(dims)
	gotDims, gotPeriods, here, err := c.CartGet()
	must(err)
	equal(c.TopoTest(), mpi.Cart)
	equal(c.Size(), len(cells))
	equalSlices(gotDims, dims)
	equalSlices(gotPeriods, periods)
	equalSlices(here, cells[c.Rank()])
	for rank, coords := range cells {
		equalSlices(value(c.CartCoords(rank)), coords)
		equal(value(c.CartRank(coords...)), rank)
	}
	for dim, side := range dims {
		at := func(disp int) int {
			there := slices.Clone(here)
			there[dim] += disp
			rank, err := c.CartRank(there...)
			if periods[dim] {
				there[dim] = (there[dim] + 100*side) % side
			}
			want := slices.IndexFunc(cells, func(cell []int) bool { return slices.Equal(cell, there) })
			if want < 0 {
				fails(err, mpi.ErrArg, "does not wrap")
				return mpi.ProcNull
			}
			equal(value(rank, err), want)
			return want
		}
		for _, disp := range []int{0, 1, -1, 2, -side, 2*side + 1, math.MaxInt, math.MinInt} {
			source, dest, err := c.CartShift(dim, disp)
			if must(err); periods[dim] {
				disp %= side
			}
			disp = max(-99, min(disp, 99))
			equal([2]int{source, dest}, [2]int{at(-disp), at(disp)})
		}
	}
}

// isSubgrid checks what CartSub gave rank me of a grid.
func isSubgrid(sub *mpi.Comm, me int, dims []int, periods, remain []bool) {
	cells := cellsOf(dims)
	members := firstInts(len(cells))
	var subDims []int
	var subPeriods []bool
	for dim := range dims {
		if remain[dim] {
			subDims, subPeriods = append(subDims, dims[dim]), append(subPeriods, periods[dim])
		} else {
			members = slices.DeleteFunc(members, func(rank int) bool { return cells[rank][dim] != cells[me][dim] })
		}
	}
	isGrid(sub, subDims, subPeriods)
	equalSlices(gathered(sub, me), members)
}

func graphs(r rank) {
	world, me := r.Comm, r.Rank()
	equal(value(world.GraphCreate(nil, nil, false)), nil)
	fails(errorOf(world.GraphCreate(make([]int, r.Size()+1), nil, false)), mpi.ErrArg, "needs more than")
	fails(errorOf(world.GraphCreate([]int{2}, []int{0}, false)), mpi.ErrArg, "index[0] is 2")
	fails(errorOf(world.GraphCreate([]int{1}, []int{1}, false)), mpi.ErrRank)
	if r.Size() == 1 {
		return
	}
	fails(errorOf(world.GraphCreate([]int{1, 0}, []int{0}, false)), mpi.ErrArg, "index[1] is 0")
	fails(errorOf(world.GraphCreate([]int{1, 1}, []int{me % 2}, false)), mpi.ErrMismatch)

	lists := [][]int{{3, 1, 1}, {0, 0}, {}, {3, 0}}
	index, edges := []int{3, 5, 5, 7}, slices.Concat(lists...)
	c := value(world.GraphCreate(index, append(edges, -5), true))
	if equal(value(world.GraphMap(index, edges)), c.Rank()); me == 4 {
		equal(c, nil)
		return
	}
	c = value(c.Dup())
	gotIndex, gotEdges, err := c.GraphGet()
	must(err)
	equal(c.TopoTest(), mpi.Graph)
	equalSlices(gotIndex, index)
	equalSlices(gotEdges, edges)
	clear(gotEdges) // they are a copy
	for rank, want := range lists {
		equalSlices(value(c.GraphNeighbors(rank)), want)
	}
	fails(errorOf(c.GraphNeighbors(4)), mpi.ErrRank)
	equalSlices(gathered(c, me), firstInts(4))
}

func distGraphs(r rank) {
	world, me := r.Comm, r.Rank()
	random := rand.New(rand.NewPCG(3, 4))
	for _, each := range []int{0, 1, 6, 2000} { // edges that each rank but the last gives
		var sources, degrees, destinations, weights, in, inWeights, out, outWeights []int
		for giver := range max(r.Size()-1, 1) {
			for range each {
				from, to, weight := random.IntN(r.Size()), random.IntN(r.Size()), random.IntN(9)
				if giver == me {
					if len(sources) == 0 || sources[len(sources)-1] != from {
						sources, degrees = append(sources, from), append(degrees, 0)
					}
					degrees[len(degrees)-1]++
					destinations, weights = append(destinations, to), append(weights, weight)
				}
				if to == me {
					in, inWeights = append(in, from), append(inWeights, weight)
				}
				if from == me {
					out, outWeights = append(out, to), append(outWeights, weight)
				}
			}
		}
		has := func(c *mpi.Comm, weighted bool) {
			gotIn, gotInWeights, gotOut, gotOutWeights, err := c.DistGraphNeighbors()
			must(err)
			equal(c.TopoTest(), mpi.DistGraph)
			equalSlices(gotIn, in)
			equalSlices(gotOut, out)
			if equal([2]bool{gotInWeights != nil, gotOutWeights != nil}, [2]bool{weighted, weighted}); weighted {
				equalSlices(gotInWeights, inWeights)
				equalSlices(gotOutWeights, outWeights)
			}
		}
		has(value(world.DistGraphCreate(sources, degrees, destinations, weights, true)), each > 0)
		has(value(world.DistGraphCreate(sources, degrees, destinations, nil, false)), false)
		has(value(world.DistGraphCreateAdjacent(in, inWeights, out, outWeights, true)), each > 0)
		c, request := value(world.DistGraphCreateAdjacent(in, nil, out, nil, false)).Idup()
		value(request.Wait())
		has(c, false)
	}

	zero, one, mine := []int{0}, []int{1}, []int{me}
	fails(errorOf(world.DistGraphCreate(zero, nil, zero, nil, false)), mpi.ErrArg, "0 degrees for 1 sources")
	fails(errorOf(world.DistGraphCreate(zero, zero, zero, nil, false)), mpi.ErrArg, "add up to 0")
	fails(errorOf(world.DistGraphCreate(zero, one, nil, nil, false)), mpi.ErrArg, "degrees[0] is 1")
	fails(errorOf(world.DistGraphCreate(zero, one, zero, []int{-1}, false)), mpi.ErrArg, "negative")
	fails(errorOf(world.DistGraphCreateAdjacent(mine, []int{}, mine, one, false)), mpi.ErrArg, "0 weights for 1 edges")
	fails(errorOf(world.DistGraphCreateAdjacent(mine, one, mine, nil, false)), mpi.ErrMismatch, "weights")
	fails(errorOf(world.DistGraphCreateAdjacent(nil, nil, mine, nil, false)), mpi.ErrMismatch, "missing at its other end")
	failsOn(me == r.Size()-1, errorOf(world.DistGraphCreate([]int{me + 1}, one, zero, nil, false)), mpi.ErrRank, "rank 4")
	if next := []int{(me + 1) % r.Size()}; r.Size() > 2 {
		fails(errorOf(world.DistGraphCreateAdjacent(next, nil, next, nil, false)), mpi.ErrMismatch, "missing at its other end")
	}
}
