// Package mpitest runs tests of several ranks inside plain go test.
//
//	func TestSum(t *testing.T) {
//		mpitest.Run(t, 4, func(t testing.TB, world *mpi.Comm) {
//			sum, err := mpi.AllreduceValue(world, 1, mpi.Sum)
//			if sum != 4 || err != nil {
//				t.Errorf("got %d, %v", sum, err)
//			}
//		})
//	}
//
// Each rank has a testing.TB that names it in every message. Its Fatal ends the
// whole job, and so does a panic. A deadlock fails the test at once, with a
// report of who waits for whom.
//
// Ranks are goroutines unless [Config.Processes] is set. Under -race the
// detector then follows messages from rank to rank, and reports a buffer that is
// touched while a request is using it.
package mpitest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/launch"
	"github.com/parley-mpi/parley/mpi"
)

// A Config says how to run a job. The zero Config is that of [Run].
type Config struct {
	// Strict is that of [mpi.Options]: no send is buffered, and leaks fail.
	Strict bool

	// DeadlockTimeout, unless it is 0, is that of [mpi.Options]. It is for a test
	// whose ranks may all be waiting for a timer's channel, which looks like a
	// deadlock. [time.Sleep] and [mpi.Comm.WithContext] do not.
	DeadlockTimeout time.Duration

	// Shuffles, unless it is 0, runs the job this many times, each with other
	// random delays in the arrival of messages. A failure names its seed, and
	// the variable MPITEST_SEED then repeats those delays.
	Shuffles int

	// Processes makes each rank a process: the test binary, started again to
	// run only this test. What the test does before Run must be repeatable, and
	// what follows Run happens only in the parent. It needs Linux.
	Processes bool

	// Simulation is that of [mpi.Options]. It cannot be had with Processes.
	Simulation mpi.Simulation
}

// Run runs f on each rank of a job of goroutines.
func Run(t testing.TB, ranks int, f func(t testing.TB, world *mpi.Comm)) {
	t.Helper()
	Config{}.Run(t, ranks, f)
}

// Run runs f on each rank of a job.
func (c Config) Run(t testing.TB, ranks int, f func(t testing.TB, world *mpi.Comm)) {
	t.Helper()
	for _, seed := range c.seeds(t) {
		var (
			options = mpi.Options{Strict: c.Strict, Shuffle: seed, Simulation: c.Simulation, DeadlockTimeout: cmp.Or(c.DeadlockTimeout, time.Nanosecond)}
			failed  bool
			err     error
		)
		if c.Processes {
			err = runProcesses(t, ranks, options, f)
		} else if !isRank() {
			job := &job{TB: t}
			err = options.Run(ranks, job.body(f))
			failed = job.end(err)
		}
		if status := exitStatus(err); status == skipStatus {
			t.SkipNow()
		} else if err != nil && status != fatalStatus {
			t.Error(err)
		}
		if (failed || err != nil) && seed != 0 {
			t.Fatalf("the delays were those of %s=%d", seedVariable, seed)
		}
		if err != nil {
			t.FailNow()
		}
	}
}

// exitStatus returns that of a job that has ended with err, if it has one.
func exitStatus(err error) int {
	if failure, ok := errors.AsType[*launch.Failure](err); ok {
		return failure.Status
	}
	if failure, ok := err.(interface{ ExitStatus() int }); ok {
		return failure.ExitStatus()
	}
	return 0
}

const seedVariable = "MPITEST_SEED"

func (c Config) seeds(t testing.TB) (seeds []uint64) {
	t.Helper()
	if text := os.Getenv(seedVariable); text != "" && c.Shuffles > 0 {
		seed, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			t.Fatal(fmt.Errorf("%s: %w", seedVariable, err))
		}
		return []uint64{seed}
	}
	for seed := range uint64(max(c.Shuffles, 0)) {
		seeds = append(seeds, seed+1)
	}
	if seeds == nil {
		return []uint64{0}
	}
	return seeds
}
