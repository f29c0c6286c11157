// Package workload has the programs that the benchmarks time across ranks, one to a file.
//
// Each works on any number of ranks, says where its data starts and ends, and checks its answer.
// They read the time only through [mpi.Comm.Wtime], and pass their arithmetic through [work.Meter.Do].
//
// "BECAUSE" is Fowler, Henderson and Greenough, "Some Results using the BECAUSE Benchmark Suite on
// the Intel iPSC/2 and iPSC/860 Hypercubes" (1992). "The workstation paper" is Hariri, Parashar and
// Park, "Software and Hardware Support for Workstation-based Supercomputing".
package workload

import (
	"errors"
	"fmt"
	"math"

	"github.com/parley-mpi/parley/internal/work"
	"github.com/parley-mpi/parley/mpi"
)

// A Problem is one rank's part of a program, with its data in place. All ranks call its methods together.
type Problem interface {
	// flops returns the operations with which a run on all the ranks is credited.
	flops() float64
	run() error
	// check judges the caller's part of the last run's answer. No run may follow.
	check() (Accuracy, error)
	free() error
}

// A resetter is a Problem whose run consumes its data.
type resetter interface{ reset() }

// A Builder sets up a Problem on the ranks of c.
type Builder func(c *mpi.Comm) (Problem, error)

// An Accuracy says how far an answer is from the truth.
type Accuracy struct {
	Name         string
	Value, limit float64
}

// relativeError has a limit that is far above rounding, and far below the effect of one wrong element.
func relativeError(e float64) Accuracy { return Accuracy{"error", e, 1e-10} }

// scaledResidual is that of HPL, with its limit.
func scaledResidual(r float64) Accuracy { return Accuracy{"residual", r, 16} }

// A Schedule says how to time a problem.
type Schedule struct {
	Seconds float64 // to spend on samples
	Samples int     // the fewest to take, however long they are
	// Split asks for CommRatios, which costs two readings of the clock for each piece of computation.
	Split    bool
	Progress func(done float64) // called on rank 0, unless it is nil
}

// A Timing is what [Measure] found. It is the same on every rank.
type Timing struct {
	Flops   float64   // of a run
	Seconds []float64 // of a run on the slowest rank, in each sample
	// CommRatios has, for each sample, all the time that the ranks did not compute, over the time that they did.
	CommRatios []float64
	Accuracy   Accuracy
}

const (
	// A sample is a batch of runs, long enough that no more than so many fit in a schedule.
	maxSamples = 100
	// maxRepeats ends the search for that length if a run takes no time.
	maxRepeats = 1 << 20
)

// Measure builds a problem, times it, and returns an error if its answer is wrong. It is collective.
func Measure(c *mpi.Comm, build Builder, s Schedule) (t Timing, err error) {
	tally := new(work.Tally)
	if s.Split {
		if c, tally, err = work.Watch(c); err != nil {
			return t, err
		}
		defer func() { err = errors.Join(err, c.Free()) }()
	}
	p, err := build(c)
	if err != nil {
		return t, err
	}
	t.Flops = p.flops()
	if err := t.sample(c, p, tally, s); err != nil {
		return t, err
	}
	t.Accuracy, err = judge(c, p)
	return t, errors.Join(err, p.free())
}

func (t *Timing) sample(c *mpi.Comm, p Problem, tally *work.Tally, s Schedule) error {
	if _, simulated := c.Simulation(); simulated { // every run would take the same time
		s.Seconds, s.Samples = 0, 1
	}
	for repeats, spent, warm := 1, 0.0, false; len(t.Seconds) < s.Samples || spent < s.Seconds; warm = true {
		*tally = work.Tally{}
		timed, all, err := batch(c, p, repeats)
		if err != nil {
			return err
		}
		slowest := []float64{timed, all}
		if err := mpi.Allreduce(c, slowest, slowest, mpi.Max); err != nil {
			return err
		}
		timed, all = max(slowest[0], c.Wtick()), max(slowest[1], s.Seconds/maxSamples)
		switch {
		case !warm && all < s.Seconds: // the first run touches new memory, which only a long one can ignore
			continue
		case slowest[1] < all && repeats < maxRepeats:
			repeats *= 2
			continue
		}
		t.Seconds, spent = append(t.Seconds, timed/float64(repeats)), spent+all
		if s.Split {
			computed, err := mpi.AllreduceValue(c, tally.Seconds, mpi.Sum)
			if err != nil {
				return err
			}
			t.CommRatios = append(t.CommRatios, max(0, timed*float64(c.Size())/max(computed, c.Wtick())-1))
		}
		if s.Progress != nil && c.Rank() == 0 {
			s.Progress(min(1, spent/max(s.Seconds, c.Wtick()), float64(len(t.Seconds))/float64(s.Samples)))
		}
	}
	return nil
}

// batch returns the caller's seconds for so many runs, without and with the resets between them.
func batch(c *mpi.Comm, p Problem, repeats int) (timed, all float64, err error) {
	r, consumes := p.(resetter)
	rounds, runs := 1, repeats
	if consumes {
		rounds, runs = repeats, 1
	}
	began := c.Wtime()
	for range rounds {
		if consumes {
			r.reset()
		}
		if err := c.Barrier(); err != nil {
			return 0, 0, err
		}
		start := c.Wtime()
		for range runs {
			if err := p.run(); err != nil {
				return 0, 0, err
			}
		}
		timed += c.Wtime() - start
	}
	return timed, c.Wtime() - began, nil
}

// judge returns the worst accuracy of all the ranks, and the same error on each if that is too poor.
func judge(c *mpi.Comm, p Problem) (Accuracy, error) {
	a, err := p.check()
	if err != nil {
		return a, err
	}
	if math.IsNaN(a.Value) {
		a.Value = math.Inf(1)
	}
	if a.Value, err = mpi.AllreduceValue(c, a.Value, mpi.Max); err == nil && a.Value >= a.limit {
		err = fmt.Errorf("the answer is wrong: its %s is %.3g, and must be below %g", a.Name, a.Value, a.limit)
	}
	return a, err
}

// randomElement is uniform in [-0.5, 0.5), as HPL's elements are. It hashes the position
// with SplitMix64, so a problem is the same on any number of ranks.
func randomElement(i, j int) float64 {
	z := (uint64(i)<<32 + uint64(j) + 1) * 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return float64(int64((z^z>>31)>>11))*0x1p-53 - 0.5
}

func randomComplex(i, j int) complex128 {
	return complex(randomElement(i, 2*j), randomElement(i, 2*j+1))
}
