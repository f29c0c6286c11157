package coll

// bcastTree goes down the binomial tree, at a cost of ⌈lg P⌉(α + nβ), or down
// the hosts' ladder.
func bcastTree(s *Schedule) { s.broadcast(s.Root, s.message(s.Rank == s.Root)) }

func (s *Schedule) broadcast(root int, data Span) {
	if s.Hosts != nil {
		s.fall(s.ladder(root, toRoot), everywhere(data))
		return
	}
	s.descend(root, func(link) Span { return data })
}

// message returns the buffer of a broadcast, which the root only reads.
func (s *Schedule) message(root bool) Span {
	if root {
		return Span{In, 0, s.Bytes}
	}
	return Span{Out, 0, s.Bytes}
}
