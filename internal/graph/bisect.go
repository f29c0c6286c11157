package graph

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
