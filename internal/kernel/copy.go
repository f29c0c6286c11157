package kernel

// Copy copies src to dst, which has the same length and does not overlap it.
func Copy(dst, src []byte) { copy(dst, src) }

// CopyStrided copies blocks of blockBytes each: block i goes from
// src[i*srcStride:] to dst[i*dstStride:].
func CopyStrided(dst []byte, dstStride int, src []byte, srcStride, blockBytes, blocks int) {
	for i := range blocks {
		copy(dst[i*dstStride:][:blockBytes], src[i*srcStride:][:blockBytes])
	}
}
