package kernel

import "unsafe"

// Invariant: every T in this file is free of pointers, so any bytes are a valid
// T, and the processors that Parley supports load and store it at any address.

// elements returns the whole elements that b holds.
func elements[T any](b []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b))/unsafe.Sizeof(*new(T)))
}

// structOf returns the offset of the index in a Go struct of a V and an I, and
// the size of that struct.
func structOf[V, I any]() (indexAt, size int) {
	var pair struct {
		value V
		index I
	}
	return int(unsafe.Offsetof(pair.index)), int(unsafe.Sizeof(pair))
}
