package probe

import (
	"cmp"
	"errors"
	"math"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	benchdisk "github.com/parley-mpi/parley/internal/bench/disk"
	"github.com/parley-mpi/parley/internal/bench/node"
	"github.com/parley-mpi/parley/internal/bench/workload"
	"github.com/parley-mpi/parley/internal/hostmem"
	"github.com/parley-mpi/parley/internal/wireup"
	"github.com/parley-mpi/parley/mpi"
)

// A host's figures are sustained rates, and not those of its best moments as in
// parley bench. One that is throttled, or busy with something else, has such moments.

// onAllCores returns the sum of the rates that measure returns on each core. A core
// that has prepared calls together, which waits for the others.
func onAllCores(cores int, measure func(together func()) (float64, error)) (float64, error) {
	rates, errs := make([]float64, cores), make([]error, cores)
	var workers, ready sync.WaitGroup
	ready.Add(cores)
	for i := range cores {
		workers.Go(func() {
			runtime.LockOSThread() // for good, so that the pinned thread ends here
			pin(i, cores)
			rates[i], errs[i] = measure(func() {
				ready.Done()
				ready.Wait()
			})
		})
	}
	workers.Wait()
	if err := cmp.Or(errs...); err != nil {
		return 0, wrongError{err}
	}
	return floats.Sum(rates), nil
}

func compute(window time.Duration) (float64, error) {
	return onAllCores(wireup.UsableCores(), func(together func()) (float64, error) {
		together()
		rates, err := node.Peak(window)
		return stat.HarmonicMean(rates, nil), err
	})
}

// memory runs STREAM's Triad over four times the caches, or a quarter of the free memory.
func memory(window time.Duration) (float64, error) {
	available, err := hostmem.Available()
	if err != nil {
		return 0, err
	}
	cores := wireup.UsableCores()
	n := min(node.LastCache().Beyond(cores), available/4/cores) / node.Triad.Bytes()
	defer debug.FreeOSMemory() // so that the next test's pages are again near their cores
	return onAllCores(cores, func(together func()) (float64, error) {
		s := node.NewStream(n)
		s.Run(node.Copy) // after which no array holds zeros
		together()
		start, passes := time.Now(), 0
		for ; time.Since(start) < window; passes++ {
			s.Run(node.Triad)
		}
		rate := float64(passes*n*node.Triad.Bytes()) / time.Since(start).Seconds()
		return rate, s.Check()
	})
}

// disk returns the rate of writing a file and reading it back.
func disk(dir string, window time.Duration) (rate float64, err error) {
	const mostBlocks = 256
	var failure error
	err = mpi.Run(1, func(self *mpi.Comm) error {
		file, err := benchdisk.Separate(self, dir)
		if failure = err; err != nil {
			return nil
		}
		defer file.Close()
		rates, err := file.Measure(min(mostBlocks, max(file.Free/10/benchdisk.BlockSize, 1)), window/2)
		if failure = err; err == nil {
			rate = stat.HarmonicMean([]float64{stat.HarmonicMean(rates.Write, nil), stat.HarmonicMean(rates.Read, nil)}, nil)
		}
		return nil
	})
	if _, unfit := errors.AsType[benchdisk.Unfit](failure); failure != nil && !unfit {
		failure = wrongError{failure}
	}
	return rate, cmp.Or(failure, err)
}

// linpack solves a system on all cores until the window has passed, and checks the answer.
func linpack(window time.Duration) (rate float64, err error) {
	const orderOnOneCore = 2000
	cores := wireup.UsableCores()
	n := int(orderOnOneCore * math.Cbrt(float64(cores)))
	if err := mpi.Run(cores, func(world *mpi.Comm) error {
		t, err := workload.Measure(world, (&workload.System{N: n}).Build, workload.Schedule{Seconds: window.Seconds(), Samples: 1})
		if err == nil && world.Rank() == 0 {
			rate = t.Flops / stat.Mean(t.Seconds, nil)
		}
		return err
	}); err != nil {
		return 0, wrongError{err}
	}
	return rate, nil
}
