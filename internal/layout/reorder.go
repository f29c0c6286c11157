package layout

import (
	"encoding/binary"
	"unsafe"
)

// Invariant: reorder checks that the last number of each column lies inside it, and
// touches none beyond.

// reorder copies n numbers of 1, 2, 4 or 8 bytes, between native and big-endian order.
func reorder(dst, src column, width, n int) {
	_, _ = dst.bytes[(n-1)*dst.pitch+width-1], src.bytes[(n-1)*src.pitch+width-1]
	to, from := unsafe.Pointer(&dst.bytes[0]), unsafe.Pointer(&src.bytes[0])
	switch d, s := 0, 0; width {
	case 1:
		for ; n > 0; n, d, s = n-1, d+dst.pitch, s+src.pitch {
			dst.bytes[d] = src.bytes[s]
		}
	case 2:
		for ; n > 0; n, d, s = n-1, d+dst.pitch, s+src.pitch {
			binary.BigEndian.PutUint16((*[2]byte)(unsafe.Add(to, d))[:], binary.NativeEndian.Uint16((*[2]byte)(unsafe.Add(from, s))[:]))
		}
	case 4:
		for ; n > 0; n, d, s = n-1, d+dst.pitch, s+src.pitch {
			binary.BigEndian.PutUint32((*[4]byte)(unsafe.Add(to, d))[:], binary.NativeEndian.Uint32((*[4]byte)(unsafe.Add(from, s))[:]))
		}
	case 8:
		for ; n >= 4 && dst.pitch == 8 && src.pitch == 8; n, d, s = n-4, d+32, s+32 {
			x, y := (*[32]byte)(unsafe.Add(to, d)), (*[32]byte)(unsafe.Add(from, s))
			binary.BigEndian.PutUint64(x[:], binary.NativeEndian.Uint64(y[:]))
			binary.BigEndian.PutUint64(x[8:], binary.NativeEndian.Uint64(y[8:]))
			binary.BigEndian.PutUint64(x[16:], binary.NativeEndian.Uint64(y[16:]))
			binary.BigEndian.PutUint64(x[24:], binary.NativeEndian.Uint64(y[24:]))
		}
		for ; n > 0; n, d, s = n-1, d+dst.pitch, s+src.pitch {
			binary.BigEndian.PutUint64((*[8]byte)(unsafe.Add(to, d))[:], binary.NativeEndian.Uint64((*[8]byte)(unsafe.Add(from, s))[:]))
		}
	}
}
