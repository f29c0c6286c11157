package bare

import (
	"cmp"
	"io"
	"net"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A rawSocket waits in the kernel without telling Go's runtime, as a C program's does. Otherwise the
// runtime's threads stir at each packet, and on loopback that moves the rate by a third.
//
// The kernel is given only the bytes of a slice, for the length of one call.
type rawSocket int

// blocking returns a stream that replaces the socket.
func blocking(socket *net.TCPConn) (io.ReadWriteCloser, error) {
	if runtime.GOMAXPROCS(0) < 2 { // a goroutine rank would keep its peer from running
		return socket, nil
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return nil, err
	}
	var fd int
	failure := raw.Control(func(polled uintptr) { fd, err = unix.FcntlInt(polled, unix.F_DUPFD_CLOEXEC, 0) })
	if err := cmp.Or(failure, err); err != nil {
		return nil, err
	}
	// With a time limit, a call is not restarted after a signal, so the runtime can still preempt it.
	limit := &unix.Timeval{Usec: 100_000}
	if err := cmp.Or(socket.Close(), unix.SetNonblock(fd, false),
		unix.SetsockoptTimeval(fd, unix.SOL_SOCKET, unix.SO_RCVTIMEO, limit),
		unix.SetsockoptTimeval(fd, unix.SOL_SOCKET, unix.SO_SNDTIMEO, limit)); err != nil {
		unix.Close(fd)
		return nil, err
	}
	return rawSocket(fd), nil
}

func (s rawSocket) call(name string, trap uintptr, b []byte) (int, error) {
	for {
		n, _, errno := unix.RawSyscall(trap, uintptr(s), uintptr(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b)))
		switch errno {
		case 0:
			return int(n), nil
		case unix.EINTR, unix.EAGAIN:
			runtime.Gosched()
		default:
			return 0, os.NewSyscallError(name, errno)
		}
	}
}

func (s rawSocket) Read(b []byte) (int, error) {
	n, err := s.call("read", unix.SYS_READ, b)
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

func (s rawSocket) Write(b []byte) (written int, err error) {
	for n := 0; written < len(b) && err == nil; written += n {
		n, err = s.call("write", unix.SYS_WRITE, b[written:])
	}
	return written, err
}

func (s rawSocket) Close() error { return unix.Close(int(s)) }
