package coll

import "slices"

// These algorithms move blocks along a ladder, so that only the leaders of the
// hosts use the network. On H hosts, each takes about lg H rounds there, and a
// block enters a host once.

func barrierLeaders(s *Schedule) {
	l := s.ladder(0, toAll)
	s.climb(l, everywhere(Span{}))
	s.fall(l, everywhere(Span{}))
}

func gatherLeaders(s *Schedule) {
	l := s.ladder(s.Root, straightRoot)
	held := func(r stretch) Span { return s.held(l, Out, s.inOwn(), r) }
	if s.Rank != s.Root {
		s.copy(held(s.here()), s.inOwn())
	}
	s.climb(l, held)
	if s.Rank == s.Root && !s.Hosts.sorted {
		s.copy(held(s.here()), s.rootsBlock(Out, s.inOwn()))
		s.eachRun(Out, held, s.copy)
	} else {
		s.keepOwn(s.outBlock(s.Root), s.inOwn())
	}
}

func scatterLeaders(s *Schedule) {
	l := s.ladder(s.Root, straightRoot)
	held := func(r stretch) Span { return s.held(l, In, s.outOwn(), r) }
	if s.Rank == s.Root && !s.Hosts.sorted {
		s.eachRun(In, held, func(blocks, lined Span) { s.copy(lined, blocks) })
	}
	s.fall(l, held)
	s.keepOwn(s.outOwn(), s.inBlock(s.Root))
	if s.Rank != s.Root {
		s.copy(s.outOwn(), held(s.here()))
	}
}

// here returns the stretch of this rank alone.
func (s *Schedule) here() stretch {
	place := s.Hosts.place(s.Rank)
	return stretch{place, place + 1}
}

// rootsBlock returns where the root's own block is, among all or apart.
func (s *Schedule) rootsBlock(all Buffer, apart Span) Span {
	if s.InPlace {
		return s.blocks(all, s.Root, 1)
	}
	return apart
}

// held says where this rank has the blocks of a stretch on their way to or from
// the root's buffer: there, in its own buffer, or in the scratch space.
func (s *Schedule) held(l *ladder, all Buffer, own Span, r stretch) Span {
	switch {
	case s.Rank == s.Root && s.Hosts.sorted:
		return s.blocks(all, r.first, r.size())
	case s.Rank == s.Root:
		return s.scratch(r.first*s.Bytes, r.size()*s.Bytes)
	case l.own.size() == 1:
		return own
	}
	return s.scratch((r.first-l.own.first)*s.Bytes, r.size()*s.Bytes)
}

// eachRun pairs the blocks of a buffer with the same blocks lined up by place.
func (s *Schedule) eachRun(b Buffer, lined func(stretch) Span, f func(blocks, lined Span)) {
	for r := range s.Hosts.runs {
		f(s.blocks(b, s.Hosts.rank(r.first), r.size()), lined(r))
	}
}

func allgatherLeaders(s *Schedule) {
	p, l, all := s.Hosts, s.ladder(0, toAll), Out
	offsets := append(room(&p.offsets, s.Size+1)[:0], 0)
	for place := range s.Size {
		offsets = append(offsets, offsets[place]+s.blocks(Out, p.rank(place), 1).Len)
	}
	if s.Pieces() || !p.sorted {
		all = s.scratch(0, offsets[s.Size]).Buffer
	}
	lined := func(r stretch) Span { return Span{all, offsets[r.first], offsets[r.end] - offsets[r.first]} }
	s.copy(lined(s.here()), s.contribution())
	s.climb(l, lined)
	s.fall(l, everywhere(lined(stretch{0, s.Size})))
	for place := range s.Size {
		s.copy(s.outBlock(p.rank(place)), lined(stretch{place, place + 1}))
	}
}

// alltoallLeaders has each leader collect its k ranks' rows of blocks, and send
// every other leader one message. It costs a leader (H-1)α + kPnβ.
func alltoallLeaders(s *Schedule) {
	p, l, n := s.Hosts, s.ladder(0, toLeader), s.Bytes
	host, index := p.locate(s.Rank)
	held := l.own
	if index == 0 {
		held = p.host(host)
	}
	row := s.Size * n
	rows := func(r stretch) Span { return s.scratch((r.first-held.first)*row, r.size()*row) }
	own := func(r stretch) Span { return rows(s.here()).part(r.first*n, r.size()*n) }
	s.eachRun(In, own, func(blocks, lined Span) { s.copy(lined, blocks) })
	s.climb(l, rows)
	if index == 0 {
		s.swapRows(host, rows(held))
	}
	s.fall(l, rows)
	s.eachRun(Out, own, s.copy)
}

// swapRows replaces what the ranks of a leader's host send with what they receive.
func (s *Schedule) swapRows(host int, rows Span) {
	p, n, k := s.Hosts, s.Bytes, s.Hosts.host(host).size()
	columns, arrived := s.scratch(rows.Len, rows.Len), s.scratch(2*rows.Len, rows.Len)
	parcel := func(all Span, host int) Span { return all.part(p.host(host).first*k*n, p.host(host).size()*k*n) }
	s.add(Transpose, k, columns, rows, Span{})
	for distance := 1; distance < p.hosts(); distance++ {
		to, from := (host+distance)%p.hosts(), (host+p.hosts()-distance)%p.hosts()
		s.send(p.rank(p.host(to).first), parcel(columns, to))
		s.receive(p.rank(p.host(from).first), parcel(arrived, from))
		if distance%maxFan == 0 {
			s.wait()
		}
	}
	s.wait()
	for from := range p.hosts() {
		blocks, sources := parcel(arrived, from), p.host(from)
		if from == host {
			blocks = parcel(columns, host)
		}
		for i, width := 0, sources.size()*n; i < k; i++ {
			s.copy(rows.part((i*s.Size+sources.first)*n, width), blocks.part(i*width, width))
		}
	}
}

// Relatives returns whom a rank hears from, or -1, and whom it then tells, in a
// broadcast from rank 0.
func (p *Placement) Relatives(rank int) (parent int, children []int) {
	parent = -1
	for _, r := range p.build(shape{rank: rank, lanes: 1, reach: toRoot}).rungs {
		if r.self != r.chief {
			parent = r.delegates[r.chief].rank
			continue
		}
		for _, d := range r.others {
			children = slices.Insert(children, 0, d.rank) // the farthest first
		}
	}
	return parent, children
}
