package engine

import (
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// A stage is memory that peers map, where a crowded rank puts copies of long
// messages. Two plain copies cost less than the kernel's one from small pages, and
// unlike frames they need no turns of the scheduler in between. A message for
// several peers is copied there once.
type stage struct {
	memory []byte
	used   int // bytes, all of which are free again when no send is left
	sends  int

	// While the latest send is pending its buffer cannot change, so its copy can be shared.
	latest         Handle
	original, copy layout.Data
}

// restage gives the send r a copy of its data on the stage, if that is worth it.
func (e *Engine) restage(r *request, cost transport.Cost) bool {
	s, n := &e.stage, r.data.Len()
	if !e.crowded || e.Reachable == nil || cost == transport.Free || n > e.Cache {
		return false
	}
	if !s.latest.pending() || !r.data.Same(s.original) {
		if s.memory == nil {
			s.memory = e.Reachable(e.Cache)
		}
		// Against huge pages it pays only while the stage stays in the cache.
		if n > len(s.memory)-s.used || cost == transport.PerCall && s.used > 0 {
			return false
		}
		s.original, s.copy = r.data, layout.Of(s.memory[s.used:][:n])
		s.used += n
		layout.Copy(s.copy, r.data)
	}
	s.latest = r.handle()
	r.data, r.staged = s.copy, true
	s.sends++
	return true
}

// release notes that the send r, which was staged, has ended.
func (s *stage) release(r *request) {
	if r.staged = false; s.latest.request == r {
		s.latest, s.original = Handle{}, layout.Data{}
	}
	if s.sends--; s.sends == 0 {
		s.used = 0
	}
}
