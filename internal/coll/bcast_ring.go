package coll

// bcastRing is the algorithm of Barnett, van de Geijn and others: the root
// scatters the message down the tree, and the parts then go round the ring. It
// costs (⌈lg P⌉ + P-1)α + 2nβ.
func bcastRing(s *Schedule) {
	data, share := s.message(s.Rank == s.Root), (s.Bytes+s.Size-1)/s.Size
	parts := func(first, count int) Span {
		start := min(first*share, s.Bytes)
		return data.part(start, min(count*share, s.Bytes-start))
	}
	s.descend(s.Root, func(l link) Span { return parts(l.first, l.count) })
	for round := range s.Size - 1 {
		if s.shift(1) != s.Root {
			s.send(s.shift(1), parts(s.shift(-round), 1))
		}
		if s.Rank != s.Root {
			s.receive(s.shift(-1), parts(s.shift(-round-1), 1))
		}
		s.wait()
	}
}
