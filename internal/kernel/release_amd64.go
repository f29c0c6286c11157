//go:build !race && !purego

package kernel

import (
	"sync/atomic"
	"unsafe"
)

// Invariant: on amd64 a store becomes visible after all earlier loads and
// stores, and the compiler keeps memory operations in program order.

// StoreRelease stores value so that an atomic load that sees it also sees all
// that came before. Unlike an atomic store, it may be overtaken by later loads,
// and so it does not wait for the cache line.
func StoreRelease(word *atomic.Uint32, value uint32) { *(*uint32)(unsafe.Pointer(word)) = value }
