package layout

import "sort"

// A Strip is Count blocks of Width packed bytes each. The first byte of block i
// lies at At+i*Stride. Outside this package, the bytes of a block are adjacent.
type Strip struct {
	At, Count, Stride, Width int
	inner                    *group // how each block is scattered; nil if it is solid
}

// A group is several strips in packed order. The first lies at 0.
type group struct {
	strips []Strip
	ends   []int // of each strip, in the packed form
}

// Len returns the number of packed bytes.
func (s Strip) Len() int { return s.Count * s.Width }

// run reports whether s is a single solid block.
func (s Strip) run() bool { return s.Count == 1 && s.inner == nil }

// times returns n copies of s that lie stride apart, nested as little as may be.
func (s Strip) times(n, stride int) Strip {
	switch {
	case n == 1:
	case s.run() && stride == s.Width:
		s.Width *= n
	case s.Count == 1:
		s.Count, s.Stride = n, stride
	case stride == s.Count*s.Stride:
		s.Count *= n
	default:
		return Strip{s.At, n, stride, s.Len(), groupOf([]Strip{s})}
	}
	return s
}

// absorb extends s by the strip that follows it, if the two make one strip.
func (s *Strip) absorb(next Strip) bool {
	switch {
	case s.run() && next.run() && next.At == s.At+s.Width:
		s.Width += next.Width
	case next.Count > 1 || next.Width != s.Width || next.inner != s.inner:
		return false
	case s.Count == 1:
		s.Count, s.Stride = 2, next.At-s.At
	case next.At == s.At+s.Count*s.Stride:
		s.Count++
	default:
		return false
	}
	return true
}

// merged returns one strip for all of these, which it takes over.
func merged(strips []Strip) Strip {
	// Runs are joined first, so that a loop does not take half of one.
	for _, runsOnly := range []bool{true, false} {
		kept := strips[:1]
		for _, s := range strips[1:] {
			last := &kept[len(kept)-1]
			if runsOnly && s.At != last.At+last.Width || !last.absorb(s) {
				kept = append(kept, s)
			}
		}
		strips = kept
	}
	if len(strips) == 1 {
		return strips[0]
	}
	g := groupOf(strips)
	return Strip{At: strips[0].At, Count: 1, Width: g.ends[len(strips)-1], inner: g}
}

func groupOf(strips []Strip) *group {
	g := &group{make([]Strip, len(strips)), make([]int, len(strips))}
	end := 0
	for i, s := range strips {
		s.At -= strips[0].At
		end += s.Len()
		g.strips[i], g.ends[i] = s, end
	}
	return g
}

// cut visits the n packed bytes of s that start at offset, as strips of whole
// blocks, until visit returns false. It takes s to go on for ever, and to be
// moved by origin.
func (s *Strip) cut(origin, offset, n int, visit func(Strip) bool) bool {
	at := origin + s.At
	if offset >= s.Width {
		at, offset = at+offset/s.Width*s.Stride, offset%s.Width
	}
	for n > 0 {
		blocks, taken, more := 1, min(n, s.Width-offset), false
		switch {
		case taken == s.Width:
			blocks = n / s.Width
			taken *= blocks
			more = visit(Strip{at, blocks, s.Stride, s.Width, s.inner})
		case s.inner == nil:
			more = visit(Strip{At: at + offset, Count: 1, Width: taken})
		default:
			more = s.inner.cut(at, offset, taken, visit)
		}
		if !more {
			return false
		}
		at, offset, n = at+blocks*s.Stride, 0, n-taken
	}
	return true
}

func (g *group) cut(origin, offset, n int, visit func(Strip) bool) bool {
	for i := sort.SearchInts(g.ends, offset+1); n > 0; i++ {
		s, taken := &g.strips[i], min(n, g.ends[i]-offset)
		if !s.cut(origin, offset-(g.ends[i]-s.Len()), taken, visit) {
			return false
		}
		offset, n = offset+taken, n-taken
	}
	return true
}

// flatten visits s as strips of solid blocks, in packed order.
func (s Strip) flatten(visit func(Strip) bool) bool {
	if s.inner == nil {
		return visit(s)
	}
	for i := range s.Count {
		for _, part := range s.inner.strips {
			if part.At += s.At + i*s.Stride; !part.flatten(visit) {
				return false
			}
		}
	}
	return true
}

func (s Strip) equal(t Strip) bool {
	if s == t {
		return true
	}
	g, h := s.inner, t.inner
	if s.inner, t.inner = nil, nil; s != t || g == nil || h == nil || len(g.strips) != len(h.strips) {
		return false
	}
	for i := range g.strips {
		if !g.strips[i].equal(h.strips[i]) {
			return false
		}
	}
	return true
}
