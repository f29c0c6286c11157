package coll

import "math/bits"

// scanChain and exscanChain cut the operand into m pieces, each of which a rank
// reduces and passes on while it receives the next. That costs (m+P)(α + nβ/m), and
// each rank reduces once, where doubling has it do so lg P times.

func scanChain(s *Schedule) {
	s.segments(true, func(in, out Span) {
		for at, n := range s.piped(in.Len) {
			sum := in.part(at, n)
			if s.Rank == 0 {
				s.wait()
				s.copy(out.part(at, n), sum)
			} else {
				s.absorb(s.Rank-1, out.part(at, n), sum)
				sum = out.part(at, n)
			}
			if s.Rank+1 < s.Size {
				s.send(s.Rank+1, sum)
			}
		}
		s.wait()
	})
}

func exscanChain(s *Schedule) {
	s.segments(s.Rank > 0, func(in, out Span) {
		before, sums := out, in // of the lower ranks, and with this one
		switch {
		case s.Rank == 0:
		case in == out:
			before = s.scratch(0, in.Len)
		default:
			sums = s.scratch(0, in.Len)
		}
		for at, n := range s.piped(in.Len) {
			if s.Rank > 0 {
				s.receive(s.Rank-1, before.part(at, n))
			}
			s.wait()
			if s.Rank+1 == s.Size {
				continue
			}
			if s.Rank > 0 {
				s.combine(sums.part(at, n), before.part(at, n), in.part(at, n))
			}
			s.send(s.Rank+1, sums.part(at, n))
		}
		s.wait()
		s.copy(out, before)
	})
}

// chained reports whether the chain is faster than doubling. The two group operands
// differently, so nothing may count here but the length and the number of ranks.
func (s *Schedule) chained() bool {
	return s.width() > pipedBytes && s.width()+(s.Size-2)*pipedBytes <= bits.Len(uint(s.Size-1))*s.width()
}

// relayed is chained for an Exscan, which between two ranks is a single message.
func (s *Schedule) relayed() bool { return s.Size > 2 && s.chained() }
