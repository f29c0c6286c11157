//go:build (!amd64 && !arm64) || purego || race

package linalg

import "github.com/parley-mpi/parley/internal/kernel/isa"

func generated(isa.Set) (none32 assembly[float32], none64 assembly[float64]) { return }
