package coll

// The reductions that span hosts carry a tally up a ladder. An exchange either
// swaps whole terms, or splits them so that each delegate goes on with a part, as
// in Rabenseifner's algorithm. On H hosts with w terms each, a short vector costs
// about lg H (α + wnβ). A long one costs 2 lg H α + (w+1)nβ, and the lanes of a
// host share that work.

const (
	splitBytes = 64 << 10  // a host's terms are worth a second round from here on
	laneBytes  = 128 << 10 // the least that is worth a lane
)

// long reports whether a reduction is too long to leave to one rank of a host.
func (s *Schedule) long() bool {
	p := s.Hosts
	return p.shared() && (s.width()*s.weight() >= 2*laneBytes || s.Crowded && s.width()*p.largest > SegmentSize)
}

// lanes returns the ladder for long vectors.
func (s *Schedule) lanes(root int) *ladder {
	lanes := min(s.width()*s.weight(), SegmentSize) / laneBytes
	return s.Hosts.ladder(shape{rank: s.Rank, root: root, lanes: min(max(lanes, 2), s.Hosts.smallest)})
}

func (l *ladder) shares() int { return l.lanes * l.grid.corners }

// crowding returns how many times a lane's terms outweigh one operand.
func (s *Schedule) crowding(l *ladder) int { return (s.weight() + l.lanes - 1) / l.lanes }

// tallyUp reduces along a ladder, and returns how many of its rungs were funnels
// or have split the vector. Those are the first. Cuts are the shares' offsets.
// At the top, the rank has the result of the shares that are left to it in out.
func (s *Schedule) tallyUp(l *ladder, in, out Span, cuts cutting, splits func(*rung) bool) (parted int) {
	t := s.tally(in, out)
	for i := range l.rungs {
		switch r := &l.rungs[i]; {
		case r.funnel && r.self != r.chief:
			s.send(r.delegates[r.chief].rank, t.pack(0, t.home.Len))
			s.wait()
			return i + 1
		case r.funnel:
			parted++
		case parted == i && splits(r):
			parted++
			start := cuts.at(r.first)
			for j, d := range r.others {
				theirs := r.share(j, out, cuts)
				s.send(d.rank, t.pack(theirs.Offset-out.Offset-start, theirs.Len))
			}
			mine := r.share(r.self, out, cuts)
			t.keep(mine.Offset-out.Offset-start, mine.Len)
		default:
			parcel := t.pack(0, t.home.Len)
			for _, d := range r.others {
				s.send(d.rank, parcel)
			}
		}
		t.absorb(&l.rungs[i])
	}
	return parted
}

// share returns the part of a vector that goes on with a delegate.
func (r *rung) share(delegate int, vector Span, cuts cutting) Span {
	first := r.first
	if !r.funnel {
		first += delegate * r.shares
	}
	return vector.part(cuts.at(first), cuts.at(first+r.shares)-cuts.at(first))
}

// A cutting divides a vector into shares: at a list of offsets, or else evenly, which takes no memory.
type cutting struct {
	list            []int
	n, unit, shares int
}

// at returns where a share begins.
func (c cutting) at(share int) int {
	if c.list != nil {
		return c.list[share]
	}
	return min((c.n+c.unit-1)/c.unit*share/c.shares*c.unit, c.n)
}

func always(*rung) bool { return true }

// portions calls reduce for parts of a segment whose terms fit the scratch space,
// with the offsets that cut them into equal shares.
func (s *Schedule) portions(l *ladder, in, out Span, reduce func(in, out Span, cuts cutting)) {
	unit, size := s.widened(s.Unit), s.widened(s.stride(s.crowding(l)))
	for at := 0; at == 0 || at < in.Len; at += size {
		n := min(size, in.Len-at)
		reduce(in.part(at, n), out.part(at, n), cutting{n: n, unit: unit, shares: l.shares()})
	}
}

func allreduceLeaders(s *Schedule) { s.allreduceOn(s.ladder(0, toAll)) }
func allreduceLanes(s *Schedule)   { s.allreduceOn(s.lanes(0)) }

func (s *Schedule) allreduceOn(l *ladder) {
	s.segments(true, func(in, out Span) {
		s.portions(l, in, out, func(in, out Span, cuts cutting) {
			parted := s.tallyUp(l, in, out, cuts, func(r *rung) bool {
				least := splitBytes
				if r.shares == 1 && len(r.delegates) == 2 { // splitting saves only arithmetic
					least *= 4
				}
				return !r.network || in.Len*s.weight()*len(r.delegates)*r.shares/l.grid.corners >= least
			})
			for i := parted - 1; i >= 0; i-- {
				if r := &l.rungs[i]; r.funnel {
					s.handBack(r, func(stretch) Span { return r.share(0, out, cuts) })
				} else {
					s.meet(r, false, func(i int) Span { return r.share(i, out, cuts) })
				}
			}
			s.wait()
		})
	})
}

// reduceLanes first passes down the root's word that all agree on the length,
// since a rank that has chosen reduceTree may have left.
func reduceLanes(s *Schedule) {
	s.fall(s.ladder(s.Root, toRoot), everywhere(Span{}))
	s.segments(s.Rank == s.Root, func(in, out Span) { s.reduceOn(s.lanes(s.Root), in, out) })
}

// reduceOn leaves the result in the root's span out.
func (s *Schedule) reduceOn(l *ladder, in, out Span) {
	s.portions(l, in, out, func(in, out Span, cuts cutting) {
		for i := s.tallyUp(l, in, out, cuts, always) - 1; i >= 0; i-- {
			r := &l.rungs[i]
			if !r.funnel {
				s.meet(r, true, func(i int) Span { return r.share(i, out, cuts) })
			}
			if r.self != r.chief {
				return
			}
		}
	})
}

func reduceScatterLeaders(s *Schedule) { s.reduceScatterOn(s.ladder(0, toAll)) }
func reduceScatterLanes(s *Schedule)   { s.reduceScatterOn(s.lanes(0)) }

// reduceScatterOn stages the blocks so that each leader's share is those of the
// ranks that it speaks for.
func (s *Schedule) reduceScatterOn(l *ladder) {
	p := s.Hosts
	offsets := room(&p.offsets, s.Size) // on the stage, by place
	s.slicesOfBlocks(s.Size*s.crowding(l), func(slice func(rank int) Span, _ Span) Span {
		staged := func(r stretch) Span {
			return s.stage(offsets[r.first], offsets[r.end-1]-offsets[r.first]+s.widened(slice(p.rank(r.end-1)).Len))
		}
		end, cuts := 0, room(&p.cuts, l.shares()+1)[:0]
		for share := range l.shares() {
			cuts = append(cuts, end)
			lane, corner := l.owner(share)
			for host := l.grid.first(corner); host < l.grid.first(corner+1); host++ {
				for r := p.lane(host, lane, l.lanes); r.first < r.end; r.first++ {
					offsets[r.first] = end
					end += s.load(end, slice(p.rank(r.first))).Len
				}
			}
		}
		s.tallyUp(l, s.stage(0, end), s.stage(0, end), cutting{list: append(cuts, end)}, always)
		s.fall(l, func(r stretch) Span {
			host, _ := p.locate(p.rank(r.first))
			lane := p.lane(host, l.lane, l.lanes)
			return staged(stretch{max(r.first, lane.first), min(r.end, lane.end)})
		})
		return staged(stretch{p.place(s.Rank), p.place(s.Rank) + 1})
	})
}

// owner returns whose leader ends with a share. The first exchange decides the
// lowest digit of its number, and the highest of the share's.
func (l *ladder) owner(share int) (lane, corner int) {
	node := 0
	for i := len(l.radices) - 1; i >= 0; i-- {
		node, share = node*l.radices[i]+share%l.radices[i], share/l.radices[i]
	}
	return node % l.lanes, node / l.lanes
}
