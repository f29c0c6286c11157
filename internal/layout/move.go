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
	d.plan.tiles.cut(0, d.offset, d.size, func(s Strip, parts []Strip) bool {
		way.move(s, parts, unsafe.Add(d.base, s.At), packed, s.Width)
		packed = packed[s.Len():]
		return true
	})
}

const (
	// batchBytes bounds the blocks that are copied part by part, so that they stay
	// in the first-level cache from one part to the next.
	batchBytes = 4 << 10
	// Fewer blocks than this do not repay the start of a strided copy.
	fewBlocks = 4
)

// move copies the blocks of s, which start at first, to or from packed, where
// they are pitch bytes apart.
func (way direction) move(s Strip, parts []Strip, first unsafe.Pointer, packed []byte, pitch int) {
	if parts == nil {
		way.moveSolid(&s, first, packed, pitch)
		return
	}
	batch := max(batchBytes/s.Width, 1)
	for i := 0; i < s.Count; i += batch {
		blocks, start := min(batch, s.Count-i), i*pitch
		if blocks < fewBlocks {
			for j := i; j < i+blocks; j++ {
				way.moveParts(parts, unsafe.Add(first, j*s.Stride), packed[j*pitch:])
			}
			continue
		}
		for k := range parts {
			part := &parts[k]
			if at := i*s.Stride + part.At; part.Count >= blocks {
				for j := range blocks {
					way.move(*part, part.parts(), unsafe.Add(first, at+j*s.Stride), packed[start+j*pitch:], part.Width)
				}
			} else { // the longer loop goes inside: one field of many structs at a time
				across := Strip{Count: blocks, Stride: s.Stride, Width: part.Width}
				for j := range part.Count {
					way.move(across, part.parts(), unsafe.Add(first, at+j*part.Stride), packed[start+j*part.Width:], pitch)
				}
			}
			start += part.Len()
		}
	}
}

// moveParts copies one scattered block, such as an irregular list of runs.
func (way direction) moveParts(parts []Strip, origin unsafe.Pointer, packed []byte) {
	done := 0
	for i := range parts {
		part := &parts[i]
		n := part.Width
		if part.inner != nil || part.Count >= fewBlocks {
			way.move(*part, part.parts(), unsafe.Add(origin, part.At), packed[done:], n)
			done += part.Len()
			continue
		}
		for at, left := part.At, part.Count; left > 0; at, left = at+part.Stride, left-1 {
			src, dst := unsafe.Add(origin, at), unsafe.Pointer(&packed[done : done+n][0])
			if done += n; way == unpacking {
				src, dst = dst, src
			}
			switch { // a call would take several times as long as a short run
			case uint(n-8) <= 8:
				moveEnds[[8]byte](dst, src, n)
			case uint(n-16) <= 16:
				moveEnds[[16]byte](dst, src, n)
			case uint(n-4) <= 4:
				moveEnds[[4]byte](dst, src, n)
			default:
				copy(unsafe.Slice((*byte)(dst), n), unsafe.Slice((*byte)(src), n))
			}
		}
	}
}

// moveEnds copies n bytes, which are one to two times the size of W.
func moveEnds[W any](dst, src unsafe.Pointer, n int) {
	first := *(*W)(src)
	last := n - int(unsafe.Sizeof(first))
	*(*W)(dst), *(*W)(unsafe.Add(dst, last)) = first, *(*W)(unsafe.Add(src, last))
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
