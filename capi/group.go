package capi

import (
	"slices"

	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/mpi"
)

type group struct {
	object
	mpi.Group
}

var groups = table[group, *group]{kind: kind{abi.GROUP_NULL, abi.ERR_GROUP}}

func init() { groups.define(abi.GROUP_EMPTY, new(group)) }

func newGroup(g mpi.Group, err error) (*group, error) {
	switch {
	case err != nil:
		return nil, err
	case g.Size() == 0:
		return groups.get(abi.GROUP_EMPTY), nil
	}
	return &group{Group: g}, nil
}

var comparisons = [...]int{mpi.Ident: abi.IDENT, mpi.Congruent: abi.CONGRUENT, mpi.Similar: abi.SIMILAR, mpi.Unequal: abi.UNEQUAL}

func mpiGroupSize(g *group) (int, error)       { return g.Size(), nil }
func mpiGroupRank(g *group) (int, error)       { return g.Rank(), nil }
func mpiGroupCompare(g, h *group) (int, error) { return comparisons[g.Compare(h.Group)], nil }

func mpiGroupUnion(g, h *group) (*group, error)        { return newGroup(g.Union(h.Group), nil) }
func mpiGroupIntersection(g, h *group) (*group, error) { return newGroup(g.Intersection(h.Group), nil) }
func mpiGroupDifference(g, h *group) (*group, error)   { return newGroup(g.Difference(h.Group), nil) }

func mpiGroupIncl(g *group, n int, ranks ints) (*group, error) { return subgroup(g.Incl, n, ranks) }
func mpiGroupExcl(g *group, n int, ranks ints) (*group, error) { return subgroup(g.Excl, n, ranks) }

func subgroup(pick func(...int) (mpi.Group, error), n int, ranks ints) (*group, error) {
	list, err := ranks.get(n)
	if err != nil {
		return nil, err
	}
	return newGroup(pick(list...))
}

func mpiGroupRangeIncl(g *group, n int, ranges ints) (*group, error) {
	return subgroup(inRanges(g.RangeIncl), 3*n, ranges)
}

func mpiGroupRangeExcl(g *group, n int, ranges ints) (*group, error) {
	return subgroup(inRanges(g.RangeExcl), 3*n, ranges)
}

// inRanges returns pick for ranges that are given as three numbers each.
func inRanges(pick func(...mpi.RankRange) (mpi.Group, error)) func(...int) (mpi.Group, error) {
	return func(numbers ...int) (mpi.Group, error) {
		var ranges []mpi.RankRange
		for r := range slices.Chunk(numbers, 3) {
			ranges = append(ranges, mpi.RankRange{First: r[0], Last: r[1], Stride: r[2]})
		}
		return pick(ranges...)
	}
}

func mpiGroupTranslateRanks(g *group, n int, ranks ints, other *group, out ints) error {
	list, err := ranks.get(n)
	if err == nil {
		list, err = g.TranslateRanks(convert(list, goRank), other.Group)
	}
	out.put(convert(list, cRank), n)
	return err
}

// convert returns what f makes of each value.
func convert[A, B any](values []A, f func(A) B) []B {
	converted := make([]B, len(values))
	for i, v := range values {
		converted[i] = f(v)
	}
	return converted
}

func mpiGroupFree(g *group) (*group, error) {
	groups.free(g)
	return nil, nil
}
