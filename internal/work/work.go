// Package work tells a rank's computation apart from its communication. The numerical
// libraries and the benchmarks pass their arithmetic through [Meter.Do].
package work

import "github.com/parley-mpi/parley/mpi"

// A Tally adds up one rank's computation.
type Tally struct {
	Seconds float64 // by [mpi.Comm.Wtime]
	Flops   float64
}

var tallies = mpi.CommKey[*Tally]{OnCopy: func(_ *mpi.Comm, t *Tally) (*Tally, bool, error) { return t, true, nil }}

// Watch returns a duplicate of c, and the tally of the meters that are made on that and on
// its own duplicates. They must all serve one goroutine at a time. It is collective.
func Watch(c *mpi.Comm) (*mpi.Comm, *Tally, error) {
	watched, err := c.Dup()
	if err != nil {
		return nil, nil, err
	}
	t := new(Tally)
	return watched, t, tallies.Set(watched, t)
}

// A Meter runs computation for a communicator. The zero Meter only runs it.
type Meter struct {
	comm  *mpi.Comm
	tally *Tally
}

// On returns the meter of c.
func On(c *mpi.Comm) Meter {
	t, _, _ := tallies.Get(c) // a communicator that is unfit has none, and its next call says why
	return Meter{c, t}
}

// Do calls compute, which does so many floating-point operations and does not communicate.
// A simulation gives it the time of those.
func (m Meter) Do(flops float64, compute func()) {
	if m.tally == nil {
		m.comm.Compute(flops, compute)
		return
	}
	start := m.comm.Wtime()
	m.comm.Compute(flops, compute)
	m.tally.Seconds += m.comm.Wtime() - start
	m.tally.Flops += flops
}
