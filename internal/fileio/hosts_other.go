//go:build !linux

package fileio

import "os"

// Identity is 0: it tells files apart only on Linux.
func Identity(*os.File) int { return 0 }

func acrossHosts(file *os.File, _ bool) Storage { return file }
