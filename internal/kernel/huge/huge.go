// Package huge allocates matrices and long lists on huge pages. Without them a walk down a
// column misses the TLB in every row, and a stream stalls at every page.
//
// Invariant: addresses here are only compared and measured, and the bytes of a
// slice are only named to the system, never read.
package huge

import "unsafe"

const (
	cacheLine = 64
	hugePage  = 2 << 20
)

// Make returns n zeros that start at a cache line, on huge pages if there are
// enough of them and the system has some.
func Make[T ~float32 | ~float64 | ~int32 | ~uint64](n int) []T {
	size := int(unsafe.Sizeof(T(0)))
	x := make([]T, n+cacheLine/size)
	return advise(x[gap(x, cacheLine)/size:][:n:n])
}

// List is Make for elements of any type, without the alignment. A long list that
// is written once would otherwise cost more in page faults than in work.
func List[T any](n int) []T { return advise(make([]T, n)) }

func advise[T any](x []T) []T {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(x))), len(x)*int(unsafe.Sizeof(x[0])))
	if skip := gap(x, hugePage); len(bytes)-skip >= hugePage {
		adviseHugePages(bytes[skip:][:(len(bytes)-skip)&^(hugePage-1)])
	}
	return x
}

// gap returns the bytes from the start of x to the next multiple of a power of two.
func gap[T any](x []T, unit uintptr) int {
	return int(-uintptr(unsafe.Pointer(unsafe.SliceData(x))) & (unit - 1))
}
