package bench

import (
	"time"

	"github.com/parley-mpi/parley/mpi"
)

// A drill gets about batches batches, and at least minBatches however slow it is.
const minBatches, batches = 3, 30

// A drill is an operation that ranks repeat together, in batches.
type drill struct {
	fresh func() error            // sets out new data for a batch; may be nil
	run   func(i int) error       // is the operation, and the only part that is timed
	check func(repeats int) error // examines the data after a batch; may be nil
}

// timeDrills gives the drills batches in turn, for about the duration. For each batch of each
// drill, it returns to every rank the slowest one's seconds for an operation.
func timeDrills(comm *mpi.Comm, duration time.Duration, drills ...drill) ([][]float64, error) {
	if isSimulated(comm) {
		return simulateDrills(comm, drills)
	}
	shortest := duration.Seconds() / float64(2*batches*len(drills))
	samples, doublings := make([][]float64, len(drills)), make([]int, len(drills))
	start := comm.Wtime()
	for round, enough := 0, false; !enough; round++ {
		enough = true
		for i, d := range drills {
			repeats := 1 << doublings[i]
			own, err := d.batch(comm, repeats)
			if err != nil {
				return nil, err
			}
			times := []float64{own, comm.Wtime() - start}
			if err := mpi.Allreduce(comm, times, times, mpi.Max); err != nil {
				return nil, err
			}
			switch seconds := times[0]; {
			case seconds < shortest:
				doublings[i]++
			case round > 0: // the first makes connections, and touches pages
				samples[i] = append(samples[i], seconds/float64(repeats))
			}
			enough = enough && len(samples[i]) >= minBatches && times[1] >= duration.Seconds()
		}
	}
	return samples, nil
}

// batch returns the seconds that the caller spent in so many operations.
func (d drill) batch(comm *mpi.Comm, repeats int) (float64, error) {
	if d.fresh != nil {
		if err := d.fresh(); err != nil {
			return 0, err
		}
	}
	if err := comm.Barrier(); err != nil {
		return 0, err
	}
	start := comm.Wtime()
	for i := range repeats {
		if err := d.run(i); err != nil {
			return 0, err
		}
	}
	seconds := comm.Wtime() - start
	// No rank's checking may take a core or a cache from another's operations.
	if err := comm.Barrier(); err != nil || d.check == nil {
		return seconds, err
	}
	return seconds, d.check(repeats)
}
