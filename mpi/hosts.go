package mpi

import (
	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
)

// hostOf returns the number of a job rank's host.
func (m *member) hostOf(jobRank int32) int {
	if m.hosts == nil {
		return 0
	}
	return int(m.hosts[jobRank])
}

// apart reports whether two ranks of c are on different hosts.
func (c *Comm) apart(a, b int) bool {
	return c.member.hostOf(c.group.JobRank(a)) != c.member.hostOf(c.group.JobRank(b))
}

// placement returns nil if c's group is on one host.
func (c *Comm) placement() *coll.Placement { return c.member.atlas.Place(&c.group, c.member.hosts) }

// elsewhere returns the first rank of c that is not on the host of rank 0, if any.
func (c *Comm) elsewhere() (rank int, found bool) {
	for rank = 1; rank < c.Size() && c.member.hosts != nil; rank++ {
		if c.apart(0, rank) {
			return rank, true
		}
	}
	return 0, false
}

// isExact reports whether a reduction of elem, which may be nil, gives the same
// bits however its operands are grouped and ordered.
func isExact(op kernel.Op, elem *layout.Type) bool {
	if op == kernel.Sum || op == kernel.Prod {
		return elem == nil || exactFormat(elem) == nil
	}
	return op < kernel.MinLoc || op == kernel.ExactSum
}
