package mpi

import (
	"cmp"
	"fmt"

	"github.com/parley-mpi/parley/internal/coll"
)

// IsInter reports whether c is an intercommunicator: one that joins two
// disjoint groups, and whose sources and destinations are ranks of the group
// that the caller is not in.
func (c *Comm) IsInter() bool { return c != nil && c.inter }

// RemoteSize returns the size of [Comm.RemoteGroup].
func (c *Comm) RemoteSize() int { return c.RemoteGroup().Size() }

// RemoteGroup returns the group of an intercommunicator that the caller is not
// in. For any other communicator it is empty.
func (c *Comm) RemoteGroup() Group {
	if !c.IsInter() {
		return Group{}
	}
	return Group{c.peers, c.member}
}

// everyone returns a communicator of all who take part in making another from
// c. That is c itself, or for an intercommunicator a private bridge, on which
// the group that starts with the lower job rank comes first.
func (c *Comm) everyone() *Comm {
	if !c.inter {
		return c
	}
	if c.bridge.Load() == nil {
		first, second := c.Group(), c.RemoteGroup()
		if c.group.JobRank(0) > c.peers.JobRank(0) {
			first, second = second, first
		}
		both := first.Union(second)
		c.bridge.CompareAndSwap(nil, c.member.newComm(both.ranks, both.Rank(), c.context).aside(idupChannel))
	}
	return &Comm{c.bridge.Load().communicator, c.ctx}
}

// IntercommCreate returns an intercommunicator between the ranks of c and those
// of a disjoint communicator, and is collective over both. Each has a leader,
// which in c is rank localLeader. Only the leaders use the other arguments: they
// meet on peer, where the other is rank remoteLeader, and give the same tag.
// The tag has nothing to do with the tags of messages. No context cancels it.
func (c *Comm) IntercommCreate(localLeader int, peer *Comm, remoteLeader, tag int) (d *Comm, err error) {
	const call = "IntercommCreate"
	if c.observed() {
		defer c.observe(call, localLeader, tag, 0).end(&err)
	}
	if err := c.checkIntra(); err != nil {
		return nil, c.failed(call, err)
	}
	var (
		s      = sequel{c: c.steadfast(), as: coll.IntercommCreate, err: checkRank(localLeader, c.Size())}
		terms  [1]intercommTerms // zero if the leader has failed
		remote []int32
		fault  error
	)
	if c.rank == localLeader {
		terms[0], remote, fault = c.meet(peer, remoteLeader, tag)
	}
	if s.bcast(Slice(terms[:]), localLeader); c.rank != localLeader {
		remote = make([]int32, min(terms[0].size, uint64(c.member.size)))
	}
	s.bcast(Slice(remote), localLeader)
	if err = cmp.Or(fault, s.err); err == nil && len(remote) == 0 {
		err = errFaultOf("the leader")
	}
	return c.deliver(call, c.member.newIntercomm(c.group, coll.NewGroup(remote), c.rank, terms[0].context), err)
}

// intercommTerms are what a leader says before it lists a group's members.
type intercommTerms struct{ size, context uint64 }

// meet is the leader's part in IntercommCreate. It returns the remote group.
func (c *Comm) meet(peer *Comm, leader, tag int) (intercommTerms, []int32, error) {
	if err := peer.check(); err != nil {
		return intercommTerms{}, nil, fmt.Errorf("the peer: %w", err)
	}
	if err := cmp.Or(checkRank(leader, peer.peers.Size()), checkTag(tag)); err != nil {
		return intercommTerms{}, nil, err
	}
	link := peer.steadfast().aside(leaderChannel)
	ours, theirs := []intercommTerms{{uint64(c.Size()), c.member.newContext()}}, make([]intercommTerms, 1)
	if _, err := Sendrecv(link, ours, leader, tag, theirs, leader, tag); err != nil {
		return intercommTerms{}, nil, err
	}
	remote := make([]int32, min(theirs[0].size, uint64(c.member.size)))
	if _, err := Sendrecv(link, c.Group().jobRanks(), leader, tag, remote, leader, tag); err != nil {
		return intercommTerms{}, nil, err
	}
	for _, jobRank := range remote {
		if c.Group().has(jobRank) {
			return intercommTerms{}, nil, fmt.Errorf("%w: %s is in both groups", ErrGroup, c.describeRank(jobRank))
		}
	}
	return intercommTerms{theirs[0].size, max(ours[0].context, theirs[0].context)}, remote, nil
}

// Merge returns a new communicator of both groups of an intercommunicator, and
// is collective over both. The ranks of a group give the same high. A group
// that gives false comes before one that gives true, and each keeps its order.
func (c *Comm) Merge(high bool) (d *Comm, err error) {
	if c.observed() {
		defer c.observe("Merge", Undefined, Undefined, 0).end(&err)
	}
	if err = c.check(); err == nil && !c.inter {
		err = fmt.Errorf("%w: it is not an intercommunicator", ErrComm)
	}
	if err != nil {
		return nil, c.failed("Merge", err)
	}
	key := 0
	if high {
		key = 1
	}
	if d, err = c.everyone().split(coll.Merge, 0, key, nil); err == nil {
		merged, local, remote := d.Group(), c.Group(), c.RemoteGroup()
		if merged.Compare(local.Union(remote)) != Ident && merged.Compare(remote.Union(local)) != Ident {
			err = fmt.Errorf("%w: the ranks of one group gave different values of high", ErrMismatch)
		}
	}
	return c.deliver("Merge", d, err)
}
