package shm

import (
	"unsafe"

	"github.com/parley-mpi/parley/internal/transport"
)

// Invariant: an address given to bytesAt lies in a buffer of this process that
// was passed to Expose, whose caller keeps it alive. Such a buffer is on the
// heap or outside Go's memory, and neither ever moves.

func addressOf(buf []byte) transport.Address {
	return transport.Address(uintptr(unsafe.Pointer(unsafe.SliceData(buf))))
}

func bytesAt(a transport.Address, n int) []byte {
	address := uintptr(a)
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), n)
}
