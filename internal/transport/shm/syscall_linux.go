package shm

import (
	"cmp"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/parley-mpi/parley/internal/transport"
)

// Invariant: pointers become integers only in the argument lists of system
// calls, where the compiler keeps their objects alive and in place. A Span is
// laid out as an iovec.

const (
	futexWaitOp = 0
	futexWakeOp = 1
)

// futexWait sleeps while *word is value. It may return early, so its errors
// tell the caller nothing.
func futexWait(word *atomic.Uint32, value uint32, timeout time.Duration) {
	var limit *unix.Timespec
	if timeout != transport.Forever {
		limit = new(unix.NsecToTimespec(int64(timeout)))
	}
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWaitOp, uintptr(value), uintptr(unsafe.Pointer(limit)), 0, 0)
}

func futexWake(word *atomic.Uint32) {
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWakeOp, 1)
}

// processVM runs process_vm_readv or process_vm_writev on one buffer. The copy
// is short enough to keep the Go scheduler out of it, which would otherwise
// start a thread to take over, on a core that a peer is using.
func processVM(call uintptr, pid int, local []byte, there []transport.Span) error {
	here := unix.Iovec{Base: &local[0]}
	here.SetLen(len(local))
	n, _, errno := unix.RawSyscall6(call, uintptr(pid), uintptr(unsafe.Pointer(&here)), 1, uintptr(unsafe.Pointer(&there[0])), uintptr(len(there)), 0)
	switch {
	case errno != 0:
		return errno
	case int(n) < len(local):
		return unix.EFAULT
	}
	return nil
}

// mapAligned maps part of a file for good, where huge pages can serve it: at an
// address that is a multiple of their size.
func mapAligned(fd int, offset int64, size int) ([]byte, error) {
	if size <= 0 {
		return nil, unix.EINVAL
	}
	room, err := unix.Mmap(-1, 0, size+hugePage, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		return nil, err
	}
	memory := room[-addressOf(room)%hugePage:][:size:size]
	const flags = unix.MAP_SHARED | unix.MAP_NORESERVE | unix.MAP_FIXED
	if _, err := unix.MmapPtr(fd, offset, unsafe.Pointer(&memory[0]), uintptr(size), unix.PROT_READ|unix.PROT_WRITE, flags); err != nil {
		return nil, cmp.Or(err, unix.Munmap(room))
	}
	return memory, nil
}

// collapse asks for one huge page at a, which need not lie in any one object.
// It is advice, and the memory's contents stay as they are.
func collapse(a transport.Address) bool {
	_, _, errno := unix.Syscall(unix.SYS_MADVISE, uintptr(a), hugePage, unix.MADV_COLLAPSE)
	return errno == 0
}
