// Package graph cuts the graphs of sparse matrices: into parts for ranks, and
// into an order of elimination that keeps the fill low.
//
// Both rest on level structures. A breadth-first search from a vertex at the rim
// of a region lists it so that any level separates what precedes from what follows.
package graph

import "slices"

// A Graph is undirected, and has no loops.
type Graph struct {
	starts    []int
	neighbors []int32
}

// New returns the graph of n vertices with the edges that edges joins, in either
// direction or both. It calls edges twice.
func New(n int, edges func(join func(i, j int32))) *Graph {
	next := make([]int, n+1)
	edges(func(i, j int32) {
		if i != j {
			next[i+1]++
			next[j+1]++
		}
	})
	for i := range n {
		next[i+1] += next[i]
	}
	all := make([]int32, next[n])
	edges(func(i, j int32) {
		if i != j {
			all[next[i]], all[next[j]] = j, i
			next[i]++
			next[j]++
		}
	})
	g := &Graph{starts: make([]int, n+1), neighbors: all[:0]}
	lastOf := make([]int32, n) // the last vertex, from 1, of which each was a neighbour
	start := 0
	for i := range int32(n) {
		for _, j := range all[start:next[i]] {
			if lastOf[j] != i+1 {
				lastOf[j], g.neighbors = i+1, append(g.neighbors, j)
			}
		}
		start, g.starts[i+1] = next[i], len(g.neighbors)
	}
	return g
}

func (g *Graph) size() int { return len(g.starts) - 1 }

func (g *Graph) around(v int32) []int32 { return g.neighbors[g.starts[v]:g.starts[v+1]] }

// A searcher makes level structures of regions of a graph.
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
// by levels from its rim. So a component starts wherever the level is 0.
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
