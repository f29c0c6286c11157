package coll

import (
	"cmp"
	"slices"
)

// A subtree is a node of the one tree by which all algorithms group a
// reduction's operands (see [cube]). Each corner takes up two leaves.
type subtree struct{ first, leaves int32 }

func leaf(c cube, rank int) subtree {
	if c.paired(rank) {
		return subtree{int32(rank), 1}
	}
	return subtree{2 * int32(c.corner(rank)), 2}
}

// precedes reports whether a and b are the two children of a node.
func (a subtree) precedes(b subtree) bool { return a.leaves == b.leaves && a.first^b.first == a.leaves }

func (a subtree) parent() subtree { return subtree{a.first, 2 * a.leaves} }

// subtreesOf returns the fewest subtrees that the ranks of a stretch make up.
func (p *Placement) subtreesOf(r stretch) (stack []subtree) {
	c := cubeOf(len(p.ranks), 0)
	if p.sorted {
		return cover(leaf(c, r.first), leaf(c, r.end-1))
	}
	ranks := slices.Clone(p.ranks[r.first:r.end])
	slices.Sort(ranks)
	for _, rank := range ranks {
		next := leaf(c, int(rank))
		for n := len(stack); n > 0 && stack[n-1].precedes(next); n-- {
			next, stack = stack[n-1].parent(), stack[:n-1]
		}
		stack = append(stack, next)
	}
	return stack
}

// cover returns the fewest subtrees that reach from one leaf to another, in O(lg P) time.
func cover(first, last subtree) (all []subtree) {
	for at, end := first.first, last.first+last.leaves; at < end; {
		next := subtree{at, 1}
		for at&next.leaves == 0 && at+2*next.leaves <= end {
			next = next.parent()
		}
		all, at = append(all, next), at+next.leaves
	}
	return all
}

// A tally is what a delegate knows of a reduction: the operands of its stretch,
// combined as far as the tree allows, so that the result does not depend on the
// placement. A run of k ranks leaves at most 2 lg k terms, and ranks that are
// dealt round the hosts leave one each. An exact operation always leaves one.
type tally struct {
	s     *Schedule
	terms []term // in rank order
	home  Span   // where the term with this rank's operand is made
	top   int    // of the scratch space in use
}

type term struct {
	subtree
	span Span
	own  bool
}

func (s *Schedule) tally(in, out Span) tally {
	return tally{s: s, home: out, terms: append(s.Hosts.terms[:0], term{leaf(s.cube(0), s.Rank), in, true})}
}

// weight returns the most terms that a host is left with.
func (s *Schedule) weight() int {
	if s.Exact {
		return 1
	}
	return s.Hosts.subtrees
}

func (t *tally) reserve(n int) Span {
	span := t.s.scratch(t.top, n)
	t.top += aligned(n)
	return span
}

// pack returns n bytes of each term, from an offset on, as one message.
func (t *tally) pack(offset, n int) Span {
	if len(t.terms) == 1 {
		return t.terms[0].span.part(offset, n)
	}
	parcel := t.reserve(len(t.terms) * n)
	for i, x := range t.terms {
		t.s.copy(parcel.part(i*n, n), x.span.part(offset, n))
	}
	return parcel
}

// keep drops all but n bytes of each term, from an offset on.
func (t *tally) keep(offset, n int) {
	t.home = t.home.part(offset, n)
	for i := range t.terms {
		t.terms[i].span = t.terms[i].span.part(offset, n)
	}
}

// absorb receives the terms of a rung's other delegates, and combines what it can.
func (t *tally) absorb(r *rung) {
	s, n := t.s, t.home.Len
	for _, d := range r.others {
		theirs := []subtree{{}}
		if !s.Exact {
			if d.subtrees == nil {
				d.subtrees = s.Hosts.subtreesOf(d.stretch)
			}
			theirs = d.subtrees
		}
		parcel := t.reserve(len(theirs) * n)
		s.receive(d.rank, parcel)
		for i, x := range theirs {
			t.terms = append(t.terms, term{subtree: x, span: parcel.part(i*n, n)})
		}
	}
	s.wait()
	if !s.Exact {
		slices.SortFunc(t.terms, func(a, b term) int { return cmp.Compare(a.first, b.first) })
	}
	stack := t.terms[:0]
	for _, next := range t.terms {
		for n := len(stack); n > 0 && (s.Exact || stack[n-1].precedes(next.subtree)); n-- {
			next, stack = t.combine(stack[n-1], next), stack[:n-1]
		}
		stack = append(stack, next)
	}
	t.terms, s.Hosts.terms, t.top = stack, stack, 0
	for _, x := range t.terms {
		if !x.own {
			t.top = max(t.top, aligned(x.span.Offset+x.span.Len))
		}
	}
}

func (t *tally) combine(a, b term) term {
	sum := term{a.parent(), t.home, a.own || b.own}
	if !sum.own {
		sum.span = Span{Scratch, min(a.span.Offset, b.span.Offset), a.span.Len}
	}
	t.s.combine(sum.span, a.span, b.span)
	return sum
}
