package engine

import (
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// A stage is memory that peers map, where a crowded rank puts a copy of one long
// message at a time. While that stays in the cache, two plain copies cost less than
// the kernel's one, and unlike frames they need no turns of the scheduler in
// between. A message for several peers is copied there once.
type stage struct {
	memory []byte
	sends  int // that use the copy

	// While the latest of them is pending its buffer cannot change, so the copy is good for more.
	latest   Handle
	original layout.Data
}

// restage gives the send r a copy of its data on the stage, if that is worth it.
func (e *Engine) restage(r *request, cost transport.Cost) bool {
	s, n := &e.stage, r.data.Len()
	if !e.crowded || e.Reachable == nil || cost == transport.Free || n > e.Cache {
		return false
	}
	if s.sends == 0 {
		if s.memory == nil {
			s.memory = e.Reachable(e.Cache)
		}
		if s.memory == nil {
			return false
		}
		s.original = r.data
		r.data.Pack(s.memory[:n])
	} else if !s.latest.pending() || n != s.original.Len() || !r.data.Same(s.original) {
		return false
	}
	r.data, r.staged, s.latest = layout.Of(s.memory[:n]), true, r.handle()
	s.sends++
	return true
}

// release notes that the send r, which was staged, has ended.
func (s *stage) release(r *request) {
	r.staged = false
	if s.sends--; s.latest.request == r {
		s.latest, s.original = Handle{}, layout.Data{}
	}
}
