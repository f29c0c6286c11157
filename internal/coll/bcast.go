package coll

import "math/bits"

// bcast goes down the tree, at a cost of ⌈lg P⌉(α + nβ).
func bcast(s *Schedule) { s.broadcast(s.Root, Span{Out, 0, s.Bytes}) }

func (s *Schedule) broadcast(root int, data Span) {
	if s.flat() {
		s.fanOut(root, data, func(int) Span { return data })
		return
	}
	for width := 1 << bits.Len(uint(s.Size-1)) / 2; width > 0; width /= 2 {
		if peer, parent, ok := s.link(root, width); ok && parent {
			s.receive(peer, data)
			s.wait()
		} else if ok {
			s.send(peer, data)
		}
	}
	s.wait()
}
