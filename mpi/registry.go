package mpi

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/parley-mpi/parley/internal/deadlock"
)

// A registry knows the communicators that a rank's program has made and not
// freed. Outside strict mode it lets the collector have those that the program
// drops. A weak pointer costs half as much as a Split, so the newest few, which
// are often freed at once, are held without one.
type registry struct {
	mu      sync.Mutex
	entries []registered // oldest first
	sweepAt int          // the length at which to look for entries that are gone
}

type registered struct {
	strong *communicator
	weak   weak.Pointer[communicator]
	origin string
}

// heldStrongly is the most communicators that a registry keeps from the
// collector outside strict mode.
const heldStrongly = 8

// live returns nil if the communicator is freed or collected.
func (e registered) live() *communicator {
	c := e.strong
	if c == nil {
		c = e.weak.Value()
	}
	if c == nil || c.reach.Load() == 0 {
		return nil
	}
	return c
}

func (e registered) gone() bool { return e.live() == nil }

func (r *registry) add(c *communicator, origin string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.entries) >= r.sweepAt {
		r.entries = slices.DeleteFunc(r.entries, registered.gone)
		r.sweepAt = 2*len(r.entries) + heldStrongly
	}
	r.entries = append(r.entries, registered{strong: c, origin: origin})
	if old := len(r.entries) - 1 - heldStrongly; old >= 0 && !c.member.strict {
		if e := &r.entries[old]; e.strong != nil {
			if !e.gone() {
				e.weak = weak.Make(e.strong)
			}
			e.strong = nil
		}
	}
}

// all yields the live communicators, oldest first, each with its origin.
func (r *registry) all(yield func(c *Comm, origin string) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.entries {
		if c := e.live(); c != nil && !yield(&Comm{communicator: c}, e.origin) {
			return
		}
	}
}

// origin describes the present call, in strict mode with the program's line.
func (m *member) origin(call string) string {
	if !m.strict {
		return call
	}
	var stack [16]uintptr
	_, line := m.site(deadlock.Frames(stack[:runtime.Callers(2, stack[:])]))
	return call + " at " + line
}

// leakedComms describes the communicators that the program has not freed.
func (m *member) leakedComms() (leaks []string) {
	for c, origin := range m.comms.all {
		what := "a communicator"
		if name := c.Name(); name != "" {
			what = fmt.Sprintf("communicator %q", name)
		}
		leaks = append(leaks, fmt.Sprintf("%s of size %d, made by %s", what, c.Size(), origin))
	}
	return leaks
}

// commByContext returns the communicator whose messages, collectives or
// channels use a context, or nil if it is private, freed or collected.
func (m *member) commByContext(context uint64) *Comm {
	switch context &^= channels; context {
	case worldContext:
		return m.world
	case selfContext:
		return m.self
	}
	for c := range m.comms.all {
		if c.context == context {
			return c
		}
	}
	return nil
}
