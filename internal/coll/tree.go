package coll

// The tree of broadcasts and reductions is binomial: neighbouring blocks of 1,
// 2, 4, ... ranks merge. A block is led by the root if it holds it, and
// otherwise by its first rank. So operands stay in rank order, and are grouped
// in the same way, whatever the root.

// link returns the leader of the block of the given width beside this rank's.
// It returns false if this rank leads no block of that width, or has no
// neighbour. Parent reports whether the peer leads the merged block.
func (s *Schedule) link(root, width int) (peer int, parent, ok bool) {
	leader := func(rank, width int) int {
		if rank^root < width {
			return root
		}
		return rank &^ (width - 1)
	}
	peer = leader(s.Rank^width, width)
	return peer, leader(s.Rank, 2*width) == peer, leader(s.Rank, width) == s.Rank && peer < s.Size
}
