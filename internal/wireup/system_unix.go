//go:build unix

package wireup

import (
	"io/fs"
	"net"
	"os"
	"syscall"
)

func isPrivate(info fs.FileInfo) bool {
	return info.Mode().Perm()&0o077 == 0 && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}

// inheritSocket takes over a descriptor, which children will not inherit in turn.
func inheritSocket(fd int) (net.Conn, error) {
	// Any other file of that number is not ours to close.
	if _, err := syscall.Getpeername(fd); err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "inherited socket")
	defer file.Close()
	return net.FileConn(file)
}
