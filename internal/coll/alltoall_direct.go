package coll

// alltoallDirect sends each block straight to its rank. Every rank starts with
// its neighbour, so that no rank is everyone's first. It costs (P-1)(α + nβ).
func alltoallDirect(s *Schedule) {
	outgoing := s.inBlock
	if s.InPlace { // what arrives would overwrite what has yet to leave
		outgoing = func(to int) Span { return s.scratch((to-s.Rank-1+s.Size)%s.Size*s.Bytes, s.Bytes) }
		for distance := 1; distance < s.Size; distance++ {
			s.copy(outgoing(s.shift(distance)), s.inBlock(s.shift(distance)))
		}
	}
	for distance := range s.others {
		to, from := s.shift(distance), s.shift(-distance)
		s.send(to, outgoing(to))
		s.receive(from, s.outBlock(from))
	}
	if !s.InPlace {
		s.copy(s.outBlock(s.Rank), s.inBlock(s.Rank))
	}
}
