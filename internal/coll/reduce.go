package coll

// segmentSize is how much of a long reduction is done at a time. It bounds the
// scratch space, and what has been received is still in cache when it is used.
const segmentSize = 1 << 20

// segments yields the input and output of each piece of a reduction. There is
// always one, so that ranks that disagree on the length find out.
func (s *Schedule) segments(yield func(in, out Span) bool) {
	input := In
	if s.InPlace {
		input = Out
	}
	size := segmentSize / s.Unit * s.Unit
	for at := 0; at == 0 || at < s.Bytes; at += size {
		if n := min(size, s.Bytes-at); !yield(Span{input, at, n}, Span{Out, at, n}) {
			return
		}
	}
}

// absorb receives the peer's operand and combines it with mine into result,
// lower rank first. It ends whatever sends have been started. The first
// len(mine) bytes of scratch space must be free.
func (s *Schedule) absorb(peer int, result, mine Span) {
	theirs := result
	if result == mine {
		theirs = s.scratch(0, mine.Len)
	}
	s.receive(peer, theirs)
	s.wait()
	if peer < s.Rank {
		s.combine(result, theirs, mine)
	} else {
		s.combine(result, mine, theirs)
	}
}

// reduce goes up the tree, at a cost of ⌈lg P⌉(α + nβ).
func reduce(s *Schedule) {
	for sum, out := range s.segments {
		for width := 1; width < s.Size; width *= 2 {
			peer, parent, ok := s.link(s.Root, width)
			switch {
			case !ok:
			case parent:
				s.send(peer, sum)
				s.wait()
			default:
				if s.Rank != s.Root {
					out = s.scratch(sum.Len, sum.Len)
				}
				s.absorb(peer, out, sum)
				sum = out
			}
		}
		if s.Rank == s.Root {
			s.copy(out, sum)
		}
	}
}
