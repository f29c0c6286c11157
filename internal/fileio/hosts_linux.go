package fileio

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// Identity tells apart files on local file systems, whichever machine they are
// on. It is 0 for any other file, which has no name that all hosts agree on.
func Identity(file *os.File) int {
	var status unix.Stat_t
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil || !coherent(file) || unix.Fstat(int(file.Fd()), &status) != nil {
		return 0
	}
	hash := fnv.New64a()
	fmt.Fprintf(hash, "%s %d %d", boot, status.Dev, status.Ino)
	return int(hash.Sum64() | 1)
}

// acrossHosts returns storage for a file that other hosts use at the same time.
func acrossHosts(file *os.File, writeOnly bool) Storage {
	if fileSystem(file) != unix.NFS_SUPER_MAGIC {
		return file
	}
	return locking{file, writeOnly}
}

// A locking file holds a lock on the bytes of each system call. Without one, an
// NFS client reads from a cache that may be stale, and widens a write to the
// whole cached page, which undoes what other hosts have written there. Taking a
// lock empties the cache, and releasing it sends the writes.
type locking struct {
	file      *os.File
	writeOnly bool // and so it cannot take a lock for reading
}

func (l locking) ReadAt(b []byte, offset int64) (n int, err error) {
	err = l.holding(unix.F_RDLCK, offset, len(b), func() error { n, err = l.file.ReadAt(b, offset); return err })
	return n, err
}

func (l locking) WriteAt(b []byte, offset int64) (n int, err error) {
	err = l.holding(unix.F_WRLCK, offset, len(b), func() error { n, err = l.file.WriteAt(b, offset); return err })
	return n, err
}

// Stat locks a byte that no access reaches, since the size is cached too.
func (l locking) Stat() (info fs.FileInfo, err error) {
	kind := int16(unix.F_RDLCK)
	if l.writeOnly {
		kind = unix.F_WRLCK
	}
	err = l.holding(kind, 1<<62, 1, func() error { info, err = l.file.Stat(); return err })
	return info, err
}

func (l locking) holding(kind int16, offset int64, n int, call func() error) error {
	if n == 0 { // which to a lock means all the rest
		return call()
	}
	if err := l.lock(kind, offset, n); err != nil {
		return err
	}
	err := call()
	if failure := l.lock(unix.F_UNLCK, offset, n); failure != nil {
		return failure
	}
	return err
}

// lock uses a lock of the open file, since ranks may share a process.
func (l locking) lock(kind int16, offset int64, n int) error {
	for {
		err := unix.FcntlFlock(l.file.Fd(), unix.F_OFD_SETLKW, &unix.Flock_t{Type: kind, Start: offset, Len: int64(n)})
		if err == nil {
			return nil
		} else if !errors.Is(err, unix.EINTR) {
			return fmt.Errorf("lock %s, as ranks on several hosts must on NFS: %w", l.file.Name(), err)
		}
	}
}
