package coll

// scanDoubling is the recursive doubling of Hillis and Steele: after round k a
// rank has reduced the 2^k operands that end with its own. It costs
// ⌈lg P⌉(α + nβ).
func scanDoubling(s *Schedule) {
	s.segments(true, func(in, out Span) { s.scanFrom(0, in, out) })
}

// exscanDoubling first moves every operand up one rank, at one more α + nβ.
func exscanDoubling(s *Schedule) {
	s.segments(s.Rank > 0, func(in, out Span) {
		if s.Rank+1 < s.Size {
			s.send(s.Rank+1, in)
		}
		if s.Rank == 0 {
			s.wait()
			return
		}
		moved := out
		if in == out {
			moved = s.scratch(0, in.Len)
		}
		s.receive(s.Rank-1, moved)
		s.wait()
		s.copy(out, moved)
		s.scanFrom(1, out, out)
	})
}

// scanFrom scans the ranks from first on.
func (s *Schedule) scanFrom(first int, in, out Span) {
	for distance := 1; first+distance < s.Size; distance *= 2 {
		if s.Rank+distance < s.Size {
			s.send(s.Rank+distance, in)
		}
		if s.Rank-distance >= first {
			s.absorb(s.Rank-distance, out, in)
			in = out
		}
	}
	s.wait()
	s.copy(out, in)
}
