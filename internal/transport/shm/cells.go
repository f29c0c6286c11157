package shm

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/kernel"
)

const cellSize = 32 << 10

// A cell is the number, from 1, of a buffer in the host's pool.
type cell uint16

// A stash holds the cells that one rank owns. A cell belongs to whoever
// received it last, and the last one in is the first one out. So a reply is
// written to lines that the processor has just read and still holds, which
// between two dies is several times faster than reclaiming lines of a ring.
type stash struct {
	memory []byte
	taken  []atomic.Uint64
	cells  []cell
	limit  int
}

func newStash(s *segment) stash {
	// However they are spread, stashes leave half of the pool in circulation.
	return stash{memory: s.cells, taken: s.taken, cells: kernel.MakeApart[cell](), limit: s.cellCount / (2 * s.ranks)}
}

func (s *stash) bytes(c cell) []byte { return s.memory[(int(c)-1)*cellSize:][:cellSize] }

// get returns a cell, or 0 if the pool is empty.
func (s *stash) get() cell {
	if len(s.cells) == 0 && !s.refill() {
		return 0
	}
	c := s.cells[len(s.cells)-1]
	s.cells = s.cells[:len(s.cells)-1]
	return c
}

// refill takes several cells at once, since the pool's words are contended.
// It takes the lowest, so that no more memory is touched than is needed.
func (s *stash) refill() bool {
	for i := range s.taken {
		for free := ^s.taken[i].Load(); free != 0; free = ^s.taken[i].Load() {
			rest := free
			for range s.limit/4 + 1 {
				rest &= rest - 1
			}
			wanted := free &^ rest
			for won := wanted &^ s.taken[i].Or(wanted); won != 0; won &= won - 1 {
				s.cells = append(s.cells, cell(i*64+bits.TrailingZeros64(won)+1))
			}
			if len(s.cells) > 0 {
				return true
			}
		}
	}
	return false
}

func (s *stash) put(c cell) {
	if s.cells = append(s.cells, c); len(s.cells) > s.limit {
		s.spill()
	}
}

// spill returns the colder half of the stash to the pool.
func (s *stash) spill() {
	cold := s.cells[:(len(s.cells)+1)/2]
	var mask uint64
	for i, c := range cold {
		mask |= 1 << ((c - 1) % 64)
		if word := (c - 1) / 64; i+1 == len(cold) || (cold[i+1]-1)/64 != word {
			s.taken[word].And(^mask)
			mask = 0
		}
	}
	s.cells = slices.Delete(s.cells, 0, len(cold))
}
