package shm

import (
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/transport"
)

// Crowd divides the host's ranks among fewer cores. All ranks must call it alike,
// before they send.
func (e *Endpoint) Crowd(cores int) *transport.Crowd {
	c := &transport.Crowd{Ranks: e.segment.ranks, Cores: cores}
	e.crowd, c.Core = c, c.CoreOf(e.rank)
	first, end := c.First(c.Core), c.First(c.Core+1)
	c.Idle, c.Self = e.idle(first)[:end-first], e.rank-first
	return c
}

// idle returns the flags from that of rank on. Each core's have lines of their own.
func (e *Endpoint) idle(rank int) []atomic.Uint32 {
	return e.segment.idle[rank+e.crowd.CoreOf(rank)*apart/4:]
}
