package layout

import (
	"errors"
	"iter"
	"math"
	"math/bits"
)

// MaxBytes bounds every size, extent and displacement, so that a few of them
// can be added without overflow.
const MaxBytes = math.MaxInt >> 3

var errTooLarge = errors.New("is larger than any memory")

// Measures are what the standard defines for a datatype, in bytes.
type Measures struct {
	Size               int // of the packed form
	LB, Extent         int // instances lie Extent apart
	TrueLB, TrueExtent int // of the bytes that are selected
}

// A Plan is a [Layout] compiled for one element type. It has no memory behind
// it: its offsets count from an origin, where the first of any number of
// instances lies.
type Plan struct {
	Measures
	// Elem is what the instances consist of. If that is not one type, it stands
	// for a whole instance.
	Elem *Type

	strip Strip // one instance
	tiles Strip // instances without end, from the first byte of the first
	types term

	align   int
	solid   bool // instances are short, and lie side by side from the origin on
	marked  bool // the bounds come from Resized, and stick
	repeats bool // some byte of an instance is known to be selected twice
	jumbled bool // some byte of an instance lies before one that is packed earlier
}

// product returns a*b, and whether that is within MaxBytes of zero.
func product(a, b int) (int, bool) {
	high, low := bits.Mul(uint(max(a, -a)), uint(max(b, -b)))
	return a * b, high == 0 && low <= MaxBytes
}

// Span returns the offsets between which count instances lie. It fails if count
// is negative or too large.
func (p *Plan) Span(count int) (low, high int, err error) {
	reach, near := product(count-1, p.Extent)
	size, small := product(count, p.Size)
	switch {
	case count < 0:
		return 0, 0, errors.New("has a negative count")
	case !near || !small:
		return 0, 0, errTooLarge
	case size == 0:
		return 0, 0, nil
	}
	return p.TrueLB + min(reach, 0), p.TrueLB + p.TrueExtent + max(reach, 0), nil
}

// Dense reports whether the first n packed bytes lie side by side, from TrueLB on.
func (p *Plan) Dense(n int) bool {
	return n == 0 || p.tiles.inner == nil && n <= p.tiles.Width
}

// SolidSize returns the size of an instance if they are elements of type elem that lie
// side by side from the origin on, and otherwise 0. P may be nil.
func (p *Plan) SolidSize(elem *Type) int {
	if p == nil || !p.solid || p.Elem != elem {
		return 0
	}
	return p.Size
}

// Ascends reports whether each of the first n packed bytes lies after the last.
func (p *Plan) Ascends(n int) bool { return !p.jumbled && (n <= p.Size || p.Extent >= p.TrueExtent) }

// Strips yields the n packed bytes that start at offset, in packed order.
func (p *Plan) Strips(offset, n int) iter.Seq[Strip] {
	return func(yield func(Strip) bool) { p.strips(p.strip.At, offset, n, yield) }
}

func (p *Plan) strips(first, offset, n int, yield func(Strip) bool) {
	if n > 0 {
		p.tiles.cut(first, offset, n, func(s Strip, parts []Strip) bool { return s.flatten(parts, yield) })
	}
}

// Runs is [Plan.Strips] block by block. It yields offsets and lengths.
func (p *Plan) Runs(offset, n int) iter.Seq2[int, int] { return runs(p.Strips(offset, n)) }

func runs(strips iter.Seq[Strip]) iter.Seq2[int, int] {
	return func(yield func(at, n int) bool) {
		for s := range strips {
			for i := range s.Count {
				if !yield(s.At+i*s.Stride, s.Width) {
					return
				}
			}
		}
	}
}

// Locate returns where a packed byte lies. The plan must not be empty.
func (p *Plan) Locate(offset int) (at int) {
	p.strips(p.strip.At, offset, 1, func(s Strip) bool { at = s.At; return false })
	return at
}

// Elements returns the number of values of basic types in the first n packed
// bytes, and whether those end with a whole one.
func (p *Plan) Elements(n int) (count int, whole bool) {
	if p.Size == 0 {
		return 0, n == 0
	}
	rest := p.types.of.prefix(n, func(t term) { count += t.count * t.of.values })
	return count, rest == 0
}

// Repeats reports whether the first n packed bytes are known to select some
// byte twice: they do if they outnumber the bytes that they span.
func (p *Plan) Repeats(n int) bool {
	return p.repeats || n > p.Size && n > p.TrueExtent+(n-1)/p.Size*max(p.Extent, -p.Extent)
}
