//go:build !amd64 || race || purego

package kernel

import "sync/atomic"

// StoreRelease stores value so that an atomic load that sees it also sees all
// that came before.
func StoreRelease(word *atomic.Uint32, value uint32) { word.Store(value) }
