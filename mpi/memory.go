package mpi

import (
	"fmt"
	"math"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/layout"
)

// Make returns n zeroed elements in memory that the other ranks of this host
// reach directly, which makes long messages faster. It is local, and falls back
// to the heap, as it does for short slices and for goroutine ranks. The memory
// is valid until [Free] or the end of the process.
func Make[T any](c *Comm, n int) []T {
	if t := layout.TypeFor[T](); c != nil && t.Err == nil && t.Size > 0 &&
		n > (engine.PromptLimit-1)/t.Size && n <= math.MaxInt/t.Size {
		if memory := c.member.arena.Alloc(n * t.Size); memory != nil {
			return layout.As[T](memory)
		}
	}
	return make([]T, n)
}

// Free gives back a slice that [Make] returned, which must not be used again.
func Free[T any](c *Comm, x []T) error {
	if c == nil {
		return c.failed("Free", c.check())
	}
	memory := layout.Of(x).Bytes()
	if arena := c.member.arena; arena.Holds(memory) && !arena.Free(memory) {
		return c.failed("Free", fmt.Errorf("%w: the slice has been freed, or does not start where Make's did", ErrBuffer))
	}
	return nil
}

// reachable returns zeroed bytes, however few, that the ranks of this host reach
// directly if they can reach any.
func (m *member) reachable(bytes int) []byte {
	if memory := m.arena.Alloc(bytes); memory != nil {
		return memory
	}
	return contiguous(bytes).Bytes()
}
