package coll

import "math/bits"

// A cube maps the corners of a hypercube to ranks. If P is not a power of two,
// the first few ranks pair up, and one of each pair stands for both: the root,
// or else the lower. Reduce, Allreduce and ReduceScatter all group their
// operands by pairs and then by dimensions, so their results have the same bits
// whatever the algorithm.
type cube struct{ corners, pairs, root int }

func cubeOf(size, root int) cube {
	corners := 1 << (bits.Len(uint(size)) - 1)
	return cube{corners, size - corners, root}
}

func (s *Schedule) cube(root int) cube { return cubeOf(s.Size, root) }

func (c cube) corner(rank int) int { return max(rank/2, rank-c.pairs) }

// first returns the lowest rank of a corner, or P for the one past the last.
func (c cube) first(corner int) int { return corner + min(corner, c.pairs) }

// rank returns the rank that stands for a corner.
func (c cube) rank(corner int) int {
	if corner == c.corner(c.root) {
		return c.root
	}
	return c.first(corner)
}

func (c cube) paired(rank int) bool { return rank < 2*c.pairs }
func (c cube) stands(rank int) bool { return c.rank(c.corner(rank)) == rank }

// across returns the rank that is one step away along a dimension, a power of two.
func (c cube) across(rank, dimension int) int { return c.rank(c.corner(rank) ^ dimension) }

// tree returns the tree of the corners, as a rank that stands for one sees it.
func (c cube) tree(rank int) binomial { return binomial{c.corners, c.corner(c.root), c.corner(rank)} }

// fold reduces each pair's operands into the span out of the rank that stands
// for it. It returns where the corner's operand is, or false on the other rank.
func (s *Schedule) fold(c cube, in, out Span) (operand Span, stands bool) {
	switch {
	case !c.paired(s.Rank):
		return in, true
	case c.stands(s.Rank):
		s.absorb(s.Rank^1, out, in)
		return out, true
	}
	s.send(s.Rank^1, in)
	s.wait()
	return Span{}, false
}

// unfold hands a result to the rank that has been stood for.
func (s *Schedule) unfold(c cube, result Span) {
	switch {
	case !c.paired(s.Rank):
	case c.stands(s.Rank):
		s.send(s.Rank^1, result)
	default:
		s.receive(s.Rank^1, result)
	}
	s.wait()
}

// halve gives the peer one side of in, cut at an offset, and reduces the other
// into out. The lower rank keeps the lower side. It returns both sides of out.
func (s *Schedule) halve(peer, cut int, in, out Span) (kept, given Span) {
	sides := func(whole Span) (mine, theirs Span) {
		low, high := whole.part(0, cut), whole.part(cut, whole.Len-cut)
		if peer < s.Rank {
			return high, low
		}
		return low, high
	}
	mine, theirs := sides(in)
	kept, given = sides(out)
	s.send(peer, theirs)
	s.absorb(peer, kept, mine)
	return kept, given
}

// middle returns the offset that cuts an operand in half between two units.
func (s *Schedule) middle(operand Span) int {
	unit := s.widened(s.Unit)
	return operand.Len / unit / 2 * unit
}

// combineAll reduces every rank's operand into out, in the cube's grouping. It spoils
// all but this rank's own.
func (s *Schedule) combineAll(out Span, operands []Span) {
	c, own, left := s.cube(0), operands[s.Rank], s.Size-1
	merge := func(low, high int) {
		dst := operands[high]
		if left--; left == 0 {
			dst = out
		} else if dst == own {
			dst = operands[low]
		}
		s.combine(dst, operands[low], operands[high])
		operands[low] = dst
	}
	for pair := range c.pairs {
		merge(2*pair, 2*pair+1)
	}
	for width := 1; width < c.corners; width *= 2 {
		for corner := 0; corner < c.corners; corner += 2 * width {
			merge(c.rank(corner), c.rank(corner+width))
		}
	}
	s.copy(out, operands[0])
}
