package layout

import "slices"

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

// parts returns how each block is scattered, or nil if it is solid.
func (s *Strip) parts() []Strip {
	if s.inner == nil {
		return nil
	}
	return s.inner.strips
}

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
		return Strip{s.At, n, stride, s.Len(), groupOfOne(s)}
	}
	return s
}

// absorb extends s by the strip that follows it, if the two make one strip.
func (s *Strip) absorb(next *Strip) bool {
	switch {
	case next.At == s.At+s.Width && s.run() && next.run():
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

// merged returns one strip for all of these, which it spoils.
func merged(strips []Strip) Strip {
	// Runs are joined first, so that a loop does not take half of one.
	for _, runsOnly := range []bool{true, false} {
		kept := strips[:1]
		for i := 1; i < len(strips); i++ {
			last, s := &kept[len(kept)-1], &strips[i]
			if runsOnly && s.At != last.At+last.Width || !last.absorb(s) {
				kept = kept[:len(kept)+1]
				if len(kept) <= i { // or else it is there already
					kept[len(kept)-1] = *s
				}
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
	g := &group{slices.Clone(strips), make([]int, len(strips))}
	end := 0
	for i := range g.strips {
		s := &g.strips[i]
		s.At, end = s.At-strips[0].At, end+s.Count*s.Width
		g.ends[i] = end
	}
	return g
}

// groupOfOne is groupOf in one allocation, which nearly every plan needs.
func groupOfOne(s Strip) *group {
	s.At = 0
	g := &struct {
		group
		strip [1]Strip
		end   [1]int
	}{strip: [1]Strip{s}, end: [1]int{s.Len()}}
	g.strips, g.ends = g.strip[:], g.end[:]
	return &g.group
}

// A visitor is given whole blocks, and how each is scattered. It returns false to stop.
type visitor func(s Strip, parts []Strip) bool

// cut visits the n packed bytes of s that start at offset. It takes s to go on for
// ever, and to be moved by origin.
func (s *Strip) cut(origin, offset, n int, visit visitor) bool {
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
			more = visit(Strip{At: at, Count: blocks, Stride: s.Stride, Width: s.Width}, s.parts())
		case s.inner == nil:
			more = visit(Strip{At: at + offset, Count: 1, Width: taken}, nil)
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

func (g *group) cut(origin, offset, n int, visit visitor) bool {
	for n > 0 {
		first, _ := slices.BinarySearch(g.ends, offset+1)
		end, _ := slices.BinarySearch(g.ends, offset+n+1)
		s, taken, more := &g.strips[first], min(n, g.ends[first]-offset), false
		if start := g.ends[first] - s.Len(); start == offset && end > first {
			taken = g.ends[end-1] - offset
			more = visit(Strip{At: origin, Count: 1, Width: taken}, g.strips[first:end])
		} else {
			more = s.cut(origin, offset-start, taken, visit)
		}
		if !more {
			return false
		}
		offset, n = offset+taken, n-taken
	}
	return true
}

// flatten visits s as strips of solid blocks, in packed order.
func (s Strip) flatten(parts []Strip, visit func(Strip) bool) bool {
	if parts == nil {
		return visit(s)
	}
	for i := range s.Count {
		for _, part := range parts {
			if part.At += s.At + i*s.Stride; !part.flatten(part.parts(), visit) {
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
