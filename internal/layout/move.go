package layout

import (
	"unsafe"

	"github.com/parley-mpi/parley/internal/kernel"
)

// Invariant: every block that this file visits is one of a Data's, and no
// pointer is formed outside such a block.

// A direction says whether bytes leave the scattered memory or enter it.
type direction bool

const (
	packing   direction = false
	unpacking direction = true
)

func (d Data) move(way direction, packed []byte) {
	d = d.Slice(0, len(packed))
	d.plan.tiles.cut(0, d.offset, d.size, func(s Strip) bool {
		way.move(s, unsafe.Add(d.base, s.At), packed, s.Width)
		packed = packed[s.Len():]
		return true
	})
}

// batchBytes bounds the blocks that are copied part by part, so that they stay
// in the first-level cache from one part to the next.
const batchBytes = 4 << 10

// move copies the blocks of s, which start at first, to or from packed, where
// they are pitch bytes apart.
func (way direction) move(s Strip, first unsafe.Pointer, packed []byte, pitch int) {
	if s.inner == nil {
		way.moveSolid(&s, first, packed, pitch)
		return
	}
	batch := max(batchBytes/s.Width, 1)
	for i := 0; i < s.Count; i += batch {
		blocks, start := min(batch, s.Count-i), i*pitch
		for _, part := range s.inner.strips {
			at := i*s.Stride + part.At
			if part.Count >= blocks {
				for j := range blocks {
					way.move(part, unsafe.Add(first, at+j*s.Stride), packed[start+j*pitch:], part.Width)
				}
			} else { // the longer loop goes inside: one field of many structs at a time
				across := Strip{Count: blocks, Stride: s.Stride, Width: part.Width, inner: part.inner}
				for j := range part.Count {
					way.move(across, unsafe.Add(first, at+j*part.Stride), packed[start+j*part.Width:], pitch)
				}
			}
			start += part.Len()
		}
	}
}

func (way direction) moveSolid(s *Strip, first unsafe.Pointer, packed []byte, pitch int) {
	reach := (s.Count - 1) * s.Stride
	memory := unsafe.Slice((*byte)(unsafe.Add(first, min(reach, 0))), max(reach, -reach)+s.Width)
	switch {
	case s.Count == 1 && way == packing:
		kernel.Copy(packed[:s.Width], memory)
	case s.Count == 1:
		kernel.Copy(memory, packed[:s.Width])
	case way == packing:
		kernel.CopyStrided(packed, pitch, memory, s.Stride, s.Width, s.Count)
	default:
		kernel.CopyStrided(memory, s.Stride, packed, pitch, s.Width, s.Count)
	}
}
