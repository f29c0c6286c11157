package bench

import (
	"slices"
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
	// busyShare is the part of its core that a rank falls below only if something else wants it.
	busyShare = 0.7
)

func init() {
	register("peak", test{
		group: computation, standard: peakTime,
		summary: "the greatest rate of arithmetic, with all ranks at work, and the clock",
		prepare: onAllRanks(measurePeak),
	})
}

func measurePeak(world *mpi.Comm, config Config, r *report.Report) error {
	var rates, totals, clocks, perCycle, shares []float64
	for round := range peakRounds {
		span := config.duration(peakTime) / peakRounds
		own, err := node.Peak(span * 3 / 4)
		if err != nil {
			return err
		}
		clock := node.Clock(span / 4)
		// The harmonic mean is the work over the whole time, which includes any wait for a core.
		sums := []float64{stat.HarmonicMean(own, nil), slices.Max(own)}
		if err := mpi.Allreduce(world, sums, sums, mpi.Sum); err != nil {
			return err
		}
		totals, shares = append(totals, sums[0]), append(shares, sums[0]/sums[1])
		rates, clocks = append(rates, own...), append(clocks, clock...)
		perCycle = append(perCycle, scaled(1/typical(clock), own)...)
		config.Progress(float64(round+1) / peakRounds)
	}
	f := row{report: r, test: "peak"}
	f.add("rate", rates, "flop/s")
	f.add("total_rate", totals, "flop/s")
	f.add("clock", clocks, "Hz")
	f.add("per_cycle", perCycle, "flop/cycle")
	if share := typical(shares); share < busyShare {
		r.Notef("In the peak test the ranks had their cores for only %.0f%% of the time, so all figures of this run may include waiting for one.", 100*share)
	}
	if isa.Usable()[0] == isa.Go {
		r.Notef("The loops ran in plain Go, without vector instructions, so the peak is below the processor's.")
	}
	return nil
}
