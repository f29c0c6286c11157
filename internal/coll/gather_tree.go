package coll

// gatherTree and scatterTree pass the blocks of a whole subtree along each link
// of the binomial tree, at a cost of ⌈lg P⌉α + (P-1)nβ.

func gatherTree(s *Schedule) {
	if s.Rank != s.Root {
		s.copy(s.scratch(0, s.Bytes), s.inOwn())
	}
	s.ascend(s.Root, s.subtree(Out))
	s.keepOwn(s.outBlock(s.Root), s.inOwn())
}

func scatterTree(s *Schedule) {
	s.descend(s.Root, s.subtree(In))
	s.keepOwn(s.outOwn(), s.inBlock(s.Root))
	if s.Rank != s.Root {
		s.copy(s.outOwn(), s.scratch(0, s.Bytes))
	}
}

// subtree says where the blocks that cross a link are: in the root's buffer, or
// in the scratch space of a rank whose own block is the first of its subtree.
func (s *Schedule) subtree(all Buffer) func(link) Span {
	return func(l link) Span {
		if s.Rank == s.Root {
			return s.blocks(all, l.first, l.count)
		}
		return s.scratch((l.first-s.Rank)*s.Bytes, l.count*s.Bytes)
	}
}
