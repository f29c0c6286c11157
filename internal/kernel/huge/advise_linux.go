package huge

import "golang.org/x/sys/unix"

// adviseHugePages is only advice. The memory must be zeros: if the heap has used
// it before, it has small pages, which are dropped.
func adviseHugePages(memory []byte) {
	if unix.Madvise(memory, unix.MADV_HUGEPAGE) == nil {
		_ = unix.Madvise(memory, unix.MADV_DONTNEED)
	}
}
