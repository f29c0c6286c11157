package mpi

import (
	"slices"

	"github.com/parley-mpi/parley/internal/coll"
)

// mostVoters is the size up to which every rank sees every vote of a split. That takes
// memory and traffic in proportion to the square of the ranks.
const mostVoters = 512

// A verdict tells a rank its group, which is empty if its color is Undefined.
type verdict struct {
	first, stride, size int // of its job ranks; with a stride of 0, they lie in the list from first on
	context             uint64
	listed              int  // the members of all the groups that are not evenly spaced
	spoilt              vote // the first such, if any
}

// splitAtRoot has rank 0 count the votes. Evenly spaced groups cost each rank a verdict,
// and the others a broadcast of their members.
func (c *Comm) splitAtRoot(as coll.Kind, mine vote) (*Comm, error) {
	var (
		s        = sequel{c: c, as: as}
		votes    []vote
		verdicts []verdict
		list     []int32
		own      = make([]verdict, 1)
	)
	if c.rank == 0 {
		votes = make([]vote, c.Size())
	}
	s.run(arguments{kind: coll.Gather, send: Slice([]vote{mine}), recv: Slice(votes)}, nil)
	if c.rank == 0 && s.err == nil {
		verdicts, list = c.decide(votes)
	}
	s.run(arguments{kind: coll.Scatter, send: Slice(verdicts), recv: Slice(own)}, nil)
	v := own[0]
	if c.rank > 0 {
		list = roomIn[int32](&s, v.listed)
	}
	s.bcast(Slice(list), 0) // even if it is empty, which a rank that has been cancelled cannot know
	var group coll.Group
	switch job := coll.Range(0, c.member.size); {
	case s.err != nil:
		return nil, s.err
	case v.spoilt.spoilt():
		return nil, c.refuseVote(v.spoilt)
	case v.size == 0:
		return nil, nil
	case v.stride == 0:
		group = coll.NewGroup(slices.Clone(list[v.first:][:v.size]))
	default:
		group = job.Every(v.first, v.size, v.stride)
	}
	return c.member.newComm(group, group.Member(int32(c.member.rank)), v.context), nil
}

// decide returns the verdict of each rank, and the list that they refer to.
func (c *Comm) decide(votes []vote) (verdicts []verdict, list []int32) {
	if i := slices.IndexFunc(votes, vote.spoilt); i >= 0 {
		return slices.Repeat([]verdict{{spoilt: votes[i]}}, len(votes)), nil
	}
	verdicts = make([]verdict, len(votes))
	votes = slices.DeleteFunc(votes, func(v vote) bool { return v.color == Undefined })
	for slices.SortFunc(votes, compareVotes); len(votes) > 0; {
		n := 1
		for n < len(votes) && votes[n].color == votes[0].color {
			n++
		}
		group := c.groupOf(votes[:n])
		first, stride, uneven := group.Members()
		if uneven != nil {
			first, stride, list = len(list), 0, append(list, uneven...)
		}
		for _, v := range votes[:n] {
			verdicts[v.rank] = verdict{first: first, stride: stride, size: n, context: votes[0].context}
		}
		votes = votes[n:]
	}
	for i := range verdicts {
		verdicts[i].listed = len(list)
	}
	return verdicts, list
}
