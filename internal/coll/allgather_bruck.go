package coll

// allgatherBruck is the algorithm of Bruck, Ho, Kipnis, Upfal and Weathersby:
// in each round a rank passes all the blocks that it has to the rank as far
// behind it. Blocks go straight to their places, so a run that wraps round the
// end of the buffer is two messages. It costs about ⌈lg P⌉α + (P-1)nβ.
func allgatherBruck(s *Schedule) {
	s.allgatherIn(func(all Buffer, mine Span) {
		runs := func(first, count int, f func(Span)) {
			head := min(count, s.Size-first)
			if f(s.blocks(all, first, head)); head < count {
				f(s.blocks(all, 0, count-head))
			}
		}
		s.copy(s.blocks(all, s.Rank, 1), mine)
		for have := 1; have < s.Size; have *= 2 {
			count := min(have, s.Size-have)
			runs(s.Rank, count, func(run Span) { s.send(s.shift(-have), run) })
			runs(s.shift(have), count, func(run Span) { s.receive(s.shift(have), run) })
			s.wait()
		}
	})
}

// allgatherIn runs an algorithm that needs the blocks side by side in one
// buffer. If they are pieces, that is the scratch space.
func (s *Schedule) allgatherIn(gather func(all Buffer, mine Span)) {
	if !s.Pieces() {
		gather(Out, s.contribution())
		return
	}
	s.scratch(0, s.Bytes)
	gather(Scratch, s.contribution())
	for rank := range s.Size {
		s.copy(outPiece(rank), s.blocks(Scratch, rank, 1))
	}
}

// contribution returns this rank's block of an Allgather.
func (s *Schedule) contribution() Span {
	if s.InPlace {
		return s.outBlock(s.Rank)
	}
	return s.inOwn()
}
