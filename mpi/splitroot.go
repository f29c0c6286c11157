package mpi

import (
	"slices"

	"github.com/parley-mpi/parley/internal/coll"
)

// mostVoters is the size up to which every rank sees every vote of a split. That takes
// memory and traffic in proportion to the square of the ranks.
const mostVoters = 512

// A verdict tells a rank its evenly spaced group, which is empty if its color is Undefined.
type verdict struct {
	first, stride, size int64
	context             uint64
}

// undecided is the size in every verdict, if any color is wrong or any group is uneven.
const undecided = -1

// splitAtRoot has rank 0 count the votes. If it cannot decide, all ranks must.
func (c *Comm) splitAtRoot(as coll.Kind, mine vote) (d *Comm, decided bool, err error) {
	var (
		votes    []vote
		verdicts []verdict
		own      = make([]verdict, 1)
	)
	if c.rank == 0 {
		votes = make([]vote, c.Size())
	}
	if err := c.run(&arguments{kind: coll.Gather, as: as, send: Slice([]vote{mine}), recv: Slice(votes)}, nil); err != nil {
		return nil, false, err
	}
	if c.rank == 0 {
		verdicts = c.decide(votes)
	}
	if err := c.run(&arguments{kind: coll.Scatter, as: as, send: Slice(verdicts), recv: Slice(own)}, nil); err != nil {
		return nil, false, err
	}
	v, job := own[0], coll.Range(0, c.member.size)
	if v.size <= 0 {
		return nil, v.size != undecided, nil
	}
	group := job.Every(int(v.first), int(v.size), int(v.stride))
	return c.member.newComm(group, group.Member(int32(c.member.rank)), v.context), true, nil
}

// decide returns the verdict of each rank.
func (c *Comm) decide(votes []vote) []verdict {
	verdicts := make([]verdict, len(votes))
	votes = slices.DeleteFunc(votes, func(v vote) bool { return v.color == Undefined })
	for slices.SortFunc(votes, compareVotes); len(votes) > 0; {
		n := 1
		for n < len(votes) && votes[n].color == votes[0].color {
			n++
		}
		group := c.groupOf(votes[:n])
		first, stride, uneven := group.Members()
		if uneven != nil || votes[0].color < 0 {
			return slices.Repeat([]verdict{{size: undecided}}, len(verdicts))
		}
		for _, v := range votes[:n] {
			verdicts[v.rank] = verdict{int64(first), int64(stride), int64(n), votes[0].context}
		}
		votes = votes[n:]
	}
	return verdicts
}
