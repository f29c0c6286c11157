package kernel

import "reflect"

// Goroutine ranks share a heap, where what one writes for each message could lie
// beside what another uses. Processors fetch cache lines in pairs.
const apart = 128

// Apart is padding for both ends of such a struct.
type Apart [apart]byte

// MakeApart returns an empty slice for such a purpose. Its array has lines of its
// own, as the allocator aligns a power of two.
func MakeApart[T any]() []T {
	size, bytes := int(reflect.TypeFor[T]().Size()), apart
	for bytes < 2*size {
		bytes *= 2
	}
	return make([]T, 0, bytes/size)
}
