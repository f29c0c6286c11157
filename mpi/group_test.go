package mpi_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/parley-mpi/parley/mpi"
)

// groupOfJob returns the world's group as one of its ranks sees it.
func groupOfJob(size, viewer int) (g mpi.Group) {
	must(mpi.Run(size, func(c *mpi.Comm) error {
		if c.Rank() == viewer {
			g = c.Group()
		}
		return nil
	}))
	return g
}

func firstInts(n int) []int {
	ints := make([]int, n)
	for i := range ints {
		ints[i] = i
	}
	return ints
}

// ranksIn returns the members of g as ranks of whole.
func ranksIn(whole, g mpi.Group) []int { return value(g.TranslateRanks(firstInts(g.Size()), whole)) }

// TestGroupsAgreeWithLists applies random operations to groups, and to plain
// lists of their members.
func TestGroupsAgreeWithLists(t *testing.T) {
	const size, viewer = 12, 5
	world := groupOfJob(size, viewer)
	type pair struct {
		group mpi.Group
		list  []int
	}
	only := func(list, others []int, in bool) []int {
		return slices.DeleteFunc(slices.Clone(list), func(r int) bool { return slices.Contains(others, r) != in })
	}
	place := func(list []int, member int) int {
		if i := slices.Index(list, member); i >= 0 {
			return i
		}
		return mpi.Undefined
	}
	rapid.Check(t, func(t *rapid.T) {
		made := []pair{{world, firstInts(size)}, {}}
		for range 8 {
			a, b := rapid.SampledFrom(made).Draw(t, "a"), rapid.SampledFrom(made).Draw(t, "b")
			n := len(a.list)
			picked := rapid.Permutation(firstInts(n)).Draw(t, "order")[:rapid.IntRange(0, n).Draw(t, "count")]
			var ranges []mpi.RankRange
			var ranged []int
			for range min(n, rapid.IntRange(0, 2).Draw(t, "ranges")) {
				r := mpi.RankRange{First: rapid.IntRange(0, n-1).Draw(t, "first"), Last: rapid.IntRange(0, n-1).Draw(t, "last")}
				if r.Stride = rapid.IntRange(1, 4).Draw(t, "stride"); r.Last < r.First {
					r.Stride *= -1
				}
				for rank := r.First; (r.Last-rank)*r.Stride >= 0; rank += r.Stride {
					ranged = append(ranged, rank)
				}
				ranges = append(ranges, r)
			}
			members := func(ranks []int) (list []int) {
				for _, rank := range ranks {
					list = append(list, a.list[rank])
				}
				return list
			}
			results := []pair{
				{a.group.Union(b.group), slices.Concat(a.list, only(b.list, a.list, false))},
				{a.group.Intersection(b.group), only(a.list, b.list, true)},
				{a.group.Difference(b.group), only(a.list, b.list, false)},
				{value(a.group.Incl(picked...)), members(picked)},
				{value(a.group.Excl(picked...)), only(a.list, members(picked), false)},
			}
			if len(slices.Compact(slices.Sorted(slices.Values(ranged)))) < len(ranged) {
				fails(errorOf(a.group.RangeIncl(ranges...)), mpi.ErrRank, "twice")
			} else {
				results = append(results,
					pair{value(a.group.RangeIncl(ranges...)), members(ranged)},
					pair{value(a.group.RangeExcl(ranges...)), only(a.list, members(ranged), false)})
			}
			for _, r := range results {
				equalSlices(ranksIn(world, r.group), r.list)
				equal(r.group.Rank(), place(r.list, viewer))
				for member, rank := range ranksIn(r.group, world) {
					equal(rank, place(r.list, member))
				}
				want := mpi.Unequal
				if slices.Equal(r.list, b.list) {
					want = mpi.Ident
				} else if len(r.list) == len(b.list) && len(only(r.list, b.list, false)) == 0 {
					want = mpi.Similar
				}
				equal(r.group.Compare(b.group), want)
			}
			made = append(made, rapid.SampledFrom(results).Draw(t, "kept"))
		}
	})
}

func TestGroupsRefuseBadRanks(t *testing.T) {
	g := groupOfJob(4, 0)
	span := func(first, last, stride int) error {
		return errorOf(g.RangeExcl(mpi.RankRange{First: first, Last: last, Stride: stride}))
	}
	fails(errorOf(g.Incl(1, 4)), mpi.ErrRank, "Incl", "4 is not among the ranks 0 to 3")
	fails(errorOf(g.Excl(2, 2)), mpi.ErrRank, "Excl", "2 is given twice")
	fails(errorOf(g.TranslateRanks([]int{-1}, g)), mpi.ErrRank)
	fails(span(0, 3, 0), mpi.ErrArg, "stride of 0")
	fails(span(2, 1, 3), mpi.ErrArg)
	fails(span(1, 2, -1), mpi.ErrArg)
	fails(span(4, 0, -1), mpi.ErrRank)
	fails(span(0, 4, 2), mpi.ErrRank)
	fails(span(0, math.MaxInt, 1), mpi.ErrRank)
	fails(span(0, math.MinInt, -1), mpi.ErrRank)
	fails(span(3, math.MinInt, -1), mpi.ErrRank)
	must(span(0, 5, 3)) // the steps stop short of 5
	equalSlices(value(g.TranslateRanks([]int{mpi.ProcNull, 1}, mpi.Group{})), []int{mpi.ProcNull, mpi.Undefined})
}

func TestARangeOfAnEvenGroupTakesNoMemory(t *testing.T) {
	g := groupOfJob(40, 0)
	if n := testing.AllocsPerRun(10, func() {
		odd := value(g.RangeIncl(mpi.RankRange{First: 39, Last: 0, Stride: -2}))
		equal(value(odd.RangeIncl(mpi.RankRange{First: 0, Last: 19, Stride: 3})).Size(), 7)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
