package coll

// reduceTree goes up the binomial tree of the cube's corners, at a cost of
// ⌈lg P⌉(α + nβ), or up the hosts' ladder.
func reduceTree(s *Schedule) {
	s.segments(s.Rank == s.Root, func(in, out Span) {
		if sum := s.reduceTo(s.Root, in, out); s.Rank == s.Root {
			s.copy(out, sum)
		}
	})
}

// reduceTo returns where the root has the result: in or out.
func (s *Schedule) reduceTo(root int, in, out Span) Span {
	if s.Hosts != nil {
		s.reduceOn(s.ladder(root, toRoot), in, out)
		return out
	}
	c := s.cube(root)
	sum, stands := s.fold(c, in, out)
	if !stands {
		return sum
	}
	for l := range c.tree(s.Rank).up {
		if l.parent {
			s.send(c.rank(l.peer), sum)
			s.wait()
		} else {
			s.absorb(c.rank(l.peer), out, sum)
			sum = out
		}
	}
	return sum
}
