package mpi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/parley-mpi/parley/internal/coll"
)

// ErrGroup means that a group does not suit the call that it was given to.
var ErrGroup = errors.New("invalid group")

// A Group is an ordered set of the job's ranks, as one rank sees it. It is
// immutable, needs no freeing, and takes a few words if its members are evenly
// spaced. Its methods do not communicate. The zero Group is the empty one.
type Group struct {
	ranks  coll.Group
	member *member // whose view it is; nil only if it is empty
}

// Group returns the ranks of c, or of its local group if it is an
// intercommunicator. The group is empty if c is nil.
func (c *Comm) Group() Group {
	if c == nil {
		return Group{}
	}
	return Group{c.group, c.member}
}

// Size returns the number of members.
func (g Group) Size() int { return g.ranks.Size() }

// Rank returns the caller's rank in g, or Undefined if it is not a member.
func (g Group) Rank() int {
	if g.member == nil {
		return Undefined
	}
	return g.rankOf(int32(g.member.rank))
}

func (g Group) rankOf(jobRank int32) int {
	if rank, found := g.ranks.Find(jobRank); found {
		return rank
	}
	return Undefined
}

func (g Group) has(jobRank int32) bool { return g.rankOf(jobRank) != Undefined }

func (g Group) jobRanks() []int32 { return g.ranks.AppendTo(make([]int32, 0, g.Size())) }

// checkRank returns an error unless rank is one of size ranks.
func checkRank(rank, size int) error {
	if uint(rank) >= uint(size) {
		return fmt.Errorf("%w: %s is not among the ranks 0 to %d", ErrRank, spell(rank), size-1)
	}
	return nil
}

// TranslateRanks returns the rank in other of each of these ranks of g, or
// Undefined for one that is not in other. ProcNull stays ProcNull.
func (g Group) TranslateRanks(ranks []int, other Group) ([]int, error) {
	translated := slices.Clone(ranks)
	for i, rank := range ranks {
		if rank == ProcNull {
			continue
		}
		if err := checkRank(rank, g.Size()); err != nil {
			return nil, localError("TranslateRanks", err)
		}
		translated[i] = other.rankOf(g.ranks.JobRank(rank))
	}
	return translated, nil
}

// A Comparison says how alike two groups or two communicators are.
type Comparison int

// The comparisons, from the most alike to the least.
const (
	Ident     Comparison = iota // groups of the same members in the same order, or one communicator
	Congruent                   // two communicators whose groups are Ident
	Similar                     // the same members in another order
	Unequal
)

// String returns the constant's name.
func (c Comparison) String() string {
	return nameOf(c, "Ident", "Congruent", "Similar", "Unequal")
}

// nameOf returns the name of a constant of an enumeration that starts at 0.
func nameOf[T ~int](value T, names ...string) string {
	if uint(value) < uint(len(names)) {
		return names[value]
	}
	return fmt.Sprint(int(value))
}

// Compare returns [Ident], [Similar] or [Unequal].
func (g Group) Compare(other Group) Comparison {
	if g.Size() != other.Size() {
		return Unequal
	}
	result := Ident
	for rank := range g.Size() {
		switch other.rankOf(g.ranks.JobRank(rank)) {
		case rank:
		case Undefined:
			return Unequal
		default:
			result = Similar
		}
	}
	return result
}

// Union returns the members of g, followed by the rest of other's.
func (g Group) Union(other Group) Group {
	ranks := append(g.jobRanks(), slices.DeleteFunc(other.jobRanks(), g.has)...)
	return Group{coll.NewGroup(ranks), cmp.Or(g.member, other.member)}
}

// Intersection returns the members of g that are in other, in g's order.
func (g Group) Intersection(other Group) Group {
	return g.without(func(jobRank int32) bool { return !other.has(jobRank) })
}

// Difference returns the members of g that are not in other, in g's order.
func (g Group) Difference(other Group) Group { return g.without(other.has) }

func (g Group) without(leave func(jobRank int32) bool) Group {
	return Group{coll.NewGroup(slices.DeleteFunc(g.jobRanks(), leave)), g.member}
}

// Incl returns the group whose rank i is ranks[i] of g. The ranks are distinct.
func (g Group) Incl(ranks ...int) (Group, error) {
	chosen, err := g.choose(ranks)
	return chosen, localError("Incl", err)
}

// Excl returns g without these distinct ranks.
func (g Group) Excl(ranks ...int) (Group, error) {
	chosen, err := g.choose(ranks)
	if err != nil {
		return Group{}, localError("Excl", err)
	}
	return g.Difference(chosen), nil
}

func (g Group) choose(ranks []int) (Group, error) {
	chosen, seen := make([]int32, len(ranks)), make([]bool, g.Size())
	for i, rank := range ranks {
		if err := checkRank(rank, g.Size()); err != nil {
			return Group{}, err
		}
		if seen[rank] {
			return Group{}, fmt.Errorf("%w: %d is given twice", ErrRank, rank)
		}
		chosen[i], seen[rank] = g.ranks.JobRank(rank), true
	}
	return Group{coll.NewGroup(chosen), g.member}, nil
}

// A RankRange is the ranks First, First+Stride and so on, as far as Last, which
// is included if the steps meet it. Stride is negative to count down.
type RankRange struct{ First, Last, Stride int }

// count returns the number of ranks in r, all of which must be below size.
func (r RankRange) count(size int) (int, error) {
	if err := checkRank(r.First, size); err != nil {
		return 0, err
	}
	if r.Stride == 0 || r.Stride > 0 && r.Last < r.First || r.Stride < 0 && r.Last > r.First {
		return 0, fmt.Errorf("%w: a stride of %d does not lead from %d to %d", ErrArg, r.Stride, r.First, r.Last)
	}
	steps := (r.Last - r.First) / r.Stride
	if steps < 0 { // the distance has overflowed
		return 0, checkRank(r.Last, size)
	}
	return steps + 1, checkRank(r.First+steps*r.Stride, size)
}

// RangeIncl is [Group.Incl] for the ranks of the ranges, in order.
func (g Group) RangeIncl(ranges ...RankRange) (Group, error) {
	chosen, err := g.chooseRanges(ranges)
	return chosen, localError("RangeIncl", err)
}

// RangeExcl is [Group.Excl] for the ranks of the ranges.
func (g Group) RangeExcl(ranges ...RankRange) (Group, error) {
	chosen, err := g.chooseRanges(ranges)
	if err != nil {
		return Group{}, localError("RangeExcl", err)
	}
	return g.Difference(chosen), nil
}

func (g Group) chooseRanges(ranges []RankRange) (Group, error) {
	var ranks []int
	for _, r := range ranges {
		n, err := r.count(g.Size())
		switch {
		case err != nil:
			return Group{}, err
		case len(ranges) == 1:
			return Group{g.ranks.Every(r.First, n, r.Stride), g.member}, nil
		case len(ranks) > g.Size():
			continue // one is there twice already
		}
		for i := range n {
			ranks = append(ranks, r.First+i*r.Stride)
		}
	}
	return g.choose(ranks)
}
