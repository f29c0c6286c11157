//go:build (!amd64 && !arm64) || purego || race

package probe

import "github.com/parley-mpi/parley/internal/kernel/isa"

func generated(isa.Set) assembly { return assembly{} }
