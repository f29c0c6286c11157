//go:build !purego && !race

package sell

import "github.com/parley-mpi/parley/internal/kernel/isa"

var vectorSweeps = map[isa.Set]vectorSweep{isa.AVX512: sweepAVX512, isa.AVX2: sweepAVX2}

//go:noescape
func sweepAVX512(index *int32, values *float64, slices int, y, b, x *float64, divide bool)

//go:noescape
func sweepAVX2(index *int32, values *float64, slices int, y, b, x *float64, divide bool)
