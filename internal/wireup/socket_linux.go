package wireup

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// A socket is a Unix packet socket that waits in the runtime's poller. Package
// net would do, but it makes a program link dynamically and start slower.
type socket struct {
	file *os.File
	raw  syscall.RawConn
}

// openSocket makes a socket and has prepare bind or connect it to the abstract
// address name, which leaves nothing in the file system.
func openSocket(name string, prepare func(fd int, addr unix.Sockaddr) error) (*socket, error) {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("socket", err)
	}
	if err = prepare(fd, &unix.SockaddrUnix{Name: "@" + name}); err == nil {
		err = unix.SetNonblock(fd, true)
	}
	if err != nil {
		unix.Close(fd)
		return nil, err
	}
	return newSocket(fd), nil
}

func listenAt(name string) (*socket, error) {
	return openSocket(name, func(fd int, addr unix.Sockaddr) error {
		if err := unix.Bind(fd, addr); err != nil {
			return err
		}
		return unix.Listen(fd, MaxRanks)
	})
}

// newSocket takes over fd, which must not block.
func newSocket(fd int) *socket {
	file := os.NewFile(uintptr(fd), "launcher socket")
	raw, _ := file.SyscallConn() // fails only for a nil file
	return &socket{file, raw}
}

func (s *socket) close() { s.file.Close() }

// await repeats call whenever the socket is ready, until it does not ask to be
// tried again. Poll is the Read or Write method of a RawConn.
func await(poll func(func(uintptr) bool) error, call func(fd int) error) error {
	var callErr error
	if err := poll(func(fd uintptr) bool {
		callErr = call(int(fd))
		return !errors.Is(callErr, unix.EAGAIN)
	}); err != nil {
		return err
	}
	return callErr
}

func (s *socket) accept() (*socket, error) {
	var conn int
	if err := await(s.raw.Read, func(fd int) (err error) {
		conn, _, err = unix.Accept4(fd, unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK)
		return err
	}); err != nil {
		return nil, err
	}
	return newSocket(conn), nil
}

// trustedPeer returns the id of the process at the other end, or an error if
// it belongs to another user. An abstract address has no permissions, so this
// is what keeps a job's memory private.
func (s *socket) trustedPeer() (pid int, err error) {
	var peer *unix.Ucred
	if err := await(s.raw.Read, func(fd int) (err error) {
		peer, err = unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
		return err
	}); err != nil {
		return 0, err
	}
	if self := os.Geteuid(); int(peer.Uid) != self {
		return 0, fmt.Errorf("the other end belongs to user %d, and this end to user %d", peer.Uid, self)
	}
	return int(peer.Pid), nil
}

// send sends m, and with it a file unless that is nil.
func (s *socket) send(m message, file *os.File) error {
	var rights []byte
	if file != nil {
		rights = unix.UnixRights(int(file.Fd()))
	}
	packet := m.encode()
	return await(s.raw.Write, func(fd int) error {
		return unix.Sendmsg(fd, packet, rights, nil, unix.MSG_NOSIGNAL)
	})
}

// receive returns the next message. Any file that came with it is discarded.
func (s *socket) receive() (message, error) {
	m, _, err := s.receiveControl(nil)
	return m, err
}

// receiveFile returns the next message and the file that came with it, if any.
func (s *socket) receiveFile() (message, *os.File, error) {
	m, control, err := s.receiveControl(make([]byte, unix.CmsgSpace(4)))
	if err != nil || len(control) == 0 {
		return m, nil, err
	}
	parts, err := unix.ParseSocketControlMessage(control)
	if err != nil || len(parts) != 1 {
		return m, nil, errMalformed
	}
	fds, err := unix.ParseUnixRights(&parts[0])
	if err != nil || len(fds) != 1 {
		return m, nil, errMalformed
	}
	return m, os.NewFile(uintptr(fds[0]), "shared memory"), nil
}

func (s *socket) receiveControl(control []byte) (message, []byte, error) {
	packet := make([]byte, maxMessage)
	var n, controlLen int
	if err := await(s.raw.Read, func(fd int) (err error) {
		n, controlLen, _, _, err = unix.Recvmsg(fd, packet, control, unix.MSG_CMSG_CLOEXEC)
		return err
	}); err != nil {
		return message{}, nil, err
	}
	if n == 0 {
		return message{}, nil, io.EOF
	}
	m, err := decode(packet[:n])
	return m, control[:controlLen], err
}
