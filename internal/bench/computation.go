package bench

import (
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/parley-mpi/parley/internal/bench/node"
	"github.com/parley-mpi/parley/internal/bench/workload"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
)

// onAllRanks prepares a test that takes no size.
func onAllRanks(measure func(world *mpi.Comm, config Config, r *report.Report) error) func(Config, int) (measurement, error) {
	return func(config Config, _ int) (measurement, error) {
		return func(world *mpi.Comm, r *report.Report) error { return measure(world, config, r) }, nil
	}
}

// onRankZero prepares a test of one core, during which the other ranks wait.
func onRankZero(measure func(self *mpi.Comm, config Config, r *report.Report) error) func(Config, int) (measurement, error) {
	return onAllRanks(func(world *mpi.Comm, config Config, r *report.Report) error {
		if world.Rank() != 0 {
			return nil
		}
		defer config.Progress(1)
		return measure(world.Self(), config, r)
	})
}

// addTiming adds the rate, time and accuracy of a workload, and its ratio if that was measured.
func (w row) addTiming(t workload.Timing) {
	w.addRate("rate", t.Flops, t.Seconds, "flop/s")
	w.add("time", t.Seconds, "s")
	if t.CommRatios != nil {
		w.add("comm_ratio", t.CommRatios, "")
	}
	w.add(t.Accuracy.Name, []float64{t.Accuracy.Value}, "")
}

func scaled(factor float64, samples []float64) []float64 {
	return floats.ScaleTo(make([]float64, len(samples)), factor, samples)
}

// clockRate returns the frequency at which the caller's core runs now.
func clockRate() float64 { return typical(node.Clock(10 * time.Millisecond)) }
