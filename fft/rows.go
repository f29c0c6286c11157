package fft

import "github.com/parley-mpi/parley/internal/kernel/butterfly"

const (
	maxShort     = 32      // the longest columns that are transformed where they lie, however few
	maxDirect    = 1 << 13 // the longest rows that are transformed without being folded into a matrix
	minFold      = 16      // the fewest rows for which that pays
	maxBrief     = 256     // the longest rows for which setting up the passes is much of the time
	maxButterfly = 16      // the longest for which one butterfly, in one lane, is sooner than two passes of vectors
	maxNarrow    = 43      // the greatest prime that one lane transforms sooner than a convolution does
)

// newRows returns a transform of rows of n elements, times scale, which is 1 if n is.
func (e engine) newRows(n int, scale float64) transform {
	switch {
	case n == 1:
		return identity{}
	case n > maxDirect && squarest(n) >= minFold:
		return e.newFolded(n, scale)
	case !smooth(n):
		return e.newConvolution(n, scale)
	}
	if radices := e.rowRadices(n); radices != nil {
		d := e.newDirect(n, radices, scale)
		switch {
		case n > maxBrief || len(radices) > 3:
			return d
		case n > maxButterfly:
			return e.newBrief(n, d, d)
		}
		return e.newBrief(n, e.newShortRows(n, scale), d)
	}
	s := e.newShortRows(n, scale)
	if rough(n) > maxNarrow {
		s.few = e.newConvolution(n, scale)
	} else if s.passes <= 2 {
		return e.newBrief(n, s, s)
	}
	return s
}

// brief has a routine for a single row.
type brief struct {
	one  *butterfly.Routine
	many transform
}

func (e engine) newBrief(n int, one, many transform) transform {
	if r := e.Record(n, func(dst, src []complex128) { runOne(one, dst, src) }); r != nil {
		return &brief{r, many}
	}
	return many
}

func (b *brief) run(dst, src matrix, count int) {
	if count == 1 {
		b.one.Run(dst.Data, src.Data)
	} else {
		b.many.run(dst, src, count)
	}
}

type identity struct{}

func (identity) run(dst, src matrix, count int) { copyRows(dst, src, count, 1) }

// direct is Stockham's algorithm. Its first pass leaves the shorter problems side
// by side, as the columns of a strip, and their results are then in order.
type direct struct {
	engine
	n, radix int
	twiddles []complex128
	rest     *strip
	scratch  matrix
	block    int // its rows
}

func (e engine) newDirect(n int, radices []int, scale float64) *direct {
	r, block := radices[0], max(1, 512/n)
	twiddles := e.SpreadTwiddles(r, n/r, func(i, k int) complex128 { return e.root(i*k, n, scale) })
	return &direct{e, n, r, twiddles, e.newStrip(radices[1:], r, 1), newMatrix(block, n), block}
}

func (d *direct) run(dst, src matrix, count int) {
	// The processor's own prefetching keeps up with short rows.
	prefetch := d.n >= 256 && d.n*count > cached
	for i := 0; i < count; i += d.block {
		rows, from := min(d.block, count-i), src.From(i, 0)
		if next := i + rows; prefetch && next < count {
			d.Prefetch(src.From(next, 0), min(rows, count-next), d.n, rows*d.n*(1+d.rest.passes))
		}
		d.Spread(d.radix, &d.scratch, &from, rows, d.rest.n, d.twiddles)
		d.finish(dst.From(i, 0), d.scratch, rows)
	}
}

// finish runs the passes after the first, on so many rows.
func (d *direct) finish(dst, src matrix, rows int) {
	if last := d.rest; last.rest == nil {
		d.Pass(last.radix,
			&legs{Data: dst.Data, Group: dst.Stride, Leg: d.radix},
			&legs{Data: src.Data, Group: src.Stride, Leg: d.radix},
			rows, d.radix, last.twiddles)
		return
	}
	for i := range rows {
		d.rest.run(packed(dst.Row(i, d.n), d.radix), packed(src.Row(i, d.n), d.radix), d.radix)
	}
}

// shortRows takes rows whose factors do not fill vectors. It transposes blocks of them, so that each has a lane.
type shortRows struct {
	*strip
	block matrix
	few   transform // for fewer rows than lanes, unless it is nil
}

const shortBlock = 32

func (e engine) newShortRows(n int, scale float64) *shortRows {
	return &shortRows{strip: e.newStrip(factorize(n, e.Radices()), shortBlock, scale), block: newMatrix(n, shortBlock)}
}

func (s *shortRows) run(dst, src matrix, count int) {
	switch {
	case count == 0: // a pass needs a butterfly
	case count < s.Lanes() && s.few != nil:
		s.few.run(dst, src, count)
	case s.rest == nil && s.twiddles == nil && s.n <= 8:
		// With so few legs, one lane costs less than the transposes.
		s.Pass(s.n, &legs{Data: dst.Data, Group: dst.Stride, Leg: 1}, &legs{Data: src.Data, Group: src.Stride, Leg: 1}, count, 1, nil)
	case count < s.Lanes():
		for i := range count {
			s.strip.run(packed(dst.From(i, 0).Data, 1), packed(src.From(i, 0).Data, 1), 1)
		}
	default:
		inBlocks(count, shortBlock, func(i, count int) {
			s.Transpose(s.block, src.From(i, 0), count, s.n)
			s.strip.run(s.block, s.block, count)
			s.Transpose(dst.From(i, 0), s.block, s.n, count)
		})
	}
}
