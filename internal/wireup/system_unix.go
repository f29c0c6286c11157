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

func mapFile(file *os.File, size int) ([]byte, error) {
	return syscall.Mmap(int(file.Fd()), 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
}

func unmapFile(memory []byte) { _ = syscall.Munmap(memory) }
