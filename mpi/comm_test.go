package mpi_test

import (
	"slices"
	"sync"

	"github.com/parley-mpi/parley/mpi"
)

func init() { conform("Communicators", communicators, 1, 5) }

func communicators(r rank) {
	world, me := r.Comm, r.Rank()
	members := func(c *mpi.Comm) []int {
		ranks := make([]int, c.Size())
		must(mpi.Allgather(c, []int{me}, ranks))
		equal(ranks[c.Rank()], me)
		return ranks
	}
	everyone := members(world)

	key := func(rank int) int { return rank * 7 % 3 }
	shuffled := value(world.Split(0, key(me)))
	order := slices.SortedStableFunc(slices.Values(everyone), func(a, b int) int { return key(a) - key(b) })
	equalSlices(members(shuffled), order)

	half := value(shuffled.Split([]int{mpi.Undefined, 3}[(me+1)%2], -shuffled.Rank()))
	if equal(half == nil, me%2 == 1); half != nil {
		slices.Reverse(order)
		equalSlices(members(half), slices.DeleteFunc(order, func(rank int) bool { return rank%2 == 1 }))
	}
	fails(errorOf(world.Split(-me-1, 0)), mpi.ErrArg, "rank 0 gave color -1")

	// Messages keep to their communicator, and report ranks of it.
	comms := []*mpi.Comm{world, value(world.Dup()), shuffled, value(shuffled.Dup())}
	for i, c := range comms {
		must(mpi.Send(c, []int{i, c.Rank()}, (c.Rank()+1)%c.Size(), 0))
	}
	for i, c := range slices.Backward(comms) {
		got := make([]int, 2)
		request := mpi.Irecv(c, got, mpi.AnySource, mpi.AnyTag)
		source := value(request.Wait()).Source
		equalSlices(got, []int{i, source})
	}

	// Goroutines make and use communicators at the same time.
	var goroutines sync.WaitGroup
	for i, c := range comms {
		goroutines.Go(func() {
			for range 20 {
				d := value(c.Dup())
				equal(value(mpi.AllreduceValue(d, i, mpi.Sum)), i*d.Size())
				must(d.Free())
				fails(d.Barrier(), mpi.ErrComm, "freed")
			}
		})
	}
	goroutines.Wait()
}
