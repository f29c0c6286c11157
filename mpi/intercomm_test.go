package mpi_test

import (
	"slices"

	"github.com/parley-mpi/parley/mpi"
)

func init() { conform("Intercommunicators", intercommunicators, 2, 7) }

// joins checks the groups of an intercommunicator, given as ranks of world, and
// that a message gets from each rank to each remote one.
func joins(world, c *mpi.Comm, local, remote []int) {
	if !slices.Contains(local, world.Rank()) || len(remote) == 0 {
		equal(c, nil)
		return
	}
	equal(c.IsInter(), true)
	equal(c.RemoteSize(), len(remote))
	equal(local[c.Rank()], world.Rank())
	equalSlices(ranksIn(world.Group(), c.Group()), local)
	equalSlices(ranksIn(world.Group(), c.RemoteGroup()), remote)
	for peer := range remote {
		must(mpi.Send(c, []int{world.Rank()}, peer, 0))
	}
	for range remote {
		got := []int{-1}
		source := value(mpi.Recv(c, got, mpi.AnySource, mpi.AnyTag)).Source
		equal(got[0], remote[source])
	}
}

func intercommunicators(r rank) {
	world, me := r.Comm, r.Rank()
	where := func(ranks []int, keep func(rank int) bool) []int {
		return slices.DeleteFunc(slices.Clone(ranks), func(rank int) bool { return !keep(rank) })
	}
	backward := func(ranks []int) []int {
		ranks = slices.Clone(ranks)
		slices.Reverse(ranks)
		return ranks
	}
	side := func(rank int) int { return min(rank%3, 1) }
	everyone := backward(firstInts(r.Size()))
	local := where(everyone, func(rank int) bool { return side(rank) == side(me) })
	remote := where(everyone, func(rank int) bool { return side(rank) != side(me) })
	half := value(world.Split(side(me), -me))

	// The leaders' meeting is not taken for a message with the same tag.
	bystander := mpi.Irecv(world, make([]int, 1), mpi.AnySource, 7)
	leader, peer := len(local)-1, world
	if half.Rank() != leader {
		peer = nil
	}
	inter := value(half.IntercommCreate(leader, peer, remote[len(remote)-1], 7))
	must(mpi.Send(world, []int{0}, me, 7))
	equal(value(bystander.Wait()).Source, me)
	joins(world, inter, local, remote)

	dup := value(inter.Dup())
	idup, request := inter.Idup()
	value(request.Wait())
	for _, c := range []*mpi.Comm{dup, idup} {
		joins(world, c, local, remote)
		equal(value(c.Compare(inter)), mpi.Congruent)
	}
	equal(value(inter.Compare(half)), mpi.Unequal)

	reversed := value(inter.Split(0, me))
	joins(world, reversed, backward(local), backward(remote))
	if r.Size() > 2 {
		equal(value(inter.Compare(reversed)), mpi.Similar)
	}
	alike := func(rank int) bool { return rank%4 == me%4 }
	joins(world, value(inter.Split(me%4, 0)), where(local, alike), where(remote, alike))

	for _, chosen := range []func(int) bool{
		func(rank int) bool { return rank < 5 },
		func(rank int) bool { return side(rank) == 0 },
	} {
		ours := backward(where(local, chosen))
		joins(world, value(inter.Create(value(world.Group().Incl(ours...)))), ours, backward(where(remote, chosen)))
	}

	for high := range 2 {
		merged, want := value(inter.Merge(side(me) == high)), slices.Concat(local, remote)
		if side(me) == high {
			want = slices.Concat(remote, local)
		}
		equalSlices(gathered(merged, me), want)
	}
	equal(len(gathered(value(inter.Merge(true)), me)), r.Size())

	if r.Size() > 2 {
		fails(errorOf(inter.Merge(me == 2)), mpi.ErrMismatch, "high")
	}
	fails(errorOf(inter.Split(-side(me), 0)), mpi.ErrArg, "rank 0 gave color -1")
	fails(errorOf(world.Merge(true)), mpi.ErrComm, "not an intercommunicator")
	fails(errorOf(inter.IntercommCreate(0, world, 0, 0)), mpi.ErrComm, "is an intercommunicator")
	fails(errorOf(inter.CreateGroup(inter.Group(), 0)), mpi.ErrComm)
	fails(errorOf(inter.CartCreate(nil, nil, false)), mpi.ErrComm)
	fails(errorOf(half.IntercommCreate(half.Size(), world, 0, 0)), mpi.ErrRank)
	failsOn(me == 0, errorOf(world.IntercommCreate(0, world, 0, 0)), mpi.ErrGroup, "the leader")
	failsOn(me == 0, errorOf(world.IntercommCreate(0, nil, 0, 0)), mpi.ErrComm, "the leader")
	failsOn(me == 0, errorOf(world.IntercommCreate(0, world, 1, -1)), mpi.ErrTag, "the leader")
	must(world.Barrier())
}
