package coll

// barrier is the dissemination barrier of Hensgen, Finkel and Manber: after
// round k a rank has heard, at first or second hand, from the 2^k behind it.
// It costs ⌈lg P⌉α. Crowded ranks report to one and are released by it.
func barrier(s *Schedule) {
	if s.flat() {
		s.fanIn(0, Span{}, func(int) Span { return Span{} })
		s.broadcast(0, Span{})
		return
	}
	for distance := 1; distance < s.Size; distance *= 2 {
		s.send(s.shift(distance), Span{})
		s.receive(s.shift(-distance), Span{})
		s.wait()
	}
}
