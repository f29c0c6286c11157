package coll

// alltoall sends each block straight to its rank. Every rank starts with its
// neighbour, so that no rank is everyone's first. It costs (P-1)(α + nβ).
func alltoall(s *Schedule) {
	for distance := range s.others {
		to, from := s.shift(distance), s.shift(-distance)
		s.send(to, s.blocks(In, to, 1))
		s.receive(from, s.blocks(Out, from, 1))
	}
	s.copy(s.blocks(Out, s.Rank, 1), s.blocks(In, s.Rank, 1))
}
