package kernel

// longCopy is the length from which a string instruction repays its start-up.
const longCopy = 1024

// Copy copies src to dst, which has the same length and does not overlap it.
// On amd64 a long copy uses REP MOVSB, which beats the built-in into cache lines
// that another core holds.
func Copy(dst, src []byte) {
	if len(src) < longCopy {
		copy(dst, src)
	} else {
		copyLong(dst, src)
	}
}
