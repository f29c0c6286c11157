package bench

import (
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/parley-mpi/parley/internal/bench/node"
	"github.com/parley-mpi/parley/internal/kernel/isa"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
)

const (
	peakTime   = 500 * time.Millisecond
	peakRounds = 5
)

func init() {
	register("peak", test{
		group: computation, standard: peakTime,
		summary: "the greatest rate of arithmetic, with all ranks at work, and the clock",
		prepare: onAllRanks(measurePeak),
	})
}

func measurePeak(world *mpi.Comm, config Config, r *report.Report) error {
	var rates, totals, clocks, perCycle []float64
	for round := range peakRounds {
		span := config.duration(peakTime) / peakRounds
		own, err := node.Peak(span * 3 / 4)
		if err != nil {
			return err
		}
		clock := node.Clock(span / 4)
		// The harmonic mean is the work over the whole time, which includes any wait for a core.
		total, err := mpi.AllreduceValue(world, stat.HarmonicMean(own, nil), mpi.Sum)
		if err != nil {
			return err
		}
		rates, totals, clocks = append(rates, own...), append(totals, total), append(clocks, clock...)
		perCycle = append(perCycle, scaled(1/typical(clock), own)...)
		config.Progress(float64(round+1) / peakRounds)
	}
	f := row{report: r, test: "peak"}
	f.add("rate", rates, "flop/s")
	f.add("total_rate", totals, "flop/s")
	f.add("clock", clocks, "Hz")
	f.add("per_cycle", perCycle, "flop/cycle")
	if isa.Usable()[0] == isa.Go {
		r.Notef("The loops ran in plain Go, without vector instructions, so the peak is below the processor's.")
	}
	return nil
}
