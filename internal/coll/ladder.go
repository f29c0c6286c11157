package coll

import "slices"

// A ladder is one rank's way through a collective that spans hosts. On each rung
// it meets the delegates of some stretches next to its own, and from then on
// speaks for them all, or leaves that to another. The rungs are:
//
//  1. funnels, up a tree to the leader of each lane of the host, which is the
//     whole host unless vectors are long;
//  2. exchanges among the leaders of the host's lanes;
//  3. a funnel to the next host, for the few hosts that the grid has no room for;
//  4. exchanges with the same lane of other hosts, along each dimension of a grid.
//
// So only leaders use the network, and each talks to O(lg H) of H hosts.
type ladder struct {
	rungs       []rung
	own         stretch // that the rank speaks for on its last rung
	lane, lanes int
	grid        cube  // of hosts, though its corners need not be a power of two
	radices     []int // of the exchanges: the lanes', and then the grid's
}

// A rung is a meeting of delegates, in the order of their places.
type rung struct {
	delegates []delegate
	self      int
	chief     int  // the delegate on the root's side
	funnel    bool // only the chief goes on
	network   bool

	// If exchanges split a vector, each leader ends with one of equal shares. On an
	// exchange, delegate i keeps those from first+i*shares on. A funnel moves them all.
	first, shares int
}

// A delegate is the rank that speaks for a stretch.
type delegate struct {
	stretch
	rank     int
	subtrees []subtree // of the stretch, once a tally has needed them
}

// A shape is what a ladder depends on.
type shape struct {
	rank, root, lanes int
	reach             reach
	flat              bool // the ranks of a lane go straight to its leader
}

type reach uint8

const (
	toAll        reach = iota
	toRoot             // every rung is a funnel
	straightRoot       // and if the hosts are few, one rung joins them all
	toLeader           // of the host
)

const (
	// widestExchange is the most delegates of an exchange. Their messages still
	// take less time than the two more rounds of a funnel.
	widestExchange = 7
	keptLadders    = 32
)

// ladder returns this rank's ladder with one lane to a host.
func (s *Schedule) ladder(root int, r reach) *ladder {
	return s.Hosts.ladder(shape{s.Rank, root, 1, r, s.Crowded})
}

func (p *Placement) ladder(sh shape) *ladder {
	l := p.ladders[sh]
	if l == nil {
		if len(p.ladders) == keptLadders {
			clear(p.ladders)
		}
		l = p.build(sh)
		p.ladders[sh] = l
	}
	return l
}

// smooth returns the greatest number up to n that is a product of radices.
func smooth(n int) (product int, radices []int) {
	for ; ; n, radices = n-1, radices[:0] {
		left := n
		for radix := 2; radix <= widestExchange; radix++ {
			for ; left%radix == 0; left /= radix {
				radices = append(radices, radix)
			}
		}
		if left == 1 {
			return n, radices
		}
	}
}

func (p *Placement) build(sh shape) *ladder {
	lanes, laneRadices := smooth(sh.lanes)
	corners, hostRadices := smooth(p.hosts())
	if sh.reach == straightRoot && p.hosts() <= maxFan {
		corners, hostRadices = p.hosts(), []int{p.hosts()}
	}
	host, lane := p.locateLane(sh.rank, lanes)
	rootHost, rootLane := p.locateLane(sh.root, lanes)
	grid := cube{corners, p.hosts() - corners, rootHost}
	b := builder{p: p, shape: sh, shares: lanes * corners, ladder: &ladder{
		own:  stretch{p.place(sh.rank), p.place(sh.rank) + 1},
		lane: lane, lanes: lanes, grid: grid, radices: slices.Concat(laneRadices, hostRadices),
	}}
	leader := func(host, lane int) int { return p.leader(p.lane(host, lane, lanes), sh.root) }

	b.funnels(p.lane(host, lane, lanes))
	b.exchanges(laneRadices, lane, rootLane, func(lane, first, end int) delegate {
		return delegate{rank: leader(host, lane), stretch: stretch{p.lane(host, first, lanes).first, p.lane(host, end-1, lanes).end}}
	})
	b.done, b.network = b.done || sh.reach == toLeader, true
	if low := host &^ 1; grid.paired(host) {
		b.add(rung{funnel: true, self: host - low, chief: grid.rank(grid.corner(host)) - low, delegates: []delegate{
			{stretch: p.host(low), rank: leader(low, lane)}, {stretch: p.host(low + 1), rank: leader(low+1, lane)},
		}})
	}
	b.exchanges(hostRadices, grid.corner(host), grid.corner(rootHost), func(corner, first, end int) delegate {
		return delegate{rank: leader(grid.rank(corner), lane), stretch: stretch{p.starts[grid.first(first)], p.starts[grid.first(end)]}}
	})
	return b.ladder
}

// A builder adds rungs to a ladder until its rank has handed over to another.
type builder struct {
	ladder        *ladder
	p             *Placement
	shape         shape
	first, shares int // that the rank has so far
	network, done bool
}

func (b *builder) add(r rung) {
	if b.done || len(r.delegates) == 1 {
		return
	}
	if r.funnel = r.funnel || b.shape.reach != toAll; !r.funnel {
		b.shares /= len(r.delegates)
	}
	if r.first, r.shares, r.network = b.first, b.shares, b.network; !r.funnel {
		b.first += r.self * b.shares
	}
	b.ladder.rungs, b.ladder.own = append(b.ladder.rungs, r), r.delegates[r.self].stretch
	b.done = r.funnel && r.self != r.chief
}

// funnels adds the levels of a tree over a lane.
func (b *builder) funnels(lane stretch) {
	place, fan := b.p.place(b.shape.rank), 2
	if b.shape.flat {
		fan = maxFan
	}
	for width := 1; width < lane.size(); width *= fan {
		r, base := rung{funnel: true}, place-(place-lane.first)%(width*fan)
		for first := base; first < min(base+width*fan, lane.end); first += width {
			d := stretch{first, min(first+width, lane.end)}
			if d.holds(place) {
				r.self = len(r.delegates)
			}
			if d.holds(b.p.place(b.shape.root)) {
				r.chief = len(r.delegates)
			}
			r.delegates = append(r.delegates, delegate{stretch: d, rank: b.p.leader(d, b.shape.root)})
		}
		b.add(r)
	}
}

// exchanges adds a rung for each digit of a node's number, the lowest first. It
// joins the nodes that differ only there, each of which speaks for a block.
func (b *builder) exchanges(radices []int, node, root int, speaker func(node, first, end int) delegate) {
	width := 1
	for _, radix := range radices {
		r := rung{self: node / width % radix, chief: root / width % radix}
		for digit := range radix {
			other := node + (digit-r.self)*width
			first := other - other%width
			r.delegates = append(r.delegates, speaker(other, first, first+width))
		}
		b.add(r)
		width *= radix
	}
}

// others yields the other delegates, from the next one on, and their indexes.
func (r *rung) others(yield func(int, *delegate) bool) {
	for distance := 1; distance < len(r.delegates); distance++ {
		if i := (r.self + distance) % len(r.delegates); !yield(i, &r.delegates[i]) {
			return
		}
	}
}

// meet has each delegate give its span to the chief, or to all the others.
func (s *Schedule) meet(r *rung, chiefOnly bool, of func(i int) Span) {
	for i, d := range r.others {
		if !chiefOnly || i == r.chief {
			s.send(d.rank, of(r.self))
		}
	}
	for i, d := range r.others {
		if !chiefOnly || r.self == r.chief {
			s.receive(d.rank, of(i))
		}
	}
	s.wait()
}

// climb carries the span of each stretch up the ladder.
func (s *Schedule) climb(l *ladder, of func(stretch) Span) {
	for i := range l.rungs {
		r := &l.rungs[i]
		s.meet(r, r.funnel, func(i int) Span { return of(r.delegates[i].stretch) })
	}
}

// handBack has the chief of a funnel give each delegate its span. It leaves the
// sends to the next Wait.
func (s *Schedule) handBack(r *rung, of func(stretch) Span) {
	if r.self != r.chief {
		s.receive(r.delegates[r.chief].rank, of(r.delegates[r.self].stretch))
		s.wait()
		return
	}
	for _, d := range r.others {
		s.send(d.rank, of(d.stretch))
	}
}

// fall carries the span of each stretch down the ladder's funnels.
func (s *Schedule) fall(l *ladder, of func(stretch) Span) {
	for i := len(l.rungs) - 1; i >= 0; i-- {
		if r := &l.rungs[i]; r.funnel {
			s.handBack(r, of)
		}
	}
	s.wait()
}

// everywhere returns the function that gives every stretch the same span.
func everywhere(span Span) func(stretch) Span { return func(stretch) Span { return span } }
