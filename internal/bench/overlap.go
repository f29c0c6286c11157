package bench

import (
	"cmp"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/parley-mpi/parley/internal/bench/payload"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
)

const (
	overlapTime = time.Second

	// daxpyLength keeps the computation within the nearest cache.
	daxpyLength = 512
)

func init() {
	register("overlap", test{
		group: communication, minRanks: 2, uses: 2, standard: overlapTime,
		summary: "how much of a transfer hides behind computation",
		size:    "the message (default 1MB)",
		prepare: prepareOverlap,
	})
}

func prepareOverlap(config Config, _ int) (measurement, error) {
	size, err := config.bytes(megabyte, minMessage, maxMessage)
	return config.holding(2, size, func(world *mpi.Comm, r *report.Report) error {
		return between(world, server, func(pair *mpi.Comm) error {
			return measureOverlap(pair, size, config.duration(overlapTime), row{report: r, test: "overlap", params: report.Params{"bytes": size}})
		})
	}), err
}

// measureOverlap is test 1.1.6 of the BECAUSE set, as Fowler, Henderson and Greenough ran it. It
// times a transfer, then as many DAXPYs as take that long, then both together.
func measureOverlap(pair *mpi.Comm, size int, duration time.Duration, results row) error {
	pattern, message := payload.New(size), make([]byte, size)
	x, y := make([]float64, daxpyLength), make([]float64, daxpyLength)
	compute := func(daxpys int) {
		pair.Compute(2*daxpyLength*float64(daxpys), func() {
			for range daxpys {
				floats.AddScaled(y, 2, x)
			}
		})
	}
	// Each operation ends in a barrier, so that a rank cannot run ahead. Its time is taken off below.
	computing := func(daxpys int) drill {
		return drill{run: func(int) error {
			compute(daxpys)
			return pair.Barrier()
		}}
	}
	transferring := func(daxpys int) drill {
		return oneWayDrill(pair, pattern, message, func(int) error {
			request := startTransfer(pair, message)
			compute(daxpys)
			_, err := request.Wait()
			return cmp.Or(err, pair.Barrier())
		})
	}

	trial, err := timeDrills(pair, duration/4, transferring(0), drill{run: func(int) error { compute(1); return nil }})
	if err != nil {
		return err
	}
	daxpys := max(1, int(typical(trial[0])/typical(trial[1])))
	times, err := timeDrills(pair, duration*3/4, computing(0), transferring(0), computing(daxpys), transferring(daxpys))
	if err != nil {
		return err
	}
	barrier := typical(times[0])
	net := func(seconds float64) float64 { return max(seconds-barrier, pair.Wtick()) }
	transfer, computation := net(typical(times[1])), net(typical(times[2]))
	hidden := func(both float64) float64 { return overlap(transfer, computation, net(both)) }
	results.addValue("overlap", hidden(typical(times[3])), mapped(times[3], hidden), "")
	for i, metric := range []string{"barrier_time", "transfer_time", "compute_time", "time"} {
		results.add(metric, times[i], "s")
	}
	return nil
}

// overlap returns the part of the shorter activity that is saved by doing both at once.
func overlap(transfer, compute, both float64) float64 {
	return min(max((transfer+compute-both)/min(transfer, compute), 0), 1)
}
