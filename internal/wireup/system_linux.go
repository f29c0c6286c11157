//go:build !portable

package wireup

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
)

const canShareMemory = true

// socketAddress returns an abstract address, which leaves nothing in the file
// system.
func socketAddress(name string) (*net.UnixAddr, error) {
	return &net.UnixAddr{Net: "unix", Name: "@" + name}, nil
}

func removeIfStale(string) {}

// trustedPeer returns the id of the process at the other end, or an error if
// it belongs to another user. An abstract address has no permissions, so this
// is what keeps a job's memory and key private.
func (s *socket) trustedPeer() (pid int, err error) {
	raw, err := s.SyscallConn()
	if err != nil {
		return 0, err
	}
	var peer *unix.Ucred
	if err := raw.Control(func(fd uintptr) { peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) }); err != nil {
		return 0, err
	}
	if err != nil {
		return 0, err
	}
	if self := os.Geteuid(); int(peer.Uid) != self {
		return 0, fmt.Errorf("the other end belongs to user %d, and this end to user %d", peer.Uid, self)
	}
	return int(peer.Pid), nil
}

func (s *socket) writeWithFile(b []byte, file *os.File) error {
	n, _, err := s.WriteMsgUnix(b, unix.UnixRights(int(file.Fd())), nil)
	if err == nil && n < len(b) {
		_, err = s.Write(b[n:])
	}
	return err
}

// Read keeps a file that comes along.
func (s *socket) Read(b []byte) (int, error) {
	control := make([]byte, unix.CmsgSpace(4))
	n, controlLen, _, _, err := s.ReadMsgUnix(b, control)
	if err != nil {
		return 0, err
	}
	if parts, _ := unix.ParseSocketControlMessage(control[:controlLen]); len(parts) > 0 {
		fds, _ := unix.ParseUnixRights(&parts[0])
		for _, fd := range fds {
			s.memory = os.NewFile(uintptr(fd), "shared memory")
		}
	}
	if n == 0 {
		return 0, io.EOF
	}
	return n, nil
}

// newMemory returns an empty anonymous file. It cannot shrink, so no rank can
// pull mapped pages from under another.
func newMemory() (*os.File, error) {
	fd, err := unix.MemfdCreate("parley", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, fmt.Errorf("creating shared memory: %w", err)
	}
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK); err != nil {
		unix.Close(fd)
		return nil, fmt.Errorf("sealing shared memory: %w", err)
	}
	return os.NewFile(uintptr(fd), "shared memory"), nil
}

// allowAccess lets a process and its descendants read this one's memory, which
// Yama otherwise denies. Without Yama the call fails and is not needed.
func allowAccess(ancestor int) { _ = unix.Prctl(unix.PR_SET_PTRACER, uintptr(ancestor), 0, 0, 0) }

// commonAncestor returns the nearest process from which all the given ones
// descend, or 0 if none can be seen.
func commonAncestor(pids []int) int {
	var line []int // the first one's ancestors that may be common, nearest first
	for pid := pids[0]; pid != 0; pid = parentOf(pid) {
		line = append(line, pid)
	}
	for _, pid := range pids {
		for pid != 0 && !slices.Contains(line, pid) {
			pid = parentOf(pid)
		}
		if pid == 0 {
			return 0
		}
		line = line[slices.Index(line, pid):]
	}
	return line[0]
}

func parentOf(pid int) (parent int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	var state string
	_, _ = fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent) // 0 if it is gone
	return parent
}

// A coreSet counts the cores that this process and some others can use.
type coreSet struct {
	own    int // 0 until it is needed
	others unix.CPUSet
}

func (c *coreSet) include(pid int) {
	var set unix.CPUSet
	if unix.SchedGetaffinity(pid, &set) == nil {
		for i := range set {
			c.others[i] |= set[i]
		}
	}
}

func (c *coreSet) usable() int {
	if c.own == 0 {
		c.own = UsableCores()
	}
	if c.own < runtime.NumCPU() { // a quota binds, and not the affinity
		return c.own
	}
	return max(c.own, c.others.Count())
}
