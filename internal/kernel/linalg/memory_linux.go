package linalg

import "golang.org/x/sys/unix"

// adviseHugePages is only advice: without it a walk down a column misses the TLB in every row.
func adviseHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
