package disk

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/parley-mpi/parley/internal/fileio"
)

func createNameless(dir string) (*os.File, error) {
	file, err := os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE|os.O_EXCL, 0o600)
	if errors.Is(err, unix.EOPNOTSUPP) {
		return nil, errNeedsName
	}
	return file, err
}

// processSpace returns a name that is equal for processes which know each other by the same
// numbers, and find each other under them in /proc.
func processSpace() (string, error) {
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	space, spaceErr := os.Readlink("/proc/self/ns/pid")
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
		return "", errors.New("/proc is that of another namespace")
	}
	return fmt.Sprintf("%s %s", boot, space), errors.Join(bootErr, spaceErr)
}

// examine learns about the file's system, and turns the page cache off if that allows it.
func (f *File) examine() error {
	var system unix.Statfs_t
	if err := unix.Fstatfs(int(f.os.Fd()), &system); err != nil {
		return err
	}
	if kind := uint32(system.Type); kind == unix.TMPFS_MAGIC || kind == unix.RAMFS_MAGIC {
		return errors.New("its files are in memory, not on a disk")
	}
	f.Free, f.Local = int(system.Bavail)*int(system.Frsize), fileio.Identity(f.os) != 0
	_, err := unix.FcntlInt(f.os.Fd(), unix.F_SETFL, unix.O_DIRECT)
	if f.Direct = err == nil; errors.Is(err, unix.EINVAL) {
		return nil
	}
	return err
}

// evict drops what the page cache holds of a file that has been synced.
func evict(file *os.File) error { return unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED) }

// allocate returns memory that is aligned for direct access.
func allocate(size int) (memory []byte, free func(), err error) {
	memory, err = unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_POPULATE)
	return memory, func() { _ = unix.Munmap(memory) }, err
}
