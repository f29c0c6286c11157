package coll

// A Group is an ordered set of the job's ranks. It is immutable. The zero Group
// is empty.
type Group struct {
	size          int
	first, stride int             // if ranks is nil, the members are evenly spaced
	ranks         []int32         // job ranks, by group rank
	index         map[int32]int32 // the inverse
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
	if !even {
		g.ranks, g.index = ranks, make(map[int32]int32, len(ranks))
		for i, rank := range ranks {
			g.index[rank] = int32(i)
		}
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
		return int(g.index[jobRank])
	case g.stride == 1:
		return int(jobRank) - g.first
	}
	return (int(jobRank) - g.first) / g.stride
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
