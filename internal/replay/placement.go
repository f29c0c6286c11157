package replay

import (
	"slices"

	"github.com/parley-mpi/parley/internal/trace"
)

// A Placement is what the choice of a collective algorithm knows of a machine.
type Placement struct {
	Hosts   []int32 // of each rank, counting from 0
	Crowded bool    // some host has more ranks than cores
	Cores   int     // of the only host, if that is crowded
}

// Recorded returns the placement that a trace was taken with.
func Recorded(t *trace.Trace) Placement {
	p := Placement{Hosts: make([]int32, len(t.Ranks)), Crowded: t.Crowds() != nil}
	for i := range t.Ranks {
		p.Hosts[i] = int32(t.Ranks[i].Host)
	}
	if p.Crowded && !p.Spread() {
		p.Cores = t.Hosts[p.Hosts[0]].Cores
	}
	return p
}

// Spread reports whether the ranks are on several hosts.
func (p Placement) Spread() bool {
	return slices.ContainsFunc(p.Hosts, func(host int32) bool { return host != p.Hosts[0] })
}

// Shared reports whether some host has several ranks.
func (p Placement) Shared() bool { return p.count() < len(p.Hosts) }

// count returns the number of hosts that have ranks.
func (p Placement) count() int { return len(slices.Compact(slices.Sorted(slices.Values(p.Hosts)))) }
