package coll

// reduceHalving is Rabenseifner's algorithm: along each dimension of the cube
// either side reduces half of what is left, and the halves are then gathered
// towards the root. It costs 2 lg P α + 2nβ, and 2 lg P α more to find out
// whether all have chosen it.
func reduceHalving(s *Schedule) {
	c := s.cube(s.Root)
	s.confirm(c)
	s.segments(s.Rank == s.Root, func(in, out Span) {
		if in, stands := s.fold(c, in, out); stands {
			s.reduceAlong(c, 1, in, out)
		}
	})
}

// confirm passes the root's word that all agree on the length back along the
// links of reduceTree, since a rank that has chosen that one may have left.
func (s *Schedule) confirm(c cube) {
	if c.stands(s.Rank) {
		for l := range c.tree(s.Rank).down {
			if l.parent {
				s.receive(c.rank(l.peer), Span{})
				s.wait()
			} else {
				s.send(c.rank(l.peer), Span{})
			}
		}
	}
	s.unfold(c, Span{})
}

// reduceAlong reduces along one dimension of the cube and all higher ones.
func (s *Schedule) reduceAlong(c cube, dimension int, in, out Span) {
	if dimension == c.corners {
		s.copy(out, in)
		return
	}
	peer := c.across(s.Rank, dimension)
	kept, given := s.halve(peer, s.middle(in), in, out)
	s.reduceAlong(c, 2*dimension, kept, kept)
	switch (c.corner(s.Rank) ^ c.corner(c.root)) / dimension {
	case 0:
		s.receive(peer, given)
	case 1:
		s.send(peer, kept)
	}
	s.wait()
}
