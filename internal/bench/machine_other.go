//go:build !linux

package bench

import (
	"runtime"

	"github.com/parley-mpi/parley/mpi"
)

func countCores(*mpi.Comm) (int, error) { return runtime.NumCPU(), nil }
