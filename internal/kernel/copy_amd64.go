//go:build !purego && !race

package kernel

import "golang.org/x/sys/cpu"

// Inlined, copyLong would make Copy too large to inline.
//
//go:noinline
func copyLong(dst, src []byte) {
	if !cpu.X86.HasERMS {
		copy(dst, src)
		return
	}
	repMovsb(dst[:min(len(dst), len(src))], src)
}

// repMovsb copies len(dst) bytes.
//
//go:noescape
func repMovsb(dst, src []byte)
