package coll

import "math/bits"

// From this size on, moving fewer bytes is worth twice the rounds.
const halvingBytes = 16 << 10

// allreduce is built on a hypercube. If P is not a power of two, the first few
// ranks pair up, and one of each pair stands for both. All three algorithms
// group the operands in the same way, so their results have the same bits.
func allreduce(s *Schedule) {
	c := newCube(s.Size)
	for in, out := range s.segments {
		switch {
		case s.Size == 1:
			s.copy(out, in)
		case s.flat() && s.Size*in.Len <= segmentSize/2:
			s.allreduceFlat(c, in, out)
		case s.Rank < 2*c.pairs && s.Rank%2 == 1:
			s.send(s.Rank-1, in)
			s.wait()
			s.receive(s.Rank-1, out)
			s.wait()
		default:
			s.allreduceCorner(c, in, out)
		}
	}
}

// A cube maps the corners of a hypercube to ranks.
type cube struct{ corners, pairs int }

func newCube(ranks int) cube {
	corners := 1 << (bits.Len(uint(ranks)) - 1)
	return cube{corners, ranks - corners}
}

func (c cube) rank(corner int) int { return corner + min(corner, c.pairs) }
func (c cube) corner(rank int) int { return max(rank/2, rank-c.pairs) }

func (s *Schedule) allreduceCorner(c cube, in, out Span) {
	paired := s.Rank < 2*c.pairs
	if paired {
		s.absorb(s.Rank+1, out, in)
		in = out
	}
	s.allreduceAlong(c, 1, in, out)
	if paired {
		s.send(s.Rank+1, out)
		s.wait()
	}
}

// allreduceAlong reduces along one dimension of the cube and all higher ones.
// Short vectors are swapped whole (recursive doubling), at a cost of
// lg P (α + nβ). Of long ones each side reduces half, and the halves are swapped
// at the end (Rabenseifner's algorithm), at a cost of 2 lg P α + 2nβ.
func (s *Schedule) allreduceAlong(c cube, dimension int, in, out Span) {
	if dimension == c.corners {
		return
	}
	peer := c.rank(c.corner(s.Rank) ^ dimension)
	if in.Len < halvingBytes {
		s.send(peer, in)
		s.absorb(peer, out, in)
		s.allreduceAlong(c, 2*dimension, out, out)
		return
	}
	half := in.Len / s.Unit / 2 * s.Unit
	mine, theirs := [2]int{0, half}, [2]int{half, in.Len - half}
	if peer < s.Rank {
		mine, theirs = theirs, mine
	}
	kept := out.part(mine[0], mine[1])
	s.send(peer, in.part(theirs[0], theirs[1]))
	s.absorb(peer, kept, in.part(mine[0], mine[1]))
	s.allreduceAlong(c, 2*dimension, kept, kept)
	s.send(peer, kept)
	s.receive(peer, out.part(theirs[0], theirs[1]))
	s.wait()
}

// allreduceFlat has rank 0 do all the arithmetic, in two rounds.
func (s *Schedule) allreduceFlat(c cube, in, out Span) {
	operand := func(rank int) Span {
		if rank == 0 {
			return out
		}
		return s.scratch((rank-1)*in.Len, in.Len)
	}
	s.fanIn(0, in, operand)
	if s.Rank == 0 {
		s.copy(out, in)
		merge := func(low, high int) { s.combine(operand(low), operand(low), operand(high)) }
		for pair := range c.pairs {
			merge(2*pair, 2*pair+1)
		}
		for width := 1; width < c.corners; width *= 2 {
			for corner := 0; corner < c.corners; corner += 2 * width {
				merge(c.rank(corner), c.rank(corner+width))
			}
		}
	}
	s.broadcast(0, out)
}
