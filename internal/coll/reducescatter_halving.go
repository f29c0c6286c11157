package coll

import "math/bits"

// reduceScatterHalving is the recursive halving of Thakur, Rabenseifner and
// Gropp, at a cost of lg P α + nβ for n bytes in all. To keep the operands in
// rank order it starts with the nearest rank, so the blocks are first staged in
// the order of their corners' bits reversed, which makes every half one run
// (Träff). A segment takes a slice of each block.
func reduceScatterHalving(s *Schedule) {
	c := s.cube(0)
	starts := make([]int, c.corners+1) // on the stage, of the corners in their new order
	s.slicesOfBlocks(s.Size, func(slice func(rank int) Span, _ Span) Span {
		var mine, partner Span
		end := 0
		for i := range c.corners {
			corner := int(bits.Reverse(uint(i)) >> (bits.UintSize - bits.Len(uint(c.corners-1))))
			for rank := c.first(corner); rank < c.first(corner+1); rank++ {
				staged := s.load(end, slice(rank))
				switch end += staged.Len; rank {
				case s.Rank:
					mine = staged
				case s.Rank ^ 1:
					partner = staged
				}
			}
			starts[i+1] = end
		}
		if left, stands := s.fold(c, s.stage(0, end), s.stage(0, end)); stands {
			first, count := 0, c.corners
			for dimension := 1; dimension < c.corners; dimension *= 2 {
				count /= 2
				peer := c.across(s.Rank, dimension)
				if left, _ = s.halve(peer, starts[first+count]-starts[first], left, left); peer < s.Rank {
					first += count
				}
			}
			s.unfold(c, partner)
		} else {
			s.unfold(c, mine)
		}
		return mine
	})
}
