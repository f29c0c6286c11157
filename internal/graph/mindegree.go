package graph

import (
	"cmp"
	"math"
	"slices"
)

// An Elimination is an order for the pivots of an LU factorization, and what that
// costs if it keeps to them.
type Elimination struct {
	Order   []int32
	Entries float64 // in both factors
	Flops   float64
}

// MinimumDegree returns an order by the approximate minimum degree method of
// Amestoy, Davis and Duff. It gives up, and returns false, once the factorization
// is known to need more than maxFlops.
func (g *Graph) MinimumDegree(maxFlops float64) (Elimination, bool) {
	q, hubs := newQuotient(g)
	var e Elimination
	place := func(v int32, neighbors int) {
		e.Order = append(e.Order, v)
		e.Entries += float64(2*neighbors + 1)
		e.Flops += 2 * float64(neighbors) * float64(neighbors)
	}
	for q.left > 0 {
		p := q.takeLeast()
		twins := int(q.vertices[p].weight)
		reach := int(q.eliminate(p))
		// What p reaches is now a clique, which must still be factored.
		if e.Flops+2*math.Pow(float64(reach), 3)/3 > maxFlops {
			return Elimination{}, false
		}
		for v := p; v != none; v = q.vertices[v].nextTwin {
			twins--
			place(v, reach+twins+len(hubs))
		}
	}
	for i, v := range hubs {
		place(v, len(hubs)-1-i)
	}
	return e, e.Flops <= maxFlops
}

// A quotient is a graph in the course of elimination. An eliminated vertex becomes
// a clique, which lists its members in place of the edges among them. Vertices
// with the same neighbours, which are twins, are merged into one.
type quotient struct {
	vertices []vertex
	byDegree []int32 // the first vertex of each degree
	least    int32   // no degree is lower
	left     int32   // the weight that has yet to be eliminated
	clock    int
	scratch  []int32
}

type vertex struct {
	neighbors []int32 // the members, once it is a clique
	cliques   []int32
	weight    int32 // how many it stands for; 0 once merged or eliminated
	degree    int32 // a bound on the weight of all that it reaches
	size      int32 // of a clique: its members' weight, or 0 once another holds it all
	outside   int32 // of a clique: the weight that the newest clique lacks
	seen      int   // by the clock
	hash      int32

	previous, next     int32 // of the same degree
	nextTwin, lastTwin int32
}

const none = -1

// newQuotient leaves out the hubs, which have so many neighbours that they would
// be scanned at every step, and are best eliminated last.
func newQuotient(g *Graph) (q *quotient, hubs []int32) {
	n := g.size()
	q = &quotient{vertices: make([]vertex, n), byDegree: slices.Repeat([]int32{none}, n+1)}
	neighbors := slices.Clone(g.neighbors)
	for i := range int32(n) {
		around := neighbors[g.starts[i]:g.starts[i+1]]
		if len(around) > 16+10*int(math.Sqrt(float64(n))) {
			hubs = append(hubs, i)
			continue
		}
		q.vertices[i] = vertex{neighbors: around, weight: 1, degree: int32(len(around)), nextTwin: none, lastTwin: i}
		q.file(i)
		q.left++
	}
	return q, hubs
}

func (q *quotient) file(i int32) {
	v := &q.vertices[i]
	v.previous, v.next = none, q.byDegree[v.degree]
	if v.next != none {
		q.vertices[v.next].previous = i
	}
	q.byDegree[v.degree], q.least = i, min(q.least, v.degree)
}

func (q *quotient) unfile(i int32) {
	v := &q.vertices[i]
	if v.next != none {
		q.vertices[v.next].previous = v.previous
	}
	if v.previous != none {
		q.vertices[v.previous].next = v.next
	} else {
		q.byDegree[v.degree] = v.next
	}
}

func (q *quotient) takeLeast() int32 {
	for q.byDegree[q.least] == none {
		q.least++
	}
	p := q.byDegree[q.least]
	q.unfile(p)
	return p
}

// eliminate makes p a clique, and returns its size.
func (q *quotient) eliminate(p int32) int32 {
	members := q.formClique(p)
	for _, i := range members {
		for _, c := range q.vertices[i].cliques {
			clique := &q.vertices[c]
			if clique.seen != q.clock {
				clique.seen, clique.outside = q.clock, clique.size
			}
			clique.outside -= q.vertices[i].weight
		}
	}
	for _, i := range members {
		q.prune(&q.vertices[i], p)
	}
	members = q.mergeTwins(members)
	pivot := &q.vertices[p]
	for _, i := range members {
		v := &q.vertices[i]
		v.degree = min(v.degree+pivot.size, q.left) - v.weight
		q.file(i)
	}
	pivot.neighbors = slices.Clone(members)
	return pivot.size
}

// formClique returns all that p reaches, marked as seen. It absorbs p's cliques.
func (q *quotient) formClique(p int32) []int32 {
	pivot := &q.vertices[p]
	q.clock++
	q.left, pivot.weight = q.left-pivot.weight, 0
	members := q.scratch[:0]
	for _, c := range append(pivot.cliques, p) {
		source := &q.vertices[c]
		for _, i := range source.neighbors {
			if v := &q.vertices[i]; v.weight > 0 && v.seen != q.clock {
				v.seen, members = q.clock, append(members, i)
				pivot.size += v.weight
				q.unfile(i)
			}
		}
		if source.neighbors = nil; c != p {
			source.size = 0
		}
	}
	pivot.cliques, q.scratch = nil, members
	return members
}

// prune drops from a member of the new clique p what p covers, and bounds the
// weight that it reaches outside p.
func (q *quotient) prune(v *vertex, p int32) {
	outside := 0
	v.hash = 0
	v.cliques = append(slices.DeleteFunc(v.cliques, func(c int32) bool {
		clique := &q.vertices[c]
		if clique.outside <= 0 {
			clique.size, clique.neighbors = 0, nil
			return true
		}
		outside, v.hash = outside+int(clique.outside), v.hash+c
		return false
	}), p)
	v.neighbors = slices.DeleteFunc(v.neighbors, func(i int32) bool {
		other := &q.vertices[i]
		if other.weight == 0 || other.seen == q.clock {
			return true
		}
		outside, v.hash = outside+int(other.weight), v.hash+i
		return false
	})
	v.degree = int32(min(int(v.degree), outside))
}

// mergeTwins returns the members that remain. Pruning keeps the order of lists,
// so twins nearly always have equal ones; any that it misses only cost time.
func (q *quotient) mergeTwins(members []int32) []int32 {
	slices.SortFunc(members, func(i, j int32) int { return cmp.Compare(q.vertices[i].hash, q.vertices[j].hash) })
	kept := members[:0]
	for _, i := range members {
		if len(kept) > 0 {
			first, v := &q.vertices[kept[len(kept)-1]], &q.vertices[i]
			if first.hash == v.hash && slices.Equal(first.cliques, v.cliques) && slices.Equal(first.neighbors, v.neighbors) {
				first.weight += v.weight
				q.vertices[first.lastTwin].nextTwin, first.lastTwin = i, v.lastTwin
				v.weight, v.neighbors, v.cliques = 0, nil, nil
				continue
			}
		}
		kept = append(kept, i)
	}
	return kept
}
