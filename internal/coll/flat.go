package coll

// The flat algorithms are for ranks that share cores, where a round costs a
// turn of the scheduler and a message little. One rank deals with all the
// others, in at most two rounds. Each round costs it (P-1)(α + nβ).

func barrierFlat(s *Schedule) {
	s.fanIn(0, Span{}, each(Span{}))
	s.fanOut(0, Span{}, each(Span{}))
}

func bcastFlat(s *Schedule) {
	data := s.message(s.Rank == s.Root)
	s.fanOut(s.Root, data, each(data))
}

func allgatherFlat(s *Schedule) {
	s.allgatherIn(func(all Buffer, mine Span) {
		s.fanIn(0, mine, func(rank int) Span { return s.blocks(all, rank, 1) })
		if s.Rank == 0 {
			s.copy(s.blocks(all, 0, 1), mine)
		}
		whole := s.blocks(all, 0, s.Size)
		s.fanOut(0, whole, each(whole))
	})
}

func alltoallFlat(s *Schedule) {
	row := s.Size * s.Bytes
	in, out := Span{In, 0, row}, Span{Out, 0, row}
	rows := func(rank int) Span { return s.scratch(rank*row, row) }
	columns := func(rank int) Span { return rows(s.Size + rank) }
	s.fanIn(0, in, rows)
	if s.Rank == 0 {
		s.copy(rows(0), in)
		s.add(Transpose, s.Size, s.scratch(s.Size*row, s.Size*row), s.scratch(0, s.Size*row), Span{})
		s.copy(out, columns(0))
	}
	s.fanOut(0, out, columns)
}

func allreduceFlat(s *Schedule) {
	s.segments(true, func(in, out Span) {
		operands := []Span{in}
		s.fanIn(0, in, func(rank int) Span {
			operands = append(operands, s.scratch((rank-1)*in.Len, in.Len))
			return operands[rank]
		})
		if s.Rank == 0 {
			s.combineAll(out, operands)
		}
		s.fanOut(0, out, each(out))
	})
}
