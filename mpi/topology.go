package mpi

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/parley-mpi/parley/internal/coll"
)

// ErrTopology means that a communicator lacks the topology that a call needs.
var ErrTopology = errors.New("wrong topology")

// A Topology is a way in which the ranks of a communicator can be arranged.
type Topology int

// The topologies.
const (
	NoTopology Topology = iota
	Cart                // from [Comm.CartCreate] or [Comm.CartSub]
	Graph               // from [Comm.GraphCreate]
	DistGraph           // from [Comm.DistGraphCreate] or [Comm.DistGraphCreateAdjacent]
)

// String returns the constant's name.
func (t Topology) String() string { return nameOf(t, "NoTopology", "Cart", "Graph", "DistGraph") }

// A topology is an immutable arrangement of ranks.
type topology interface {
	kind() Topology
	neighboursOf(rank int) *neighbours
}

// TopoTest returns the topology of c.
func (c *Comm) TopoTest() Topology {
	if c == nil || c.topology == nil {
		return NoTopology
	}
	return c.topology.kind()
}

// topologyOf returns the topology of c, which call needs to be a T.
func topologyOf[T topology](c *Comm, call string) (T, error) {
	var t T
	err := c.check()
	if err == nil && c.TopoTest() != t.kind() {
		err = fmt.Errorf("%w: the communicator has %v, not %v", ErrTopology, c.TopoTest(), t.kind())
	}
	if err != nil {
		return t, c.failed(call, err)
	}
	return c.topology.(T), nil
}

// arrange gives a topology to a new communicator, unless that is nil.
func (c *Comm) arrange(t topology) *Comm {
	if c != nil {
		c.topology, c.neighbours = t, t.neighboursOf(c.rank)
	}
	return c
}

// mapOnto returns the caller's rank in a topology of this many nodes. Ranks
// keep their own, and so the hosts that the launcher gave them.
func (c *Comm) mapOnto(nodes int) int {
	if c.Rank() >= nodes {
		return Undefined
	}
	return c.Rank()
}

// firstRanks returns a new communicator of the ranks that mapOnto places, or
// nil on the others. It is collective, and fails everywhere if any rank has a
// fault in its arguments, or if their digests differ.
func (c *Comm) firstRanks(kind coll.Kind, nodes int, digest uint64, fault error) (*Comm, error) {
	// Each word becomes the greatest of all the ranks'.
	const context, faultyRank, greatestDigest, leastDigest = 0, 1, 2, 3
	words := []uint64{context: c.member.newContext(), greatestDigest: digest, leastDigest: ^digest}
	if fault != nil {
		words[faultyRank] = uint64(c.Size() - c.rank)
	}
	switch err := cmp.Or(fault, c.allreduce(kind, Slice(words), Max)); {
	case err != nil:
		return nil, err
	case words[faultyRank] != 0:
		return nil, errFaultOf(fmt.Sprint("rank ", c.Size()-int(words[faultyRank])))
	case words[greatestDigest] != ^words[leastDigest]:
		return nil, fmt.Errorf("%w: they describe different topologies", ErrMismatch)
	case c.mapOnto(nodes) == Undefined:
		return nil, nil
	}
	return c.member.newComm(c.group.Every(0, nodes, 1), c.rank, words[context]), nil
}
