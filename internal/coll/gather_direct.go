package coll

// gatherDirect and scatterDirect send each block straight to where it belongs.
// The root must move (P-1)n bytes in any case; this costs it (P-1)(α + nβ).

func gatherDirect(s *Schedule) {
	s.fanIn(s.Root, s.inOwn(), s.outBlock)
	s.keepOwn(s.outBlock(s.Root), s.inOwn())
}

func scatterDirect(s *Schedule) {
	s.fanOut(s.Root, s.outOwn(), s.inBlock)
	s.keepOwn(s.outOwn(), s.inBlock(s.Root))
}

// keepOwn has the root copy its own block.
func (s *Schedule) keepOwn(dst, a Span) {
	if s.Rank == s.Root && !s.InPlace {
		s.copy(dst, a)
	}
}
