package mpi

import (
	"cmp"

	"github.com/parley-mpi/parley/internal/coll"
)

// GatherSlices is a [Gather] of slices of any lengths. The root gets each rank's
// in rank order, in new memory, and the other ranks get nil. It costs one more
// exchange than [Gatherv], for the lengths. If they add up to more than the host's
// memory, it fails with [ErrSize].
//
// This and the other collectives that first exchange lengths cannot go on alone
// if their context is cancelled. The ranks that wait for this one then get an
// error too, and the communicator stays usable.
func GatherSlices[T any](c *Comm, send []T, root int) (_ [][]T, err error) {
	if c.observed() {
		defer c.observe("GatherSlices", root, Undefined, Slice(send).data().Len()).end(&err)
	}
	return gatherSlices(&sequel{c: c, as: coll.GatherSlices}, send, root)
}

// AllgatherSlices is a [GatherSlices] to every rank.
func AllgatherSlices[T any](c *Comm, send []T) (_ [][]T, err error) {
	if c.observed() {
		defer c.observe("AllgatherSlices", Undefined, Undefined, Slice(send).data().Len()).end(&err)
	}
	return gatherSlices(&sequel{c: c, as: coll.AllgatherSlices}, send, 0)
}

// A sequel is a call that consists of several collectives. After an error it
// refuses the rest, so that the rank stays in step with the others.
type sequel struct {
	c   *Comm
	as  coll.Kind
	err error
}

func (s *sequel) run(a arguments, d *division) {
	a.as, a.fault = s.as, s.err
	s.err = cmp.Or(s.err, s.c.run(&a, d))
}

func (s *sequel) bcast(buf Buffer, root int) {
	s.run(arguments{kind: coll.Bcast, send: buf, root: root}, nil)
}

// roomIn returns as many elements as peers have announced, or else fails the sequel.
func roomIn[T any](s *sequel, n int) []T {
	if s.err != nil {
		return nil
	}
	room, err := roomFor[T](n)
	s.err = s.c.failed(s.as.String(), err)
	return room
}

// isRoot reports whether this rank is the one that root refers to.
func (c *Comm) isRoot(root int) bool {
	return c != nil && (c.inter && root == Root || !c.inter && root == c.rank)
}

func gatherSlices[T any](s *sequel, send []T, root int) ([][]T, error) {
	lengths, contents := coll.Allgather, coll.Allgatherv
	if s.as.Rooted() {
		lengths, contents = coll.Gather, coll.Gatherv
	}
	var counts []int
	if s.c != nil && (!s.as.Rooted() || s.c.isRoot(root)) {
		counts = make([]int, s.c.peers.Size())
	}
	s.run(arguments{kind: lengths, send: Slice([]int{len(send)}), recv: Slice(counts), root: root}, nil)
	total := 0
	for _, count := range counts {
		if total += count; total|count < 0 {
			total = -1
			break
		}
	}
	all := roomIn[T](s, total)
	s.run(arguments{kind: contents, send: Slice(send), recv: Slice(all), root: root}, &division{recv: parts{counts: counts}})
	if s.err != nil || counts == nil {
		return nil, s.err
	}
	slices := make([][]T, len(counts))
	for i, count := range counts {
		slices[i], all = all[:count:count], all[count:]
	}
	return slices, nil
}
