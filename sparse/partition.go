package sparse

import (
	"sort"

	"github.com/parley-mpi/parley/internal/kernel/huge"
)

// A partition deals out the indices of rows or of columns. It gives each index a
// position, and each rank a range of positions, in which the indices ascend.
type partition struct {
	starts     []int // rank r has the positions from starts[r] to starts[r+1]
	first, end int   // this rank's range

	// Each is the other's inverse. If they are nil, an index is its own position.
	indices, positions []int32
}

// bySlices gives the ranks ranges of nearly equal length.
func bySlices(n, rank, ranks int) *partition {
	starts := make([]int, ranks+1)
	for r := range starts {
		starts[r] = n/ranks*r + min(r, n%ranks)
	}
	return &partition{starts: starts, first: starts[rank], end: starts[rank+1]}
}

func byOwners(owners []int32, rank, ranks int) *partition {
	p := &partition{indices: make([]int32, len(owners)), positions: make([]int32, len(owners))}
	counts := make([]int, ranks)
	for _, owner := range owners {
		counts[owner]++
	}
	p.starts = offsets(counts)
	p.first, p.end = p.starts[rank], p.starts[rank+1]
	next := offsets(counts)
	for i, owner := range owners {
		p.indices[next[owner]], p.positions[i] = int32(i), int32(next[owner])
		next[owner]++
	}
	return p
}

func (p *partition) total() int { return p.starts[len(p.starts)-1] }
func (p *partition) held() int  { return p.end - p.first }

func (p *partition) holds(position int) bool { return p.first <= position && position < p.end }

func (p *partition) position(index int) int {
	if p.positions == nil {
		return index
	}
	return int(p.positions[index])
}

func (p *partition) index(position int) int {
	if p.indices == nil {
		return position
	}
	return int(p.indices[position])
}

func (p *partition) owner(position int) int { return sort.SearchInts(p.starts, position+1) - 1 }

func (p *partition) heldIndices() []int {
	indices := make([]int, p.held())
	for i := range indices {
		indices[i] = p.index(p.first + i)
	}
	return indices
}

func (p *partition) counts() []int {
	counts := make([]int, len(p.starts)-1)
	for r := range counts {
		counts[r] = p.starts[r+1] - p.starts[r]
	}
	return counts
}

// offsets returns where parts of these lengths start, and where the last ends.
func offsets(counts []int) []int {
	starts := huge.List[int](len(counts) + 1)
	for i, n := range counts {
		starts[i+1] = starts[i] + n
	}
	return starts
}
