// Package graph works on the graphs of sparse matrices: it cuts them into parts
// for ranks, and finds an order of elimination that keeps the fill low.
package graph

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
