package coll

// alltoallBruck is the index algorithm of Bruck, Ho, Kipnis, Upfal and
// Weathersby. Blocks are sorted by the distance that they have to go, and in
// round k those whose distance has bit k set travel 2^k ranks, in one message.
// It costs ⌈lg P⌉(α + nPβ/2).
func alltoallBruck(s *Schedule) {
	n, ahead := s.Bytes, s.Size-s.Rank
	slots := func(first, count int) Span { return s.scratch(first*n, count*n) }
	s.copy(slots(0, ahead), s.blocks(In, s.Rank, ahead))
	s.copy(slots(ahead, s.Rank), s.blocks(In, 0, s.Rank))
	for bit := 1; bit < s.Size; bit *= 2 {
		// The parcel that leaves and the one that arrives lie past the slots.
		runs := func(parcel int, move func(run, packed Span)) (count int) {
			for first := bit; first < s.Size; first += 2 * bit {
				length := min(bit, s.Size-first)
				move(slots(first, length), slots(parcel+count, length))
				count += length
			}
			return count
		}
		count := runs(s.Size, func(run, packed Span) { s.copy(packed, run) })
		s.send(s.shift(bit), slots(s.Size, count))
		s.receive(s.shift(-bit), slots(s.Size+count, count))
		s.wait()
		runs(s.Size+count, s.copy)
	}
	for distance := range s.Size {
		s.copy(s.outBlock(s.shift(-distance)), slots(distance, 1))
	}
}
