package kernel

import "unsafe"

// Invariant: every T in this file is free of pointers, so any bytes are a valid
// T, and the processors that Parley supports load and store it at any address.

// elements returns the whole elements that b holds.
func elements[T any](b []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b))/unsafe.Sizeof(*new(T)))
}
