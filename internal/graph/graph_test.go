package graph

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func grid(side int32) *Graph {
	return New(int(side*side), func(join func(i, j int32)) {
		for v := range side * side {
			join(v, v-min(1, v%side))
			join(v, v-side*min(1, v/side))
		}
	})
}

// factorEntries counts the entries of the factors by eliminating.
func factorEntries(g *Graph, order []int32) (entries float64) {
	place := make([]int32, len(order))
	for k, v := range order {
		place[v] = int32(k)
	}
	later := make([][]int32, len(order))
	for k, v := range order {
		for _, u := range g.around(v) {
			if place[u] > int32(k) {
				later[k] = append(later[k], place[u])
			}
		}
		slices.Sort(later[k])
		column := slices.Compact(later[k])
		if entries += float64(2*len(column) + 1); len(column) > 0 {
			later[column[0]] = append(later[column[0]], column[1:]...)
		}
	}
	return entries
}

func TestMinimumDegreeCountsItsFill(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		n := 1 + r.Int32N(200)
		edges := make([][2]int32, r.Int32N(4*n))
		for k := range edges {
			edges[k] = [2]int32{r.Int32N(n), r.Int32N(n)}
		}
		g := New(int(n), func(join func(i, j int32)) {
			for _, e := range edges {
				join(e[0], e[1])
			}
		})
		e, _ := g.MinimumDegree(math.Inf(1))
		if sorted := slices.Compact(slices.Sorted(slices.Values(e.Order))); len(sorted) != int(n) || len(e.Order) != int(n) {
			t.Fatalf("%v is no order of %d vertices", e.Order, n)
		}
		if want := factorEntries(g, e.Order); e.Entries != want {
			t.Fatalf("it counts %v entries, and there are %v", e.Entries, want)
		}
	}
}

func TestMinimumDegreeKeepsFillLow(t *testing.T) {
	const side = 100
	if e, _ := grid(side).MinimumDegree(math.Inf(1)); e.Entries > 50*side*side { // row by row it is 200
		t.Errorf("a grid's factors have %v entries", e.Entries)
	}
	if _, ok := grid(side).MinimumDegree(1e6); ok {
		t.Error("it does not give up")
	}
	const n = 10_000
	star := New(n, func(join func(i, j int32)) {
		for v := range int32(n) {
			join(0, v)
		}
	})
	if e, _ := star.MinimumDegree(math.Inf(1)); e.Entries != 3*n-2 {
		t.Errorf("a star's factors have %v entries", e.Entries)
	}
}
