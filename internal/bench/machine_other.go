//go:build !linux

package bench

import (
	"os"
	"runtime"

	"github.com/parley-mpi/parley/mpi"
)

// cpuName returns the processor's model on Windows, and "" elsewhere.
func cpuName() string { return os.Getenv("PROCESSOR_IDENTIFIER") }

func countCores(*mpi.Comm) (int, error) { return runtime.NumCPU(), nil }
