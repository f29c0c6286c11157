package mpi_test

import (
	"slices"
	"testing"

	"github.com/parley-mpi/parley/mpi"
)

// alongEdges runs the neighbourhood collectives. Source i sends along its edge
// number edges[i].
func alongEdges(c *mpi.Comm, sources, edges []int, destinations int) {
	for _, n := range []int{0, 2, 9000} {
		block := func(from, edge int) []int64 {
			if from == mpi.ProcNull {
				return make([]int64, n)
			}
			return table(n, func(i int) int64 { return element(1+16*from+edge, i) })
		}
		var send, gathered, exchanged []int64
		for edge := range destinations {
			send = append(send, block(c.Rank(), edge)...)
		}
		for i, source := range sources {
			gathered, exchanged = append(gathered, block(source, 0)...), append(exchanged, block(source, edges[i])...)
		}
		recv := make([]int64, len(gathered))
		split := func(x []int64, count int) (buffers []mpi.Buffer) {
			for i := range count {
				buffers = append(buffers, mpi.Slice(x[i*n:][:n]))
			}
			return buffers
		}
		check := func(want []int64, err error) {
			must(err)
			equalSlices(recv, want)
			clear(recv)
		}
		own, out, in := mpi.Slice(block(c.Rank(), 0)), mpi.Slice(send), mpi.Slice(recv)
		outs, ins := slices.Repeat([]int{n}, destinations), slices.Repeat([]int{n}, len(sources))
		check(gathered, c.NeighborAllgather(own, in))
		check(gathered, mpi.Waitall(c.IneighborAllgather(own, in)))
		check(gathered, c.NeighborAllgatherv(own, in, ins, nil))
		check(gathered, mpi.Waitall(c.IneighborAllgatherv(own, in, ins, nil)))
		check(exchanged, c.NeighborAlltoall(out, in))
		check(exchanged, mpi.Waitall(c.IneighborAlltoall(out, in)))
		check(exchanged, c.NeighborAlltoallv(out, outs, nil, in, ins, nil))
		check(exchanged, mpi.Waitall(c.IneighborAlltoallv(out, outs, nil, in, ins, nil)))
		check(exchanged, c.NeighborAlltoallw(split(send, destinations), split(recv, len(sources))))
		check(exchanged, mpi.Waitall(c.IneighborAlltoallw(split(send, destinations), split(recv, len(sources)))))
	}
}

func TestNeighboursOnAGrid(t *testing.T) {
	onRanks(t, 6, func(world *mpi.Comm) {
		for _, periodic := range []bool{false, true} {
			c := value(world.CartCreate([]int{1, 2, 3}, slices.Repeat([]bool{periodic}, 3), false))
			var sources []int
			for dim := range 3 {
				below, above, err := c.CartShift(dim, 1)
				must(err)
				sources = append(sources, below, above)
			}
			alongEdges(c, sources, []int{1, 0, 3, 2, 5, 4}, 6)
		}
	})
}

func TestNeighboursInAGraph(t *testing.T) {
	// There is a double edge, a loop, a rank that only receives, and one alone.
	destinations := [][]int{{1, 2, 1}, {1, 0}, {}, {}}
	sources, edges := [][]int{{1}, {0, 1, 0}, {0}, {}}, [][]int{{1}, {0, 0, 2}, {1}, {}}
	onRanks(t, 4, func(world *mpi.Comm) {
		me := world.Rank()
		c := value(world.DistGraphCreateAdjacent(sources[me], nil, destinations[me], nil, false))
		alongEdges(c, sources[me], edges[me], len(destinations[me]))
	})
}

// A call that can be cancelled works on copies, which it then delivers.
func TestThePartOfNoNeighbourIsNotWritten(t *testing.T) {
	onRanks(t, 2, func(c *mpi.Comm) {
		line, got := value(c.CartCreate([]int{2}, nil, false)), []int{-1}
		must(line.WithContext(t.Context()).NeighborAllgatherv(mpi.Slice([]int{c.Rank()}), mpi.Slice(got), []int{1, 1}, []int{0, 0}))
		equal(got[0], 1-c.Rank())
	})
}
