package mpi

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math/bits"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/layout"
)

// Dup returns a new communicator with the groups and topology of c, and the
// attributes that their keys choose to copy. It is collective.
func (c *Comm) Dup() (d *Comm, err error) {
	if c.observed() {
		defer c.observe("Dup", Undefined, Undefined, 0).end(&err)
	}
	if err := c.check(); err != nil {
		return nil, c.failed("Dup", err)
	}
	if d, err = c.privateDup(); err == nil {
		err = d.inherit(c)
	}
	return c.deliver("Dup", d, err)
}

func (c *Comm) inherit(old *Comm) error {
	c.private, c.topology, c.neighbours = old.private, old.topology, old.neighbours
	return c.attributes.copyFrom(&old.attributes, old, c)
}

// Idup starts a [Comm.Dup], and copies the attributes at once. The new
// communicator can be used when the request has completed without an error.
func (c *Comm) Idup() (*Comm, Request) {
	if c.observed() {
		defer c.observe("Idup", Undefined, Undefined, 0).end(nil)
	}
	if err := c.check(); err != nil {
		return nil, c.finished(c.failed("Idup", err))
	}
	d, origin := c.like(c.member.newContext()), c.member.origin("Idup")
	fault := d.inherit(c)
	reach := d.reach.Swap(0)
	d.pending.Store(true)

	tag := int((c.idups.Add(1) - 1) % (MaxTag + 1))
	request := c.announce(&announcement{
		comm: c.everyone().aside(idupChannel), tag: tag, news: [2]uint64{d.context},
		end: func(news [2]uint64, err error) error {
			if err = errors.Join(fault, err); err != nil {
				return c.failed("Idup", err)
			}
			d.context = news[0]
			d.reach.Store(reach)
			if d.pending.Store(false); !d.private {
				c.member.comms.add(d.communicator, origin)
			}
			return nil
		},
	}, true)
	if fault != nil {
		return nil, request
	}
	return d, request
}

// CreateGroup is a [Comm.Create] that only the members of group need call. Any
// other rank gets nil at once. The tag tells apart calls that goroutines make at
// the same time, and has nothing to do with the tags of messages.
func (c *Comm) CreateGroup(group Group, tag int) (d *Comm, err error) {
	if c.observed() {
		defer c.observe("CreateGroup", Undefined, tag, 0).end(&err)
	}
	if err = c.checkIntra(); err == nil {
		err = errors.Join(c.checkSubgroup(group), checkTag(tag))
	}
	if err != nil {
		return nil, c.failed("CreateGroup", err)
	}
	rank := group.rankOf(int32(c.member.rank))
	if rank == Undefined {
		return nil, nil
	}
	members := c.member.newComm(group.ranks, rank, c.context).WithContext(c.ctx).aside(createGroupChannel)
	context, sum := uint64(0), digest(group.jobRanks())
	if _, err = members.announce(&announcement{
		comm: members, tag: tag, news: [2]uint64{c.member.newContext(), sum},
		end: func(news [2]uint64, err error) error {
			if context = news[0]; err == nil && news[1] != sum {
				err = fmt.Errorf("%w: not all the members of the group gave that group", ErrMismatch)
			}
			return err
		},
	}, false).wait(); err == nil {
		d = members.like(context)
	}
	return c.deliver("CreateGroup", d, err)
}

func checkTag(tag int) error {
	if uint(tag) > MaxTag {
		return fmt.Errorf("%w: %s is not among the tags 0 to %d", ErrTag, spell(tag), MaxTag)
	}
	return nil
}

// digest returns a hash by which ranks can tell if they have the same values.
func digest[T any](values []T) uint64 {
	hash := fnv.New64a()
	hash.Write(layout.Of(values).Bytes())
	return hash.Sum64()
}

// An announcement is a task that carries rank 0's news down a tree.
// Unlike a broadcast, it goes by a tag, and not by its place in a sequence.
type announcement struct {
	comm *Comm
	tag  int
	news [2]uint64
	end  func(news [2]uint64, err error) error

	round          []engine.Transfer
	heard, relayed bool
}

func (a *announcement) Next() ([]engine.Transfer, error) {
	for _, t := range a.round {
		if t.Err != nil {
			return nil, a.end(a.news, t.Err)
		}
	}
	a.round = nil
	var few [16]int
	switch parent, children := a.relatives(few[:0]); {
	case a.comm.rank > 0 && !a.heard:
		a.heard = true
		a.add(parent, true)
	case !a.relayed:
		a.relayed = true
		for _, child := range children {
			a.add(child, false)
		}
	}
	if len(a.round) == 0 {
		return nil, a.end(a.news, nil)
	}
	return a.round, nil
}

// relatives returns whom the rank hears from, and appends whom it tells.
func (a *announcement) relatives(children []int) (parent int, _ []int) {
	rank, size := a.comm.rank, a.comm.Size()
	if p := a.comm.placement(); p != nil {
		return p.Relatives(rank)
	}
	for level := min(bits.TrailingZeros(uint(rank)), bits.Len(uint(size))) - 1; level >= 0; level-- {
		if child := rank + 1<<level; child < size {
			children = append(children, child)
		}
	}
	return rank & (rank - 1), children
}

func (a *announcement) add(peer int, receive bool) {
	buf := Slice(a.news[:])
	a.round = append(a.round, engine.Transfer{Envelope: a.comm.envelope(buf, peer, a.tag), Data: buf.data(), Receive: receive})
}
