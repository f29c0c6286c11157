//go:build !purego

package tcp

import (
	"cmp"
	"io"
	"net"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Invariant: pointers become integers only in the argument lists of system
// calls, where the compiler keeps their objects alive and in place.

// A socket never blocks, so its calls need not tell Go's scheduler.
type socket struct {
	fd    int
	index int32 // of its stream
}

// newSocket takes over conn. The copy of its descriptor is unknown to Go's poller.
func newSocket(conn *net.TCPConn) (*socket, error) {
	defer conn.Close()
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, err
	}
	s := new(socket)
	closed := raw.Control(func(fd uintptr) { s.fd, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	return s, cmp.Or(closed, err)
}

// read fills first and then second. It returns 0 if nothing has arrived.
func (s *socket) read(first, second []byte) (int, error) {
	n, errno := s.transfer(unix.SYS_RECVFROM, unix.SYS_RECVMSG, first, second)
	if n == 0 && errno == 0 {
		return 0, io.EOF
	}
	return outcome(n, errno)
}

// write sends as much of first and then second as there is room for.
func (s *socket) write(first, second []byte) (int, error) {
	return outcome(s.transfer(unix.SYS_SENDTO, unix.SYS_SENDMSG, first, second))
}

// transfer makes the cheaper call if one of the buffers is empty.
func (s *socket) transfer(one, two uintptr, first, second []byte) (n uintptr, errno unix.Errno) {
	const flags = unix.MSG_DONTWAIT | unix.MSG_NOSIGNAL
	if len(first) == 0 {
		first, second = second, nil
	}
	if len(second) == 0 {
		n, _, errno = unix.RawSyscall6(one, uintptr(s.fd), uintptr(unsafe.Pointer(&first[0])), uintptr(len(first)), flags, 0, 0)
		return n, errno
	}
	parts := [2]unix.Iovec{{Base: &first[0]}, {Base: &second[0]}}
	parts[0].SetLen(len(first))
	parts[1].SetLen(len(second))
	message := unix.Msghdr{Iov: &parts[0], Iovlen: 2}
	n, _, errno = unix.RawSyscall(two, uintptr(s.fd), uintptr(unsafe.Pointer(&message)), flags)
	return n, errno
}

func outcome(n uintptr, errno unix.Errno) (int, error) {
	switch errno {
	case 0:
		return int(n), nil
	case unix.EAGAIN, unix.EINTR:
		return 0, nil
	}
	return 0, errno
}

// room returns about how much a write would take.
func (s *socket) room() int {
	var memory [unix.SK_MEMINFO_VARS]uint32
	size := uint32(unsafe.Sizeof(memory))
	_, _, _ = unix.RawSyscall6(unix.SYS_GETSOCKOPT, uintptr(s.fd), unix.SOL_SOCKET, unix.SO_MEMINFO, // which on failure leaves zeros
		uintptr(unsafe.Pointer(&memory)), uintptr(unsafe.Pointer(&size)), 0)
	return (int(memory[unix.SK_MEMINFO_SNDBUF]) - int(memory[unix.SK_MEMINFO_WMEM_QUEUED])) / 8 * 7
}

// flushed reports whether the kernel has all that was written.
func (*socket) flushed() bool { return true }

// unacknowledged reports whether the kernel still holds bytes for the peer, and
// if it has asked again and again, for how long it has had no answer.
func (s *socket) unacknowledged() (some bool, silence time.Duration) {
	info, err := unix.GetsockoptTCPInfo(s.fd, unix.IPPROTO_TCP, unix.TCP_INFO)
	if err != nil {
		return false, 0
	}
	if info.Retransmits >= 2 || info.Probes >= 2 {
		silence = time.Duration(info.Last_ack_recv) * time.Millisecond
	}
	return info.Unacked > 0 || info.Notsent_bytes > 0, silence
}

func (s *socket) close() { unix.Close(s.fd) }

// epollNow returns the events of an epoll descriptor without waiting.
func epollNow(fd int, events []unix.EpollEvent) []unix.EpollEvent {
	n, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(fd), uintptr(unsafe.Pointer(&events[0])), uintptr(len(events)), 0, 0, 0)
	if errno != 0 {
		return nil
	}
	return events[:n]
}
