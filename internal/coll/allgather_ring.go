package coll

// allgatherRing has each rank pass on the block that it has just received, as
// in Thakur, Rabenseifner and Gropp. It costs (P-1)(α + nβ), needs no scratch
// space, and talks only to neighbours.
func allgatherRing(s *Schedule) {
	latest := s.contribution() // the input itself, which peers may still have in cache
	for round := 1; round < s.Size; round++ {
		s.send(s.shift(-1), latest)
		latest = s.outBlock(s.shift(round))
		s.receive(s.shift(1), latest)
		s.wait()
	}
	s.copy(s.outBlock(s.Rank), s.contribution())
}
