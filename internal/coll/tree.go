package coll

import "math/bits"

// A binomial is a tree in which neighbouring blocks of 1, 2, 4, ... nodes
// merge. A block is led by the root if it holds it, and otherwise by its first
// node. So operands stay in order, and are grouped in the same way, whatever
// the root.
type binomial struct{ size, root, self int }

func (s *Schedule) tree(root int) binomial { return binomial{s.Size, root, s.Rank} }

// A link joins a node to the leader of the block beside its own.
type link struct {
	peer   int
	parent bool // the peer leads the merged block

	first, count int // the nodes of the child's block
}

// link returns false if this node leads no block of the given width, or has no
// neighbour.
func (t binomial) link(width int) (link, bool) {
	leader := func(node, width int) int {
		if node^t.root < width {
			return t.root
		}
		return node &^ (width - 1)
	}
	peer := leader(t.self^width, width)
	l := link{peer: peer, parent: leader(t.self, 2*width) == peer, first: peer}
	if l.parent {
		l.first = t.self
	}
	l.count = min(width, t.size-l.first)
	return l, leader(t.self, width) == t.self && peer < t.size
}

// up yields this node's links to its children, the nearest first, and then to
// its parent.
func (t binomial) up(yield func(link) bool) {
	for width := 1; width < t.size; width *= 2 {
		if l, ok := t.link(width); ok && !yield(l) {
			return
		}
	}
}

// down is the reverse of up.
func (t binomial) down(yield func(link) bool) {
	for width := 1 << bits.Len(uint(t.size-1)) / 2; width > 0; width /= 2 {
		if l, ok := t.link(width); ok && !yield(l) {
			return
		}
	}
}

// descend passes the span of each link down the tree.
func (s *Schedule) descend(root int, over func(link) Span) {
	for l := range s.tree(root).down {
		if l.parent {
			s.receive(l.peer, over(l))
			s.wait()
		} else {
			s.send(l.peer, over(l))
		}
	}
	s.wait()
}

// ascend is the reverse of descend.
func (s *Schedule) ascend(root int, over func(link) Span) {
	for l := range s.tree(root).up {
		if l.parent {
			s.wait()
			s.send(l.peer, over(l))
		} else {
			s.receive(l.peer, over(l))
		}
	}
	s.wait()
}
