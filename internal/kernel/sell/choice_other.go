//go:build (!amd64 && !arm64) || purego || race

package sell

import "github.com/parley-mpi/parley/internal/kernel/isa"

var vectorSweeps map[isa.Set]vectorSweep
