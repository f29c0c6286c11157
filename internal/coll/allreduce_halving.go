package coll

// allreduceHalving is Rabenseifner's algorithm: along each dimension of the
// cube either side reduces half of what is left, and the halves are swapped at
// the end. It costs 2 lg P α + 2nβ. Once the halves are short, it doubles.
func allreduceHalving(s *Schedule) { s.allreduceOnCube(s.halveAlong) }

func (s *Schedule) halveAlong(c cube, dimension int, in, out Span) {
	if dimension == c.corners || dimension > 1 && in.Len < halvingBytes {
		s.doubleAlong(c, dimension, in, out)
		return
	}
	peer := c.across(s.Rank, dimension)
	kept, given := s.halve(peer, s.middle(in), in, out)
	s.halveAlong(c, 2*dimension, kept, kept)
	s.send(peer, kept)
	s.receive(peer, given)
	s.wait()
}
