package coll

// reduceScatterDirect sends each block straight to the rank that reduces it. For n
// bytes in all it costs (P-1)α + nβ, and unlike halving it copies nothing first.
func reduceScatterDirect(s *Schedule) {
	operands := make([]Span, s.Size)
	s.slicesOfBlocks(s.Size, func(slice func(rank int) Span, out Span) Span {
		end := 0
		operand := func(rank int) Span {
			if !s.staged() {
				return slice(rank)
			}
			staged := s.load(end, slice(rank))
			end += staged.Len
			return staged
		}
		mine := operand(s.Rank)
		operands[s.Rank] = mine
		if s.staged() {
			out = mine
		}
		for distance := range s.others {
			to, from := s.shift(distance), s.shift(-distance)
			if distance == 1 && out != mine { // the first can arrive where the result goes
				operands[from] = out
			} else {
				operands[from] = s.scratch((distance-1)*mine.Len, mine.Len)
			}
			s.send(to, operand(to))
			s.receive(from, operands[from])
		}
		s.combineAll(out, operands)
		return out
	})
}
