package fft

import "github.com/parley-mpi/parley/internal/kernel/butterfly"

const (
	maxShort  = 32      // the longest rows that are transformed as columns
	maxDirect = 1 << 13 // the longest that are transformed without being folded into a matrix
)

// newRows returns a transform of rows of n elements, times scale, which is 1 if n is.
func (e engine) newRows(n int, scale float64) transform {
	switch {
	case n == 1:
		return identity{}
	case !smooth(n):
		if suitsRader(n) {
			return e.newRader(n, scale)
		}
		return e.newBluestein(n, scale)
	case n > maxDirect:
		return e.newFolded(n, scale)
	}
	var d *direct
	if radices := e.rowRadices(n); radices != nil {
		if d = e.newDirect(n, radices, scale); n > maxShort {
			return d
		}
	}
	return &shortRows{e.newStrip(factorize(n, e.Radices()), shortBlock, scale), newMatrix(n, shortBlock), d}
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
	scratch  []complex128
}

func (e engine) newDirect(n int, radices []int, scale float64) *direct {
	r := radices[0]
	twiddles := e.SpreadTwiddles(r, n/r, func(i, k int) complex128 { return e.root(i*k, n, scale) })
	return &direct{e, n, r, twiddles, e.newStrip(radices[1:], r, 1), butterfly.Make(n)}
}

func (d *direct) run(dst, src matrix, count int) {
	// The processor's own prefetching keeps up with short rows.
	prefetch := d.n >= 256 && d.n*count > cached
	for i := range count {
		if prefetch && i+1 < count {
			d.Prefetch(src.From(i+1, 0), 1, d.n, d.n*(1+d.rest.passes))
		}
		d.Spread(d.radix, d.scratch, src.Row(i, d.n), d.n/d.radix, d.twiddles)
		d.finish(dst.Row(i, d.n), d.scratch)
	}
}

// finish runs the passes after the first.
func (d *direct) finish(dst, src []complex128) {
	d.rest.run(packed(dst, d.radix), packed(src, d.radix), d.radix)
}

// shortRows transposes blocks of rows, so that each has a lane of the vectors.
type shortRows struct {
	*strip
	block matrix
	few   *direct // for fewer rows than lanes; nil if they are too short for that
}

const shortBlock = 32

func (s *shortRows) run(dst, src matrix, count int) {
	if count < s.Lanes() && s.few != nil {
		s.few.run(dst, src, count)
		return
	}
	if count == 1 {
		s.strip.run(packed(dst.Data, 1), packed(src.Data, 1), 1)
		return
	}
	inBlocks(count, shortBlock, func(i, count int) {
		s.Transpose(s.block, src.From(i, 0), count, s.n)
		s.strip.run(s.block, s.block, count)
		s.Transpose(dst.From(i, 0), s.block, s.n, count)
	})
}
