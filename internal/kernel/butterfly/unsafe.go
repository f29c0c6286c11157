package butterfly

import (
	"unsafe"

	"github.com/parley-mpi/parley/internal/kernel"
)

// Invariant: no address in this file becomes a pointer again, and a complex128
// is two float64s, with their alignment.

func address(x []complex128) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(x))) }

const line = 64 // bytes, in the cache

// Make returns n zeros that begin on a cache line.
func Make(n int) []complex128 {
	x := make([]complex128, n+line/elementSize)
	skip := int(-address(x) % line / elementSize)
	return x[skip:][:n:n]
}

// Claim asks for the right to write x, which takes its cache lines from other cores.
func Claim(x []complex128) {
	kernel.PrefetchWrite((*byte)(unsafe.Pointer(unsafe.SliceData(x))), len(x)*elementSize/line)
}

// Askew reports whether x and y share memory without beginning at the same place.
func Askew(x, y []complex128) bool {
	a, b := address(x), address(y)
	return len(x) > 0 && len(y) > 0 && a != b && a < b+uintptr(len(y))*elementSize && b < a+uintptr(len(x))*elementSize
}

// Pairs returns the memory of x as complex numbers.
func Pairs(x []float64) []complex128 {
	return unsafe.Slice((*complex128)(unsafe.Pointer(unsafe.SliceData(x))), len(x)/2)
}
