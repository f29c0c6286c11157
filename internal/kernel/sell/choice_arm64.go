//go:build !purego && !race

package sell

import "github.com/parley-mpi/parley/internal/kernel/isa"

var vectorSweeps = map[isa.Set]vectorSweep{isa.NEON: sweepNEON}

//go:noescape
func sweepNEON(index *int32, values *float64, slices int, y, b, x *float64, divide bool)
