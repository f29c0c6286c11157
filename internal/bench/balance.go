package bench

import (
	"time"

	"github.com/parley-mpi/parley/internal/bench/node"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
)

const balanceTime = 200 * time.Millisecond

func init() {
	register("balance", test{
		group: computation, minRanks: 2, uses: 2, standard: balanceTime,
		summary: "the time to send a word over the time to compute one; latency in cycles",
		prepare: func(config Config, ranks int) (measurement, error) {
			echo, err := tests["echo"].prepare(config, ranks)
			return func(world *mpi.Comm, r *report.Report) error { return measureBalance(world, echo, config, r) }, err
		},
	})
}

// measureBalance builds on the echo test, which it runs unless the report has it.
func measureBalance(world *mpi.Comm, echo measurement, config Config, r *report.Report) error {
	times := r.Select("echo", "time")
	echoed, err := mpi.BcastValue(world, times != nil, 0)
	if err == nil && !echoed {
		var aside report.Report // since echo may yet be asked for
		err = echo(world, &aside)
		times = aside.Select("echo", "time")
	}
	if err != nil || world.Rank() != 0 {
		return err
	}
	timer, err := node.NewVectors(paperLength).Timer(node.MultiplyAdd)
	if err != nil {
		return err
	}
	perFlop := scaled(1/float64(paperLength*node.MultiplyAdd.Flops()), timer.Samples(config.duration(balanceTime)))
	reportBalance(times, perFlop, clockRate(), r)
	config.Progress(1)
	return nil
}

// reportBalance follows the BECAUSE paper, which sets a word at the rate of long messages against
// one operation at the rate of its vector loops, and finds about 30 for the iPSC/860.
func reportBalance(echoTimes []report.Result, perFlop []float64, hertz float64, r *report.Report) {
	f := row{report: r, test: "balance"}
	add := func(metric string, x report.Result, factor float64, unit string) {
		x.Test, x.Params, x.Metric, x.Unit = f.test, f.params, metric, unit
		x.Value, x.Min, x.Median, x.P99 = factor*x.Value, factor*x.Min, factor*x.Median, factor*x.P99
		r.Results = append(r.Results, x)
	}
	empty, longest := echoTimes[0], echoTimes[len(echoTimes)-1]
	perWord, compute := 8/float64(longest.Params["bytes"]), typical(perFlop)
	add("ratio", longest, perWord/compute, "")
	add("send_time", longest, perWord, "s")
	f.add("compute_time", perFlop, "s")
	empty.Value = empty.Min // as for the echo test's latency
	add("latency_cycles", empty, hertz, "cycles")
}
