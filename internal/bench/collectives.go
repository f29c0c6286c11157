package bench

import (
	"fmt"
	"slices"
	"time"

	"github.com/parley-mpi/parley/internal/bench/collective"
	"github.com/parley-mpi/parley/internal/hostmem"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
)

const collectivesTime = 6 * time.Second

func init() {
	register("collectives", test{
		group: communication, minRanks: 2, standard: collectivesTime,
		summary: "every collective, over all ranks",
		size:    "the largest block, which one rank has for another (default 256KiB)",
		prepare: prepareCollectives,
	})
}

func prepareCollectives(config Config, _ int) (measurement, error) {
	blocks, err := config.ladder(256<<10, 32, collectivesTime)
	return func(world *mpi.Comm, r *report.Report) error { return measureCollectives(world, blocks, r) }, err
}

func measureCollectives(world *mpi.Comm, blocks ladder, r *report.Report) error {
	room, err := hostmem.Survey(world)
	if err != nil {
		return err
	}
	// A rank holds two blocks for every rank, and the algorithms may want as much again.
	fits := room.EachRank / (4 * world.Size())
	blocks.sizes = slices.Compact(mapped(blocks.sizes, func(n int) int { return n - n%collective.WordSize }))
	if largest := slices.Max(blocks.sizes); largest > fits && blocks.fixed {
		return fmt.Errorf("blocks of %d bytes do not fit in the memory of the tightest host: the largest that do have %d", largest, fits)
	}
	blocks.sizes = slices.DeleteFunc(blocks.sizes, func(n int) bool { return n > max(fits, minMessage) })

	ring, err := world.CartCreate([]int{world.Size()}, []bool{true}, false)
	if err != nil {
		return err
	}
	calls := collective.All(ring, slices.Max(blocks.sizes))
	var anyStopped bool
	for i, call := range calls {
		own := blocks
		own.duration /= time.Duration(len(calls))
		own.progress = func(done float64) { blocks.progress((float64(i) + done) / float64(len(calls))) }
		if call.Empty() {
			own.sizes = []int{0}
		}
		stopped, err := own.climb(func(size int, duration time.Duration) (float64, error) {
			fresh := func() error { call.Fresh(size); return nil }
			times, err := timeDrills(ring, duration, drill{fresh, call.Run, call.Check})
			if err != nil {
				return 0, fmt.Errorf("%s: %w", call.Name, err)
			}
			row{report: r, test: "collectives", params: report.Params{"bytes": size}}.add(call.Name, times[0], "s")
			return typical(times[0]), nil
		})
		if err != nil {
			return err
		}
		anyStopped = anyStopped || stopped
	}
	if anyStopped {
		r.Notef(stoppedNote, "collectives")
	}
	return ring.Free()
}
