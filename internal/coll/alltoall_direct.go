package coll

// alltoallDirect sends each block straight to its rank. Every rank starts with
// its neighbour, so that no rank is everyone's first. It costs (P-1)(α + nβ).
func alltoallDirect(s *Schedule) {
	for distance := range s.others {
		to, from := s.shift(distance), s.shift(-distance)
		s.send(to, s.inBlock(to))
		s.receive(from, s.outBlock(from))
	}
	s.copy(s.outBlock(s.Rank), s.inBlock(s.Rank))
}
