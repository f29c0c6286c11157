package coll

import (
	"cmp"
	"slices"
)

// A Group is an ordered set of the job's ranks. It is immutable. The zero Group
// is empty.
type Group struct {
	size          int
	first, stride int     // if ranks is nil, the members are evenly spaced
	ranks         []int32 // job ranks, by group rank
	order         []int32 // the group ranks, by rising job rank; nil if that is their own order
}

// Range returns the group of the ranks from first to first+size-1.
func Range(first, size int) Group { return Group{size: size, first: first, stride: 1} }

// NewGroup returns the group of distinct job ranks, and keeps them.
func NewGroup(ranks []int32) Group {
	if len(ranks) == 0 {
		return Group{}
	}
	g := Range(int(ranks[0]), len(ranks))
	if len(ranks) > 1 {
		g.stride = int(ranks[1] - ranks[0])
	}
	even := true
	for i, rank := range ranks {
		even = even && g.JobRank(i) == rank
	}
	if even {
		return g
	}
	if g.ranks = ranks; !slices.IsSorted(ranks) {
		g.order = make([]int32, len(ranks))
		for i := range g.order {
			g.order[i] = int32(i)
		}
		slices.SortFunc(g.order, func(a, b int32) int { return cmp.Compare(ranks[a], ranks[b]) })
	}
	return g
}

// Size returns the number of members.
func (g *Group) Size() int { return g.size }

// Members returns the job ranks, which must not be changed, or if they are evenly
// spaced, the first and the stride.
func (g *Group) Members() (first, stride int, ranks []int32) { return g.first, g.stride, g.ranks }

// JobRank returns the rank in the job of a member.
func (g *Group) JobRank(member int) int32 {
	if g.ranks != nil {
		return g.ranks[member]
	}
	return int32(g.first + member*g.stride)
}

// Member is the inverse of JobRank.
func (g *Group) Member(jobRank int32) int {
	switch {
	case g.ranks != nil:
		return g.search(jobRank)
	case g.stride == 1:
		return int(jobRank) - g.first
	}
	return (int(jobRank) - g.first) / g.stride
}

// search returns some member if none has the job rank.
func (g *Group) search(jobRank int32) int {
	if g.order == nil {
		i, _ := slices.BinarySearch(g.ranks, jobRank)
		return i % g.size
	}
	i, _ := slices.BinarySearchFunc(g.order, jobRank, func(member, target int32) int { return cmp.Compare(g.ranks[member], target) })
	return int(g.order[i%g.size])
}

// Find is Member for a job rank that may not be in the group.
func (g *Group) Find(jobRank int32) (member int, found bool) {
	if g.size == 0 {
		return 0, false
	}
	member = g.Member(jobRank)
	return member, uint(member) < uint(g.size) && g.JobRank(member) == jobRank
}

// AppendTo appends the members' job ranks, in order.
func (g *Group) AppendTo(ranks []int32) []int32 {
	for member := range g.size {
		ranks = append(ranks, g.JobRank(member))
	}
	return ranks
}

// Every returns the group of size members, from first on and stride apart.
func (g *Group) Every(first, size, stride int) Group {
	if g.ranks == nil && size > 1 {
		return Group{size: size, first: int(g.JobRank(first)), stride: stride * g.stride}
	}
	ranks := make([]int32, size)
	for i := range ranks {
		ranks[i] = g.JobRank(first + i*stride)
	}
	return NewGroup(ranks)
}
