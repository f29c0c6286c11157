package coll

// reduceHalving is Rabenseifner's algorithm: along each dimension of the cube
// either side reduces half of what is left, and the halves are then gathered
// towards the root. It costs 2 lg P α + 2nβ.
func reduceHalving(s *Schedule) {
	// The root's word that all agree, as a rank that chose the tree may be gone.
	s.broadcast(s.Root, Span{})
	c := s.cube(s.Root)
	s.segments(s.Rank == s.Root, func(in, out Span) {
		if in, stands := s.fold(c, in, out); stands {
			s.reduceAlong(c, 1, in, out)
		}
	})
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
