package mpi_test

import (
	"fmt"
	"log"

	"github.com/parley-mpi/parley/mpi"
)

// show runs f on some ranks, and prints what the last of them returns.
func show(ranks int, f func(world *mpi.Comm) (any, error)) {
	err := mpi.Run(ranks, func(world *mpi.Comm) error {
		result, err := f(world)
		if err == nil && world.Rank() == ranks-1 {
			fmt.Println(result)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleAllgatherv() {
	show(3, func(world *mpi.Comm) (any, error) {
		mine, all := []byte("abc")[:1+world.Rank()], []byte("........")
		err := mpi.Allgatherv(world, mine, all, []int{1, 2, 3}, []int{0, 2, 5})
		return string(all), err
	})
	// Output: a.ab.abc
}

func ExampleGatherSlices() {
	show(3, func(world *mpi.Comm) (any, error) {
		found := []int{2, 3, 5}[:world.Rank()]
		return mpi.GatherSlices(world, found, 2)
	})
	// Output: [[] [2] [2 3]]
}

func ExampleInPlace() {
	show(3, func(world *mpi.Comm) (any, error) {
		squares := make([]int, 3)
		squares[world.Rank()] = world.Rank() * world.Rank()
		return squares, world.Allgather(mpi.InPlace, mpi.Slice(squares))
	})
	// Output: [0 1 4]
}

// Each rank finds where its records start in a file that all of them write.
func ExampleExscan() {
	show(4, func(world *mpi.Comm) (any, error) {
		records, start := []int{10 * (1 + world.Rank())}, []int{0}
		return start, mpi.Exscan(world, records, start, mpi.Sum)
	})
	// Output: [60]
}

func ExampleReduceScatter() {
	show(2, func(world *mpi.Comm) (any, error) {
		counts := []int{1, 2}
		mine := make([]int, counts[world.Rank()])
		return mine, mpi.ReduceScatter(world, []int{1, 2, 3}, mine, counts, mpi.Sum)
	})
	// Output: [4 6]
}

func ExampleIallreduce() {
	show(4, func(world *mpi.Comm) (any, error) {
		residual := []float64{0.25}
		request := mpi.Iallreduce(world, residual, residual, mpi.Sum)
		// Work that needs no residual goes here.
		_, err := request.Wait()
		return residual, err
	})
	// Output: [1]
}

func ExampleLoc() {
	show(4, func(world *mpi.Comm) (any, error) {
		load := []float64{0.5, 0.9, 0.9, 0.1}[world.Rank()]
		return mpi.AllreduceValue(world, mpi.Loc[float64]{Value: load, Index: world.Rank()}, mpi.MaxLoc)
	})
	// Output: {0.9 1}
}

// Joining the digits of numbers is associative, but not commutative.
func ExampleOpFunc() {
	type digits struct{ Value, Scale int }
	join := mpi.OpFunc(func(a, b digits) digits { return digits{a.Value*b.Scale + b.Value, a.Scale * b.Scale} }, false)
	show(5, func(world *mpi.Comm) (any, error) {
		all, err := mpi.AllreduceValue(world, digits{1 + world.Rank(), 10}, join)
		return all.Value, err
	})
	// Output: 12345
}

func ExampleExactTotal() {
	show(2, func(world *mpi.Comm) (any, error) {
		return mpi.ExactTotal(world, [][]float64{{1e100, 1}, {-1e100}}[world.Rank()])
	})
	// Output: 1
}

func ExampleBcastValue() {
	show(3, func(world *mpi.Comm) (any, error) {
		var settings map[string]string
		if world.Rank() == 0 {
			settings = map[string]string{"solver": "cg"}
		}
		return mpi.BcastValue(world, settings, 0)
	})
	// Output: map[solver:cg]
}

func ExampleComm_NeighborAllgather() {
	show(4, func(world *mpi.Comm) (any, error) {
		ring, err := world.CartCreate([]int{4}, []bool{true}, false)
		if err != nil {
			return nil, err
		}
		beside := make([]int, 2)
		return beside, ring.NeighborAllgather(mpi.Slice([]int{10 * ring.Rank()}), mpi.Slice(beside))
	})
	// Output: [20 0]
}

// A manager hears from a group of workers.
func ExampleRoot() {
	show(4, func(world *mpi.Comm) (any, error) {
		side, otherLeader, root := 0, 3, 0
		if world.Rank() == 3 {
			side, otherLeader, root = 1, 0, mpi.Root
		}
		local, err := world.Split(side, 0)
		if err != nil {
			return nil, err
		}
		both, err := local.IntercommCreate(0, world, otherLeader, 0)
		if err != nil {
			return nil, err
		}
		total := []int{0}
		return total, mpi.Reduce(both, []int{7}, total, mpi.Sum, root)
	})
	// Output: [21]
}

func ExampleBcast() {
	show(3, func(world *mpi.Comm) (any, error) {
		primes := make([]int, 3)
		if world.Rank() == 0 {
			copy(primes, []int{2, 3, 5})
		}
		return primes, mpi.Bcast(world, primes, 0)
	})
	// Output: [2 3 5]
}

// The same slice twice means in place.
func ExampleAllreduce() {
	show(4, func(world *mpi.Comm) (any, error) {
		x := []int{1, world.Rank()}
		return x, mpi.Allreduce(world, x, x, mpi.Sum)
	})
	// Output: [4 6]
}

func ExampleAllgather() {
	show(3, func(world *mpi.Comm) (any, error) {
		all := make([]int, 2*world.Size())
		return all, mpi.Allgather(world, []int{world.Rank(), -world.Rank()}, all)
	})
	// Output: [0 0 1 -1 2 -2]
}

// Rank i sends i+1 letters to each rank.
func ExampleAlltoallv() {
	show(2, func(world *mpi.Comm) (any, error) {
		n := 1 + world.Rank()
		send, recv := []byte([]string{"ab", "ccdd"}[world.Rank()]), make([]byte, 3)
		err := mpi.Alltoallv(world, send, []int{n, n}, []int{0, n}, recv, []int{1, 2}, []int{0, 1})
		return string(recv), err
	})
	// Output: bdd
}

func ExampleReduceLocal() {
	best := []int{3, 9}
	err := mpi.ReduceLocal(mpi.Slice([]int{5, 1}), mpi.Slice(best), mpi.Max)
	fmt.Println(best, err)
	// Output: [5 9] <nil>
}
