//go:build !amd64 || purego || race

package kernel

func copyLong(dst, src []byte) { copy(dst, src) }
