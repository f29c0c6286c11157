package bench

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/report/page"
	"github.com/parley-mpi/parley/mpi"
)

// simulable reports whether a test makes sense on a simulated machine: whether it
// uses only messages and declared arithmetic.
func simulable(name string) bool {
	return tests[name].group == application ||
		slices.Contains([]string{"echo", "exchange", "streaming", "get", "overlap", "distance", "collectives", "dot", "linpack"}, name)
}

func errUnsimulable(name string) error {
	others := slices.DeleteFunc(Names(), func(name string) bool { return !simulable(name) })
	return fmt.Errorf("the %s test cannot run with --simulate; these can: %s", name, strings.Join(others, ", "))
}

// SimulatedRanks returns the sizes of the jobs in a simulation, if none are asked for.
// They are those of the BECAUSE paper's Table 3.
func (c Config) SimulatedRanks() []int {
	switch {
	case c.Paired():
		return []int{2}
	case slices.ContainsFunc(c.chosen(), func(name string) bool { return tests[name].group == application }):
		return []int{1, 4, 8, 16}
	}
	return []int{16}
}

func isSimulated(c *mpi.Comm) bool {
	_, simulated := c.Simulation()
	return simulated
}

// describeSimulation is describeJob for a simulated job.
func describeSimulation(world *mpi.Comm, s mpi.Simulation) *report.Report {
	r := &report.Report{Format: report.Format, Transport: world.Transport(), Ranks: world.Size(), Machine: report.Machine{Host: world.Transport()}}
	r.Simulated = &report.Simulation{Machine: s.Machine, FlopRate: s.FlopRate * cmp.Or(s.CPUSpeed, 1), NetworkSpeed: cmp.Or(s.NetworkSpeed, 1)}
	network := ""
	if r.Simulated.NetworkSpeed != 1 {
		network = fmt.Sprintf(" and its network %g times as fast", s.NetworkSpeed)
	}
	r.Notef("All times and rates are simulated, on %s with %s for each rank%s. The answers are real, and checked.",
		s.Machine, page.Quantity(r.Simulated.FlopRate, "flop/s"), network)
	return r
}

// simulatedRepeats is the length of a drill's one batch. It thins out the skew with which ranks start.
const simulatedRepeats = 16

// simulateDrills is timeDrills where every batch would take the same time.
func simulateDrills(comm *mpi.Comm, drills []drill) (samples [][]float64, err error) {
	for _, d := range drills {
		seconds, err := d.batch(comm, simulatedRepeats)
		if err == nil {
			seconds, err = mpi.AllreduceValue(comm, seconds, mpi.Max)
		}
		if err != nil {
			return nil, err
		}
		samples = append(samples, []float64{max(seconds/simulatedRepeats, comm.Wtick())})
	}
	return samples, nil
}
