package coll

// barrierDissemination is the barrier of Hensgen, Finkel and Manber: after
// round k a rank has heard, at first or second hand, from the 2^k behind it.
// It costs ⌈lg P⌉α.
func barrierDissemination(s *Schedule) {
	for distance := 1; distance < s.Size; distance *= 2 {
		s.send(s.shift(distance), Span{})
		s.receive(s.shift(-distance), Span{})
		s.wait()
	}
}
