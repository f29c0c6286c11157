package transport

import "sync/atomic"

// A Crowd is the ranks that are meant to share one core, when a host has more
// ranks than cores.
type Crowd struct {
	Ranks, Cores int // of the host
	Core         int

	// Idle has a flag for each rank of the crowd. A rank sets its own before it
	// looks for frames, and whoever then gives it a frame or room clears it. So a
	// rank whose flag is still set has no use for the core. It is only a hint.
	Idle []atomic.Uint32
	Self int // index in Idle
}

// CoreOf returns the core of a rank. Neighbours share one, since they talk most.
func (c *Crowd) CoreOf(rank int) int { return rank * c.Cores / c.Ranks }

// First returns the lowest rank of a core.
func (c *Crowd) First(core int) int { return (core*c.Ranks + c.Cores - 1) / c.Cores }
