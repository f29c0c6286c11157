package mpi

import (
	"cmp"
	"fmt"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport/shm"
)

// checkRoom refuses to allocate n elements that the host cannot hold, which
// would end the process. Every length that comes from a peer passes through it.
func checkRoom(n int, elem *layout.Type) error {
	const anyHost = 16 << 20 // bytes, for which it is not worth asking
	size := max(elem.Size, 1)
	if uint(n) <= uint(anyHost/size) {
		return nil
	}
	if limit := cmp.Or(shm.HostMemory(), 1<<40); n < 0 || n > limit/size {
		return fmt.Errorf("%w: %d %v, where the host has room for %d bytes", ErrSize, n, elem.Go, limit)
	}
	return nil
}

// roomFor returns n elements, or if it cannot, nil and the error of [checkRoom].
func roomFor[T any](n int) ([]T, error) {
	if err := checkRoom(n, layout.TypeFor[T]()); err != nil {
		return nil, err
	}
	return make([]T, n), nil
}
