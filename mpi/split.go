package mpi

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/parley-mpi/parley/internal/coll"
)

// Split returns a new communicator of the ranks that give the same color,
// ordered by key and then by their rank in c. A color is 0 or more, or
// Undefined, for which Split returns nil. It is collective.
//
// An intercommunicator splits into intercommunicators, and a color that only
// one of its groups gives yields nil.
func (c *Comm) Split(color, key int) (d *Comm, err error) {
	if c.observed() {
		defer c.observe("Split", Undefined, Undefined, 0).end(&err)
	}
	if err := c.check(); err != nil {
		return nil, c.failed("Split", err)
	}
	d, err = c.split(coll.Split, color, key, nil)
	return c.deliver("Split", d, err)
}

// CommTypeShared asks [Comm.SplitType] for the ranks that can share memory:
// those of one host. Where all messages are made to use TCP, each rank is alone.
const CommTypeShared = 1

// SplitType is a [Comm.Split] by where the ranks run. SplitType is
// [CommTypeShared] or Undefined.
func (c *Comm) SplitType(splitType, key int) (d *Comm, err error) {
	if c.observed() {
		defer c.observe("SplitType", Undefined, Undefined, 0).end(&err)
	}
	if err := c.check(); err != nil {
		return nil, c.failed("SplitType", err)
	}
	color := Undefined
	if splitType == CommTypeShared {
		color = c.member.hostOf(int32(c.member.rank))
	} else if splitType != Undefined {
		err = fmt.Errorf("%w: the type is %s, not CommTypeShared or Undefined", ErrArg, spell(splitType))
	}
	d, err = c.split(coll.Split, color, key, err)
	return c.deliver("SplitType", d, err)
}

// Create returns a new communicator of the members of group, which are ranks of
// c, or nil if the caller is not one. It is collective over all of c. The
// members of a group all give that group, so different ones are disjoint.
//
// For an intercommunicator, each side gives one subgroup of its own. The result
// is an intercommunicator, or nil everywhere if either subgroup is empty.
func (c *Comm) Create(group Group) (d *Comm, err error) {
	if c.observed() {
		defer c.observe("Create", Undefined, Undefined, 0).end(&err)
	}
	if err := c.check(); err != nil {
		return nil, c.failed("Create", err)
	}
	color, rank := 0, group.rankOf(int32(c.member.rank))
	if rank == Undefined {
		color = Undefined
	} else if !c.inter {
		color = int(group.ranks.JobRank(0))
	}
	d, err = c.split(coll.Create, color, rank, c.checkSubgroup(group))
	if d != nil && d.Group().Compare(group) != Ident {
		err = fmt.Errorf("%w: not all the members of the group gave that group", ErrMismatch)
	}
	return c.deliver("Create", d, err)
}

func (c *Comm) checkSubgroup(group Group) error {
	for rank := range group.Size() {
		if !c.Group().has(group.ranks.JobRank(rank)) {
			return fmt.Errorf("%w: its rank %d is not in the communicator", ErrGroup, rank)
		}
	}
	return nil
}

// A vote is one rank's part in a split.
type vote struct {
	color, key int64
	context    uint64
	rank       int64 // among everyone
}

func compareVotes(a, b vote) int {
	return cmp.Or(cmp.Compare(a.color, b.color), cmp.Compare(a.key, b.key), cmp.Compare(a.rank, b.rank))
}

// groupOf returns the ranks of c that cast some votes, in their order.
func (c *Comm) groupOf(votes []vote) coll.Group {
	ranks := make([]int32, len(votes))
	for i, v := range votes {
		ranks[i] = c.group.JobRank(int(v.rank))
	}
	return coll.NewGroup(ranks)
}

// faulty is the color of a rank whose arguments are wrong.
const faulty = math.MinInt64

// split is Split for a usable c. A rank with a fault in its arguments still
// takes part, so that the call fails everywhere and leaves nobody waiting.
func (c *Comm) split(kind coll.Kind, color, key int, fault error) (*Comm, error) {
	all := c.everyone()
	mine := vote{int64(color), int64(key), c.member.newContext(), int64(all.rank)}
	if fault != nil {
		mine.color = faulty
	}
	if all.Size() > mostVoters && !c.inter {
		d, err := c.splitAtRoot(kind, mine)
		return d, cmp.Or(fault, err)
	}
	votes := make([]vote, all.Size())
	votes[all.rank] = mine
	if err := cmp.Or(fault, all.allgather(kind, Slice(votes[all.rank:][:1]), Slice(votes))); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(votes, vote.spoilt); i >= 0 {
		return nil, c.refuseVote(votes[i])
	}
	if color == Undefined {
		return nil, nil
	}
	votes = slices.DeleteFunc(votes, func(v vote) bool { return v.color != int64(color) })
	slices.SortFunc(votes, compareVotes)
	group, self := all.groupOf(votes), int32(c.member.rank)
	if !c.inter {
		return c.member.newComm(group, group.Member(self), votes[0].context), nil
	}
	both := Group{group, c.member}
	local, remote := both.Intersection(c.Group()), both.Difference(c.Group())
	if remote.Size() == 0 {
		return nil, nil
	}
	return c.member.newIntercomm(local.ranks, remote.ranks, local.Rank(), votes[0].context), nil
}

func (v vote) spoilt() bool { return v.color < 0 && v.color != Undefined }

func (c *Comm) refuseVote(v vote) error {
	who := c.describeRank(c.everyone().group.JobRank(int(v.rank)))
	if v.color == faulty {
		return errFaultOf(who)
	}
	return fmt.Errorf("%w: %s gave color %s", ErrArg, who, spell(int(v.color)))
}

// errFaultOf is what the other ranks learn of one's wrong arguments.
func errFaultOf(who string) error { return fmt.Errorf("%w: the call failed on %s", ErrArg, who) }

// describeRank names a job rank that is in one of c's groups.
func (c *Comm) describeRank(jobRank int32) string {
	if rank, found := c.group.Find(jobRank); found {
		return fmt.Sprint("rank ", rank)
	}
	return fmt.Sprint("remote rank ", c.peers.Member(jobRank))
}

// deliver ends a call on c that has made d, which may be nil, or has failed.
func (c *Comm) deliver(call string, d *Comm, err error) (*Comm, error) {
	if err != nil || d == nil {
		return nil, c.adopt(call, err)
	}
	if d.private = c.private; !d.private {
		c.member.comms.add(d.communicator, c.member.origin(call))
	}
	return d, nil
}
