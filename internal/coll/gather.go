package coll

// gather and scatter send each block straight to where it belongs. The root
// must move (P-1)n bytes in any case; this costs it (P-1)(α + nβ).

func gather(s *Schedule) { s.gatherAt(s.Root) }

func (s *Schedule) gatherAt(root int) {
	mine := s.blocks(In, 0, 1)
	s.fanIn(root, mine, func(rank int) Span { return s.blocks(Out, rank, 1) })
	if s.Rank == root {
		s.copy(s.blocks(Out, root, 1), mine)
	}
}

func scatter(s *Schedule) {
	mine := s.blocks(Out, 0, 1)
	s.fanOut(s.Root, mine, func(rank int) Span { return s.blocks(In, rank, 1) })
	if s.Rank == s.Root {
		s.copy(mine, s.blocks(In, s.Root, 1))
	}
}
