//go:build unix

// Package timing times batches of an operation on all ranks, and prints them as
// bench/compare reads them. It is the twin of timing.h.
package timing

import (
	"fmt"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/mpi"
)

// A Timer is one rank's part in the timing.
type Timer struct {
	world *mpi.Comm
	page  []atomic.Int64
	trips int64
}

// New takes a file of 4096 zero bytes, which serves [Timer.CoreDistance].
func New(world *mpi.Comm, pageFile string) *Timer {
	file := Must(os.OpenFile(pageFile, os.O_RDWR, 0))
	defer file.Close()
	page := Must(syscall.Mmap(int(file.Fd()), 0, 4096, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED))
	return &Timer{world: world, page: layout.As[atomic.Int64](page)}
}

// Check ends the job if err is not nil.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}

// Must is [Check] for a call with a result.
func Must[T any](result T, err error) T {
	Check(err)
	return result
}

// batch returns the seconds that the slowest rank takes.
func (t *Timer) batch(op func(int), n, calls int) float64 {
	Check(t.world.Barrier())
	start := time.Now()
	for range calls {
		op(n)
	}
	return Must(mpi.AllreduceValue(t.world, time.Since(start).Seconds(), mpi.Max))
}

// CoreDistance returns the one-way nanoseconds of a bare flag between two ranks.
func (t *Timer) CoreDistance() float64 {
	const warmup, trips = 100, 300
	if t.world.Size() != 2 {
		return 0
	}
	ping, pong, first := &t.page[0], &t.page[32], t.world.Rank() == 0
	var start time.Time
	Check(t.world.Barrier())
	for i := range warmup + trips {
		if i == warmup {
			start = time.Now()
		}
		if t.trips++; first {
			ping.Store(t.trips)
			for pong.Load() != t.trips {
			}
		} else {
			for ping.Load() != t.trips {
			}
			pong.Store(t.trips)
		}
	}
	return float64(time.Since(start)) / trips / 2
}

// Batches times op(n) in batches that last at least so long. One call counts as perCall operations.
func (t *Timer) Batches(name string, op func(int), n, perCall, batches int, least time.Duration) {
	calls := 1
	for longEnough := 0; longEnough < 3; {
		if t.batch(op, n, calls) > least.Seconds() {
			longEnough++
		} else {
			longEnough, calls = 0, calls*2
		}
	}
	seconds, distance := make([]float64, batches), make([]float64, batches+1)
	distance[0] = t.CoreDistance()
	for i := range batches {
		seconds[i] = t.batch(op, n, calls) / float64(calls*perCall)
		distance[i+1] = t.CoreDistance()
	}
	for i := 0; t.world.Rank() == 0 && i < batches; i++ {
		fmt.Printf("%s %d %d %.1f %.0f %.0f\n", name, t.world.Size(), 8*n, seconds[i]*1e9, distance[i], distance[i+1])
	}
}
