package kernel

import (
	"math/bits"
	"unsafe"
)

// Invariant: CopyStrided checks that every block lies inside its slice, and the
// loops below form no pointer outside a block. Like the types in unsafe.go, each
// W is free of pointers and needs no alignment.

// CopyStrided copies blocks of blockBytes each: block i goes from
// src[i*srcStride:] to dst[i*dstStride:]. No block of dst may overlap one of src.
// A negative stride walks its slice backwards, so that the last block starts it.
// CopyStrided panics, before it copies anything, if a size or count is negative
// or a block lies outside its slice.
func CopyStrided(dst []byte, dstStride int, src []byte, srcStride, blockBytes, blocks int) {
	if blockBytes|blocks < 0 {
		panic("kernel: CopyStrided with a negative block size or count")
	}
	if blockBytes == 0 || blocks == 0 {
		return
	}
	if !holds(dst, dstStride, blockBytes, blocks) || !holds(src, srcStride, blockBytes, blocks) {
		panic("kernel: CopyStrided with a block outside its slice")
	}
	dstFirst, srcFirst := max(0, (1-blocks)*dstStride), max(0, (1-blocks)*srcStride)
	d := cursor{unsafe.Pointer(&dst[dstFirst]), dstStride}
	s := cursor{unsafe.Pointer(&src[srcFirst]), srcStride}
	switch n := blockBytes; {
	case dstStride == n && srcStride == n:
		Copy(dst[:n*blocks], src[:n*blocks])
	case n == 1:
		moveWords[uint8](d, s, blocks)
	case n == 2:
		moveWords[uint16](d, s, blocks)
	case n < 4:
		moveEnds[uint16](d, s, n, blocks)
	case n == 4:
		moveWords[uint32](d, s, blocks)
	case n < 8:
		moveEnds[uint32](d, s, n, blocks)
	case n == 8:
		moveWords[uint64](d, s, blocks)
	case n < 16:
		moveEnds[uint64](d, s, n, blocks)
	case n == 16:
		moveWords[word16](d, s, blocks)
	case n <= 32:
		moveEnds[word16](d, s, n, blocks)
	case n <= 64:
		moveEnds[word32](d, s, n, blocks)
	case n <= 128:
		moveEnds[word64](d, s, n, blocks)
	default:
		for i := range blocks {
			Copy(dst[dstFirst+i*dstStride:][:n], src[srcFirst+i*srcStride:][:n])
		}
	}
}

// holds reports whether the farthest block ends inside b.
func holds(b []byte, stride, blockBytes, blocks int) bool {
	overflow, last := bits.Mul(uint(max(stride, -stride)), uint(blocks-1))
	return overflow == 0 && blockBytes <= len(b) && last <= uint(len(b)-blockBytes)
}

// The compiler moves these inline, where it would call memmove for a longer array.
type (
	word16 [16]byte
	word32 struct{ A, B word16 }
	word64 struct{ A, B, C, D word16 }
)

// A cursor is the address of a block, and the distance to the next.
type cursor struct {
	p      unsafe.Pointer
	stride int
}

func (c cursor) skip(blocks int) cursor {
	return cursor{unsafe.Add(c.p, blocks*c.stride), c.stride}
}

// moveWords copies blocks that are one W each. There is at least one.
func moveWords[W any](d, s cursor, blocks int) {
	for ; blocks > 4; blocks -= 4 {
		*(*W)(d.p) = *(*W)(s.p)
		*(*W)(d.skip(1).p) = *(*W)(s.skip(1).p)
		d, s = d.skip(2), s.skip(2)
		*(*W)(d.p) = *(*W)(s.p)
		*(*W)(d.skip(1).p) = *(*W)(s.skip(1).p)
		d, s = d.skip(2), s.skip(2)
	}
	for i := range blocks {
		*(*W)(d.skip(i).p) = *(*W)(s.skip(i).p)
	}
}

// moveEnds copies blocks that are one to two Ws long, as a W from each end.
func moveEnds[W any](d, s cursor, blockBytes, blocks int) {
	end := blockBytes - int(unsafe.Sizeof(*new(W)))
	for {
		*(*W)(d.p) = *(*W)(s.p)
		*(*W)(unsafe.Add(d.p, end)) = *(*W)(unsafe.Add(s.p, end))
		if blocks--; blocks == 0 {
			return
		}
		d, s = d.skip(1), s.skip(1)
	}
}
