package coll

// reduceTree goes up the binomial tree of the cube's corners, at a cost of
// ⌈lg P⌉(α + nβ), or up the hosts' ladder. With a core for each rank of one host it
// sends pieces, so that a child sends the next while its parent reduces.
func reduceTree(s *Schedule) {
	reduce := func(in, out Span) {
		if sum := s.reduceTo(s.Root, in, out); s.Rank == s.Root {
			s.copy(out, sum)
		}
	}
	s.segments(s.Rank == s.Root, func(in, out Span) {
		if s.Crowded || s.Hosts != nil {
			reduce(in, out)
			return
		}
		for at, n := range s.piped(in.Len) {
			reduce(in.part(at, n), out.part(at, n))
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
