package sell

import "github.com/parley-mpi/parley/internal/kernel/isa"

// A vectorSweep is sweepGo in assembly. It checks no bounds: the Packer records
// the greatest row and column that it writes, and Sweep checks those.
type vectorSweep func(index *int32, values *float64, slices int, y, b, x *float64, divide bool)

// chosen is nil if the twin is to run.
var chosen = vectorSweeps[isa.Usable()[0]]

// Force makes all sweeps use one of the usable sets, until restore is called.
// It is for tests, and no sweep may be running.
func Force(set isa.Set) (restore func()) {
	previous := chosen
	chosen = vectorSweeps[set]
	return func() { chosen = previous }
}

func sweepSlices(s *segment, y, b, x []float64, divide bool) {
	if chosen == nil {
		sweepGo(s, y, b, x, divide)
		return
	}
	chosen(&s.index[0], first(s.values), s.count, first(y), first(b), first(x), divide)
}

func first(x []float64) *float64 {
	if len(x) == 0 {
		return nil
	}
	return &x[0]
}
