package fft

// newColumns returns a transform of up to count columns of n elements, which lie stride apart.
func (e engine) newColumns(n, count, stride int, scale float64) transform {
	if n == 1 || !smooth(n) || n > maxStrip || count < e.Lanes() && n > maxShort {
		return turnedRows{e.newTurner(n, min(count, storeWidth)), e.newRows(n, scale)}
	}
	width := min(count, stripWidth(n))
	return columns{e.newStrip(e.columnRadices(n, stride), width, scale), width}
}

// maxStrip is the length of the longest columns that are transformed where they lie.
const maxStrip = 1 << 13

// stripWidth returns how many columns of n elements to take at once. Memory is
// faster in long runs, and with a stride that is a power of two, a narrow strip
// falls into few sets of each cache.
func stripWidth(n int) int {
	if n > 1024 && n <= 4096 {
		return 64
	}
	return 32
}

// columns transforms a matrix one strip at a time, and meanwhile prefetches the next.
type columns struct {
	strip *strip
	width int
}

func (c columns) run(dst, src matrix, count int) {
	s := c.strip
	inBlocks(count, c.width, func(j, width int) {
		if next := j + width; next < count && s.n*count > 2*cached {
			s.Prefetch(src.From(0, next), s.n, min(width, count-next), s.n*width*s.passes)
		}
		s.run(dst.From(0, j), src.From(0, j), width)
	})
}

// A strip transforms a few adjacent columns at once, by decimation in frequency.
// One pass of butterflies leaves radix shorter problems in scratch memory, and each
// is finished while it is in the cache. The last pass stores rows in their order.
type strip struct {
	engine
	n, radix int
	passes   int
	twiddles []complex128
	rest     *strip // for n/radix rows; nil if that is 1
	scratch  matrix // a row for each shorter problem
}

// newStrip returns a strip of up to width columns, whose length is the product of the radices.
func (e engine) newStrip(radices []int, width int, scale float64) *strip {
	s := &strip{engine: e, n: radices[0], radix: radices[0], passes: len(radices)}
	if len(radices) > 1 {
		s.rest = e.newStrip(radices[1:], width, 1)
		s.n *= s.rest.n
		s.scratch = newMatrix(s.radix, s.rest.n*roundUp(width, cacheLine))
	}
	if rough(s.radix) > 1 {
		s.twiddles = e.PrimeTable(s.radix, e.roots(s.radix, scale))
	} else if s.rest != nil || scale != 1 {
		s.twiddles = e.passTwiddles(s.n, s.radix, scale)
	}
	return s
}

// passTwiddles returns the twiddles for the first pass of a transform of length n.
func (e engine) passTwiddles(n, radix int, scale float64) []complex128 {
	twiddles := make([]complex128, n)
	for i := range twiddles {
		twiddles[i] = e.root(i/radix*(i%radix), n, scale)
	}
	return twiddles
}

// run transforms the columns of src into those of dst, which may be the same.
func (s *strip) run(dst, src matrix, width int) {
	if s.rest == nil {
		s.Pass(s.radix, &legs{Data: dst.Data, Leg: dst.Stride}, &legs{Data: src.Data, Leg: src.Stride}, 1, width, s.twiddles)
		return
	}
	m, stride := s.rest.n, roundUp(width, cacheLine)
	s.Pass(s.radix,
		&legs{Data: s.scratch.Data, Group: stride, Leg: s.scratch.Stride},
		&legs{Data: src.Data, Group: src.Stride, Leg: m * src.Stride},
		m, width, s.twiddles)
	if s.rest.rest == nil {
		s.Pass(m,
			&legs{Data: dst.Data, Group: dst.Stride, Leg: s.radix * dst.Stride},
			&legs{Data: s.scratch.Data, Group: s.scratch.Stride, Leg: stride},
			s.radix, width, s.rest.twiddles)
		return
	}
	for k := range s.radix {
		s.rest.run(every(dst, k, s.radix), matrix{Data: s.scratch.From(k, 0).Data, Stride: stride}, width)
	}
}
