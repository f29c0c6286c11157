package layout

import (
	"fmt"
	"iter"
	"math"
	"unsafe"

	"github.com/parley-mpi/parley/internal/kernel"
)

// Invariant: a Data's base points at its first byte, or if it has a plan, at the
// plan's. All its bytes lie in one piece of memory without pointers. Only Of and
// Select make one from scratch, and Slice only narrows it. The caller of Raw
// vouches for the same.

// Data is a sequence of bytes that may lie scattered in memory. Offsets and
// lengths refer to its packed form. The zero Data is empty.
type Data struct {
	base   unsafe.Pointer
	plan   *Plan // nil if the bytes are contiguous
	offset int   // where these bytes start in the plan's packed form
	size   int
}

// Of returns the memory of x. The caller must check [Type.Err] before anything
// is unpacked into it.
func Of[T any](x []T) Data { return WholeOf(x).Data() }

// As is the inverse of [Of], for suitably aligned memory and a T without
// pointers and of nonzero size.
func As[T any](memory []byte) []T {
	first := (*T)(unsafe.Pointer(unsafe.SliceData(memory)))
	return unsafe.Slice(first, len(memory)/int(unsafe.Sizeof(*first)))
}

// Select returns count instances of p, whose origin is so many bytes into the
// contiguous memory. An error is a phrase that needs a subject.
func (p *Plan) Select(memory Data, origin, count int) (Data, error) {
	low, high, err := p.Span(count)
	switch {
	case err != nil || low == high:
		return Data{}, err
	case origin < -low || origin > memory.size-high:
		return Data{}, fmt.Errorf("spans bytes %d to %d of %d", origin+low, origin+high, memory.size)
	}
	return p.place(memory.base, origin, count), nil
}

// Raw is a Select that does not know the bounds of the memory.
func (p *Plan) Raw(origin unsafe.Pointer, count int) (Data, error) {
	if low, high, err := p.Span(count); err != nil || low == high {
		return Data{}, err
	}
	return p.place(origin, 0, count), nil
}

// Solid is the quick form of Raw, for the plainest plans. Otherwise it fails.
func (p *Plan) Solid(origin unsafe.Pointer, count int) (w Whole, ok bool) {
	if p == nil || !p.solid || uint(count-1) >= math.MaxInt32 {
		return w, false
	}
	return Whole{base: origin, size: count * p.Size}, true
}

func (p *Plan) place(memory unsafe.Pointer, origin, count int) Data {
	d := Data{base: unsafe.Add(memory, origin+p.strip.At), size: count * p.Size}
	if !p.Dense(d.size) || p.Elem.Partial { // Accepts needs the plan of a mixture
		d.plan = p
	}
	return d
}

// TypedAs returns the contiguous d in a form that accepts what e does.
func (d Data) TypedAs(e Data) Data {
	if e.plan != nil && e.plan.Elem.Partial {
		d.plan = e.plan.Elem.densePlan(1)
	}
	return d
}

// Strips yields the memory of d in packed order. Offsets count from d's base,
// which is the first byte of what it was sliced from, or if d is contiguous, its own.
func (d Data) Strips() iter.Seq[Strip] {
	return func(yield func(Strip) bool) {
		if d.plan != nil {
			d.plan.strips(0, d.offset, d.size, yield)
		} else if d.size > 0 {
			yield(Strip{Count: 1, Width: d.size})
		}
	}
}

// Runs is [Data.Strips] block by block. It yields offsets and lengths.
func (d Data) Runs() iter.Seq2[int, int] { return runs(d.Strips()) }

// typeID returns the address of the descriptor of v's type, which is the first
// word of an interface value. Descriptors neither move nor die.
func typeID(v any) uintptr { return *(*uintptr)(unsafe.Pointer(&v)) }

// A Whole is a Data that has not been sliced. It is a word shorter, so that a
// struct of it and a pointer still travels in registers.
type Whole struct {
	base unsafe.Pointer
	plan *Plan
	size int
}

// WholeOf is [Of] for a Whole.
func WholeOf[T any](x []T) Whole {
	return Whole{base: unsafe.Pointer(unsafe.SliceData(x)), size: len(x) * int(unsafe.Sizeof(x[0]))}
}

// Whole returns d, which must start where its layout does.
func (d Data) Whole() Whole {
	if d.offset != 0 {
		panic("layout: not whole")
	}
	return Whole{d.base, d.plan, d.size}
}

// Len and Contiguous are those of [Data].
func (w Whole) Len() int         { return w.size }
func (w Whole) Contiguous() bool { return w.plan == nil }

// Data is the inverse of [Data.Whole].
func (w Whole) Data() Data { return Data{base: w.base, plan: w.plan, size: w.size} }

// Len returns the number of bytes.
func (d Data) Len() int { return d.size }

// Contiguous reports whether the bytes lie side by side in memory.
func (d Data) Contiguous() bool { return d.plan == nil }

// Bytes returns the memory of d, or nil if d is not contiguous.
func (d Data) Bytes() []byte {
	if d.plan != nil {
		return nil
	}
	return unsafe.Slice((*byte)(d.base), d.size)
}

// Slice returns the n bytes of d that start at offset.
func (d Data) Slice(offset, n int) Data {
	if uint(offset) > uint(d.size) || uint(n) > uint(d.size-offset) {
		panic("layout: slice out of range")
	}
	if d.plan != nil {
		d.offset += offset
	} else if n > 0 { // a pointer past the end would keep the wrong object alive
		d.base = unsafe.Add(d.base, offset)
	}
	d.size = n
	return d
}

// Pack fills dst with the first len(dst) bytes of d.
func (d Data) Pack(dst []byte) {
	if d.plan != nil {
		d.move(packing, dst)
		return
	}
	kernel.Copy(dst, unsafe.Slice((*byte)(d.base), d.size)[:len(dst)])
}

// Word returns the memory of d if that is a single 8-byte word, and otherwise
// nil. Copying it takes one instruction, where Pack takes two calls.
func (d Data) Word() *[8]byte {
	if d.size != 8 || d.plan != nil {
		return nil
	}
	return (*[8]byte)(d.base)
}

// Unpack stores src as the first len(src) bytes of d.
func (d Data) Unpack(src []byte) {
	if d.plan != nil {
		d.move(unpacking, src)
		return
	}
	kernel.Copy(unsafe.Slice((*byte)(d.base), d.size)[:len(src)], src)
}

// Same reports whether d and e start with the same bytes in the same order.
func (d Data) Same(e Data) bool {
	return d.base == e.base && d.offset == e.offset &&
		(d.plan == e.plan || d.plan != nil && e.plan != nil && d.plan.tiles.equal(e.plan.tiles))
}

// Overlaps reports whether d and e may share a byte. It never misses one, and it
// knows that the columns of a matrix and the faces of an array share none.
func (d Data) Overlaps(e Data) bool {
	if d.size == 0 || e.size == 0 {
		return false
	}
	a, b := uintptr(d.base), uintptr(e.base)
	if d.plan == nil && e.plan == nil {
		return a < b+uintptr(e.size) && b < a+uintptr(d.size)
	}
	return d.footprint(0).meets(e.footprint(int(b - a)))
}

// Repeats reports whether d is known to cover some byte of memory more than once.
func (d Data) Repeats() bool { return d.plan != nil && d.plan.Repeats(d.offset+d.size) }

// Copy copies src to dst, which have one length and are the same or disjoint.
func Copy(dst, src Data) {
	switch {
	case dst.Same(src):
	case src.Contiguous():
		dst.Unpack(src.Bytes())
	case dst.Contiguous():
		src.Pack(dst.Bytes())
	default:
		var staging [4096]byte
		for at := 0; at < src.size; at += len(staging) {
			piece := staging[:min(len(staging), src.size-at)]
			src.Slice(at, len(piece)).Pack(piece)
			dst.Slice(at, len(piece)).Unpack(piece)
		}
	}
}
