//go:build !linux

package shm

import (
	"errors"
	"os"
)

// Attach joins a job of processes, which takes Linux.
func Attach(*os.File, int, int) (*Endpoint, *Arena, error) {
	return nil, nil, errors.New("only on Linux can processes share memory; use goroutine ranks")
}

// HostMemory returns 0, for unknown.
func HostMemory() int { return 0 }
