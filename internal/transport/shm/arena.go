package shm

import (
	"os"
	"slices"
	"sync"
	"sync/atomic"
)

// An Arena hands out memory that the other processes of the job map too, so
// that they reach it without a system call. It is safe for concurrent use.
// A nil Arena has no memory to give.
type Arena struct {
	open   func() []byte                // maps the memory, on first use
	punch  func(offset, size int) error // zeroes pages by freeing them
	memory atomic.Pointer[[]byte]

	mu    sync.Mutex
	gaps  []span      // in order, and never adjacent
	sizes map[int]int // of allocations, by offset
}

type span struct{ start, end int }

// Alloc returns n zeroed bytes on a page boundary, or nil.
func (a *Arena) Alloc(n int) []byte {
	if a == nil {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.memory.Load() == nil {
		memory := a.open()
		a.gaps, a.sizes = []span{{0, len(memory)}}, make(map[int]int)
		a.memory.Store(&memory)
	}
	i := slices.IndexFunc(a.gaps, func(gap span) bool { return gap.end-gap.start >= n })
	if i < 0 || n <= 0 {
		return nil
	}
	start, size := a.gaps[i].start, roundUp(n, os.Getpagesize())
	a.sizes[start] = size
	if a.gaps[i].start += size; a.gaps[i].start == a.gaps[i].end {
		a.gaps = slices.Delete(a.gaps, i, i+1)
	}
	return (*a.memory.Load())[start : start+n : start+n]
}

// Holds reports whether buf starts in the arena.
func (a *Arena) Holds(buf []byte) bool {
	_, ok := a.offset(buf)
	return ok
}

func (a *Arena) offset(buf []byte) (int, bool) {
	if a == nil || a.memory.Load() == nil {
		return 0, false
	}
	memory := *a.memory.Load()
	offset := addressOf(buf) - addressOf(memory)
	return int(offset), uint64(offset) < uint64(len(memory))
}

// Free gives back the allocation that starts where buf does, and reports
// whether there was one.
func (a *Arena) Free(buf []byte) bool {
	start, ok := a.offset(buf)
	if !ok {
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	size, ok := a.sizes[start]
	if !ok {
		return false
	}
	delete(a.sizes, start)
	if a.punch(start, size) != nil {
		clear((*a.memory.Load())[start:][:size])
	}

	gap := span{start, start + size}
	i, _ := slices.BinarySearchFunc(a.gaps, start, func(g span, start int) int { return g.start - start })
	j := i
	if j < len(a.gaps) && a.gaps[j].start == gap.end {
		gap.end = a.gaps[j].end
		j++
	}
	if i > 0 && a.gaps[i-1].end == gap.start {
		i--
		gap.start = a.gaps[i].start
	}
	a.gaps = slices.Replace(a.gaps, i, j, gap)
	return true
}
