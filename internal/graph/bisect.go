package graph

import "slices"

// Bisect returns for each vertex one of so many parts, which have nearly equal
// weights. A vertex weighs one more than its number of neighbours.
func (g *Graph) Bisect(parts int) []int32 {
	s, all := newSearcher(g)
	owners := make([]int32, len(all))
	weight := func(v int32) int { return 1 + len(g.around(v)) }
	var divide func(region []int32, first, parts int)
	divide = func(region []int32, first, parts int) {
		if parts == 1 {
			for _, v := range region {
				owners[v] = int32(first)
			}
			return
		}
		s.sortByLevels(region)
		total := 0
		for _, v := range region {
			total += weight(v)
		}
		half, cut := parts/2, 0
		for share := total * half / parts; cut < len(region) && 2*share > weight(region[cut]); cut++ {
			share -= weight(region[cut])
		}
		divide(region[:cut], first, half)
		divide(region[cut:], first+half, parts-half)
	}
	divide(all, 0, parts)
	return owners
}

// A searcher makes level structures of regions of a graph. A breadth-first search
// from the rim lists a region so that any level separates those before and after.
type searcher struct {
	*Graph
	level   []int32 // of each vertex in its last search, or unseen
	scratch []int32
}

// Only vertices of the region that is being searched are ever unseen.
const unseen = -1

// newSearcher also returns the region of all vertices.
func newSearcher(g *Graph) (*searcher, []int32) {
	all := make([]int32, g.size())
	for v := range all {
		all[v] = int32(v)
	}
	return &searcher{g, make([]int32, len(all)), make([]int32, 0, len(all))}, all
}

// sortByLevels reorders a region so that its components follow each other, each
// by levels from its rim.
func (s *searcher) sortByLevels(region []int32) {
	s.forget(region)
	sorted := s.scratch[:0]
	for _, root := range region {
		if s.level[root] != unseen {
			continue
		}
		// The farthest vertex from any other is near the rim, and the farthest from that is nearer.
		component := s.search(root, sorted[len(sorted):])
		for range 2 {
			root = s.thinnestOfLast(component)
			s.forget(component)
			component = s.search(root, component[:0])
		}
		sorted = sorted[:len(sorted)+len(component)]
	}
	copy(region, sorted)
}

func (s *searcher) forget(region []int32) {
	for _, v := range region {
		s.level[v] = unseen
	}
}

// search appends to an empty queue the unseen vertices that root reaches.
func (s *searcher) search(root int32, queue []int32) []int32 {
	s.level[root], queue = 0, append(queue, root)
	for i := 0; i < len(queue); i++ {
		for _, v := range s.around(queue[i]) {
			if s.level[v] == unseen {
				s.level[v], queue = s.level[queue[i]]+1, append(queue, v)
			}
		}
	}
	return queue
}

// thinnestOfLast returns a vertex of the last level with the fewest neighbours.
func (s *searcher) thinnestOfLast(component []int32) int32 {
	last := component[s.startOf(component, s.level[component[len(component)-1]]):]
	return slices.MinFunc(last, func(u, v int32) int { return len(s.around(u)) - len(s.around(v)) })
}

// startOf returns where a level starts in a component that is sorted by levels.
func (s *searcher) startOf(component []int32, level int32) int {
	i, _ := slices.BinarySearchFunc(component, level, func(v, level int32) int { return int(s.level[v] - level) })
	return i
}
