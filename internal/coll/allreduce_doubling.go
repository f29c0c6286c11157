package coll

// allreduceDoubling is recursive doubling: along each dimension of the cube,
// both sides swap their whole vectors and reduce them. It costs lg P (α + nβ),
// and two more rounds if P is not a power of two.
func allreduceDoubling(s *Schedule) { s.allreduceOnCube(s.doubleAlong) }

func (s *Schedule) allreduceOnCube(along func(c cube, dimension int, in, out Span)) {
	c := s.cube(0)
	s.segments(true, func(in, out Span) {
		if in, stands := s.fold(c, in, out); stands {
			along(c, 1, in, out)
		}
		s.unfold(c, out)
	})
}

// doubleAlong reduces along one dimension of the cube and all higher ones.
func (s *Schedule) doubleAlong(c cube, dimension int, in, out Span) {
	for ; dimension < c.corners; dimension, in = 2*dimension, out {
		peer := c.across(s.Rank, dimension)
		s.send(peer, in)
		s.absorb(peer, out, in)
	}
	s.copy(out, in)
}
