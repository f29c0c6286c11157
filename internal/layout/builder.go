package layout

import (
	"cmp"
	"math"
	"slices"
	"sync"
)

// An interval is the offsets from low up to high. The zero interval is unset.
type interval struct {
	low, high int
	set       bool
}

func (v *interval) include(low, high int) {
	if v.set {
		low, high = min(low, v.low), max(high, v.high)
	}
	*v = interval{low, high, true}
}

// A builder makes a plan from instances of others.
type builder struct {
	plan        *Plan
	members     []*Plan
	strips      []Strip
	terms       []term
	data, marks interval
	several     bool // the instances differ in Elem
	tooLarge    bool
}

var builders = sync.Pool{New: func() any { return new(builder) }}

func newBuilder(p *Plan) *builder {
	b := builders.Get().(*builder)
	b.plan = p
	return b
}

// release keeps the builder's lists for the next plan.
func (b *builder) release() {
	*b = builder{members: b.members[:0], strips: b.strips[:0], terms: b.terms[:0]}
	builders.Put(b)
}

// times multiplies, and notes an overflow.
func (b *builder) times(x, y int) int {
	z, ok := product(x, y)
	if !ok {
		b.tooLarge = true
		return 0
	}
	return z
}

// bounded notes an offset or size that is too large.
func (b *builder) bounded(x int) int { return b.times(x, 1) }

// add appends count blocks of blockLen instances of p. Block i has its origin
// at+i*stride bytes from the new plan's.
func (b *builder) add(p *Plan, at, count, blockLen, stride int) {
	b.plan.Elem = cmp.Or(b.plan.Elem, p.Elem)
	if count == 0 || blockLen == 0 {
		return
	}
	within, across := b.times(blockLen-1, p.Extent), b.times(count-1, stride)
	at = b.bounded(at)
	low, high := at+min(within, 0)+min(across, 0), at+max(within, 0)+max(across, 0)
	if p.marked {
		b.marks.include(b.bounded(low+p.LB), b.bounded(high+p.LB+p.Extent))
	}
	blockSize := b.times(blockLen, p.Size)
	size := b.times(count, blockSize)
	low, high = b.bounded(low+p.TrueLB), b.bounded(high+p.TrueLB+p.TrueExtent)
	if b.bounded(b.plan.Size + size); size == 0 || b.tooLarge {
		return
	}

	if b.plan.Size == 0 {
		b.plan.Elem = p.Elem
	}
	b.several = b.several || p.Elem != b.plan.Elem
	b.plan.repeats = b.plan.repeats || p.Repeats(blockSize) || size > high-low
	b.plan.jumbled = b.plan.jumbled || !p.Ascends(blockSize) ||
		count > 1 && stride < within+p.TrueExtent || b.data.set && low < b.data.high
	b.plan.Size += size
	b.plan.align = max(b.plan.align, p.align)
	b.data.include(low, high)
	b.terms = appendTerm(b.terms, term{p.types.of, p.types.count * count * blockLen})

	s := p.strip.times(blockLen, p.Extent).times(count, stride)
	s.At += at
	b.strips = append(b.strips, s)
}

// addList appends a block of instances of p at each displacement, which counts so many
// bytes. If there is one length, it serves all blocks.
func (b *builder) addList(p *Plan, blockLens, displs []int, unit int) {
	b.plan.Elem, b.strips = p.Elem, slices.Grow(b.strips, len(displs))
	runs, later := p.tiles.run() && !p.marked, 0
	for i, displ := range displs {
		switch n := blockLens[min(i, len(blockLens)-1)]; {
		case n == 0: // an empty block may be anywhere
		case !runs || len(b.strips) == 0:
			b.add(p, b.times(displ, unit), 1, n, 0)
		default: // the first has settled all but the places
			at, width := b.times(displ, unit)+p.TrueLB, b.times(n, p.Size)
			b.tooLarge = b.tooLarge || max(-at, at+width, b.plan.Size+width) > MaxBytes
			b.plan.jumbled = b.plan.jumbled || at < b.data.high
			b.data.low, b.data.high = min(b.data.low, at), max(b.data.high, at+width)
			b.plan.Size, later = b.plan.Size+width, later+n
			b.strips = append(b.strips, Strip{})
			s := &b.strips[len(b.strips)-1]
			s.At, s.Count, s.Width = at, 1, width
		}
	}
	b.terms = appendTerm(b.terms, term{p.types.of, p.types.count * later})
}

// resize replaces the bounds.
func (b *builder) resize(lb, extent int) {
	b.marks = interval{b.bounded(lb), b.bounded(lb) + b.bounded(extent), true}
}

// finish completes the plan. After an overflow, that is of no use.
func (b *builder) finish() {
	p := b.plan
	p.TrueLB, p.TrueExtent = b.data.low, b.bounded(b.data.high-b.data.low)
	if p.marked = b.marks.set; p.marked {
		p.LB, p.Extent = b.marks.low, b.bounded(b.marks.high-b.marks.low)
	} else if p.Size > 0 {
		p.LB, p.Extent = p.TrueLB, (p.TrueExtent+p.align-1)/p.align*p.align
	}
	if p.Size == 0 || b.tooLarge {
		return
	}
	p.repeats = p.repeats || p.jumbled && collide(b.strips)
	p.types = join(b.terms)
	if b.several || p.Elem.Partial {
		p.Elem = p.types.elem()
	}
	p.lay(merged(b.strips))
}

// lay sets the bytes of an instance, once the measures are known.
func (p *Plan) lay(s Strip) {
	p.strip = s
	s.At = 0
	if p.tiles = s.times(2, p.Extent); p.tiles.run() {
		p.tiles.Width = math.MaxInt
		p.solid = p.strip.At == 0 && p.Size <= MaxBytes/math.MaxInt32 && !p.Elem.Partial
	}
}

// densePlan returns the plan of elements of type t that lie side by side.
func (t *Type) densePlan(align int) *Plan {
	p := &Plan{Measures: Measures{Size: t.Size, Extent: t.Size, TrueExtent: t.Size}, Elem: t, types: t.types, align: align}
	p.lay(Strip{Count: 1, Width: t.Size})
	return p
}

// collide reports whether any two of the strips that are runs overlap.
func collide(strips []Strip) bool {
	runs := make([]interval, 0, len(strips))
	for _, s := range strips {
		if s.run() {
			runs = append(runs, interval{low: s.At, high: s.At + s.Width})
		}
	}
	slices.SortFunc(runs, func(a, b interval) int { return cmp.Compare(a.low, b.low) })
	for i := 1; i < len(runs); i++ {
		if runs[i].low < runs[i-1].high {
			return true
		}
	}
	return false
}
