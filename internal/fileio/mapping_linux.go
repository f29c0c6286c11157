package fileio

import (
	"os"

	"golang.org/x/sys/unix"
)

// coherent reports whether stores through a mapping of the file leave alone what
// others write to the same page. They do where all writers share one page cache.
// That includes an NFS server's clients, who write into its cache. But a client's
// own mapping may send whole pages.
func coherent(file *os.File) bool {
	switch fileSystem(file) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC:
		return true
	}
	return false
}

// fileSystem returns the magic number of a file's, or 0.
func fileSystem(file *os.File) uint32 {
	var system unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &system) != nil {
		return 0
	}
	return uint32(system.Type)
}

// mapped calls use with n bytes of the file, from the start of a page on.
func mapped(file *os.File, offset, n int, use func([]byte)) error {
	memory, err := unix.Mmap(int(file.Fd()), int64(offset), n, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return err
	}
	defer unix.Munmap(memory) //nolint:errcheck // it fails only for memory that is not mapped
	// A fault would otherwise read ahead, far beyond these pages.
	_ = unix.Madvise(memory, unix.MADV_RANDOM)
	use(memory)
	return nil
}
