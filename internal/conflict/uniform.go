package conflict

import (
	"math"

	"github.com/parley-mpi/parley/internal/conflict/xmp"
)

const (
	// delaySteps is the number of uniform delays, up to 100%, at which a kernel is run.
	delaySteps = 10
	// maxPathClocks bounds the search for the critical path, which takes a run for each access.
	maxPathClocks = 200_000_000
)

// A response is how a kernel, with conflicts off, slows when all its accesses are delayed alike.
type response struct {
	sensitivity float64                 // S_u: the slope at no delay
	delays      [delaySteps + 1]float64 // of the algorithm, at access delays from 0 to 100%
}

// delayed returns the clocks that the baseline loses to the delay that is set in setup.
func (b baseline) delayed(setup xmp.Setup) (int, error) {
	t, err := alone(setup)
	return t.Clocks - b.Clocks, onlyWith("injected delay", err)
}

func (b baseline) respond() (r response, err error) {
	for step := 1; step <= delaySteps; step++ {
		setup := b.setup
		setup.Delay = ratio(step, delaySteps)
		lost, err := b.delayed(setup)
		if err != nil {
			return r, err
		}
		r.delays[step] = ratio(lost, b.Clocks)
	}
	// The least delay is one clock for a full vector. A shorter one is owed part of a clock, and
	// after this many executions it has been served exactly.
	span := b.setup.Machine.BusySpan(xmp.MaxLength)
	b.setup.Executions = span
	if b.Tally, err = alone(b.setup); err != nil {
		return r, err
	}
	setup := b.setup
	setup.Delay = ratio(1, span)
	lost, err := b.delayed(setup)
	r.sensitivity = ratio(lost, b.Clocks) / setup.Delay
	return r, err
}

// drift returns the most by which the sensitivity to a large delay differs from S_u, as a fraction of it.
func (r response) drift() (most float64) {
	for step := 1; step <= delaySteps; step++ {
		most = max(most, math.Abs(r.delays[step]/ratio(step, delaySteps)/r.sensitivity-1))
	}
	return most
}

// criticalPath returns, for each instruction, the share of its accesses that are on the critical
// path: the clocks that the kernel loses when they alone are each one clock late, for each access.
// It returns nil if finding that out would take too long.
func (b baseline) criticalPath() ([]float64, error) {
	var accesses []int
	for i, access := range b.Accesses {
		if access.Count > 0 {
			accesses = append(accesses, i)
		}
	}
	if float64(len(accesses))*(float64(b.Clocks)+b.clocks()) > maxPathClocks {
		return nil, nil
	}
	shares := make([]float64, len(b.Accesses))
	return shares, b.inParallel(len(accesses), 1, func(n int) error {
		i, setup := accesses[n], b.setup
		setup.Late = &setup.Program.Code[i]
		lost, err := b.delayed(setup)
		shares[i] = ratio(lost, b.Accesses[i].Count)
		return err
	})
}
