package coll

// allgather is the algorithm of Bruck, Ho, Kipnis, Upfal and Weathersby: in
// each round a rank passes all the blocks that it has to the rank as far behind
// it. Blocks go straight to their places, so a run that wraps round the end of
// the buffer is two messages. It costs about ⌈lg P⌉α + (P-1)nβ.
func allgather(s *Schedule) {
	if s.flat() {
		s.gatherAt(0)
		s.broadcast(0, s.blocks(Out, 0, s.Size))
		return
	}
	// The first round sends the input itself, which peers may still have in cache.
	if s.Size > 1 {
		s.send(s.shift(-1), s.blocks(In, 0, 1))
		s.receive(s.shift(1), s.blocks(Out, s.shift(1), 1))
		s.wait()
	}
	s.copy(s.blocks(Out, s.Rank, 1), s.blocks(In, 0, 1))
	for have := 2; have < s.Size; have *= 2 {
		count := min(have, s.Size-have)
		s.eachRun(s.Rank, count, func(run Span) { s.send(s.shift(-have), run) })
		s.eachRun(s.shift(have), count, func(run Span) { s.receive(s.shift(have), run) })
		s.wait()
	}
}

// eachRun calls f for the one or two runs of Out that hold count blocks.
func (s *Schedule) eachRun(first, count int, f func(Span)) {
	head := min(count, s.Size-first)
	f(s.blocks(Out, first, head))
	if head < count {
		f(s.blocks(Out, 0, count-head))
	}
}
