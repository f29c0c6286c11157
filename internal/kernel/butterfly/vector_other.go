//go:build (!amd64 && !arm64) || purego || race

package butterfly

import "github.com/parley-mpi/parley/internal/kernel/isa"

func vectorKernels(isa.Set) *kernels { return nil }
