package coll

// allgatherDirect sends each block straight to every rank. It costs
// (P-1)(α + nβ) like the ring, but no rank waits for another to pass a block on.
func allgatherDirect(s *Schedule) {
	for distance := range s.others {
		s.send(s.shift(distance), s.contribution())
		s.receive(s.shift(-distance), s.outBlock(s.shift(-distance)))
	}
	s.copy(s.outBlock(s.Rank), s.contribution())
}
