package graph

import "slices"

// A Front is a run of pivots that are eliminated together, as one dense matrix.
// Its numbers are places in the order of elimination.
type Front struct {
	First, End int32
	Border     []int32 // the later vertices that the pivots reach, in ascending order
}

// Fronts groups an order of elimination. It returns another order, with the same fill, in which
// each front comes straight after all that lead to it.
func (g *Graph) Fronts(order []int32) (reordered []int32, fronts []Front) {
	order = postorder(order, g.parents(order))
	places := Invert(order)
	var (
		open    Front
		members []int32                                    // of the open front, with its pivots
		zeros   int                                        // that it holds for the sake of being larger
		waiting []Front                                    // whose first border vertex has yet to come
		in      = slices.Repeat([]int32{none}, len(order)) // the first pivot of the last front to have each
	)
	finish := func(members []int32) {
		open.Border = slices.DeleteFunc(slices.Clone(members), func(v int32) bool { return v < open.End })
		slices.Sort(open.Border)
		fronts = append(fronts, open)
	}
	for j := range int32(len(order)) {
		if j > 0 && in[j] != open.First { // the open front does not lead here
			if finish(members); len(open.Border) > 0 {
				waiting = append(waiting, open)
			}
			open, members, zeros = Front{First: j}, members[:0], 0
		}
		before := len(members)
		admit := func(v int32) {
			if v >= j && in[v] != open.First {
				in[v], members = open.First, append(members, v)
			}
		}
		admit(j)
		for _, v := range g.around(order[j]) {
			admit(places[v])
		}
		for ; len(waiting) > 0 && waiting[len(waiting)-1].Border[0] == j; waiting = waiting[:len(waiting)-1] {
			for _, v := range waiting[len(waiting)-1].Border {
				admit(v)
			}
		}
		pivots := int(j - open.First)
		if zeros += pivots * (len(members) - before); zeros > 32+pivots*len(members)/8 {
			finish(members[:before])
			open, members, zeros = Front{First: j}, slices.DeleteFunc(members, func(v int32) bool { return v < j }), 0
			for _, v := range members {
				in[v] = j
			}
		}
		open.End = j + 1
	}
	finish(members)
	return order, fronts
}

// parents returns the elimination tree, by Liu's method: for each place in the order, the first later one that it reaches.
func (g *Graph) parents(order []int32) []int32 {
	places, parents := Invert(order), slices.Repeat([]int32{none}, len(order))
	ancestors := slices.Clone(parents)
	for j := range int32(len(order)) {
		for _, v := range g.around(order[j]) {
			for i := places[v]; i < j; {
				next := ancestors[i]
				if ancestors[i] = j; next == none {
					parents[i], next = j, j
				}
				i = next
			}
		}
	}
	return parents
}

// postorder returns the order with each subtree in one run. Children keep their order.
func postorder(order, parents []int32) []int32 {
	sizes := slices.Repeat([]int32{1}, len(order))
	for j, parent := range parents {
		if parent != none {
			sizes[parent] += sizes[j]
		}
	}
	sorted, ends := make([]int32, len(order)), make([]int32, len(order)) // of the room that each has left for its children
	rootsEnd := int32(len(order))
	for j, parent := range slices.Backward(parents) {
		end := &rootsEnd
		if parent != none {
			end = &ends[parent]
		}
		sorted[*end-1], ends[j] = order[j], *end-1
		*end -= sizes[j]
	}
	return sorted
}

// Invert returns the place of each vertex in an order.
func Invert(order []int32) []int32 {
	places := make([]int32, len(order))
	for place, v := range order {
		places[v] = int32(place)
	}
	return places
}
