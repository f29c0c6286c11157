package wireup

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"syscall"
	"unsafe"
)

// isPrivate trusts the access lists that files inherit in a user's own folders.
func isPrivate(fs.FileInfo) bool { return true }

func inheritSocket(int) (net.Conn, error) { return nil, errors.ErrUnsupported }

// mapFile returns memory that is not Go's, and is valid until unmapFile.
func mapFile(file *os.File, size int) ([]byte, error) {
	mapping, err := syscall.CreateFileMapping(syscall.Handle(file.Fd()), nil, syscall.PAGE_READWRITE, 0, 0, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = syscall.CloseHandle(mapping) }()
	address, err := syscall.MapViewOfFile(mapping, syscall.FILE_MAP_WRITE, 0, 0, uintptr(size))
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), size), nil
}

func unmapFile(memory []byte) { _ = syscall.UnmapViewOfFile(uintptr(unsafe.Pointer(&memory[0]))) }
