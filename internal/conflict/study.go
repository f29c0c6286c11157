// Package conflict carries out the experiments of D. A. Calahan's "Conflict Sensitivity of
// Algorithms" (University of Michigan, SARL report 7, 1985) on a simulated CRAY X-MP: when other
// processors delay a kernel's accesses to memory, by how much is the kernel delayed?
//
// Package cal assembles the kernels, and xmp runs them. Package measure asks the same question of
// real programs.
package conflict

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/parley-mpi/parley/internal/conflict/cal"
	"github.com/parley-mpi/parley/internal/conflict/xmp"
)

const (
	// trialClocks is the least time for which a processor is measured in one trial. Trials are short
	// and many, since copies of one kernel that run for long can fall into step.
	trialClocks = 5000
	// minTrials is the least number from which an interval is estimated.
	minTrials = 4

	maxSamples    = 10_000
	maxClockLimit = 1_000_000_000

	// maxLiveWords bounds the data of the trials that run at once.
	maxLiveWords = 1 << 25

	// ruleFactor is that of Calahan's rule of thumb: sensitivity is this times memory utilization.
	ruleFactor = 0.65
)

// A Study is what all of its experiments have in common.
type Study struct {
	Machine   xmp.Machine
	Seed      uint64
	Samples   int // the least number of processors that are measured, in all trials together
	MaxClocks int // of one execution of a kernel

	Progress func(done float64) // may be nil
}

// NewStudy returns the standard study.
func NewStudy() Study {
	return Study{Machine: xmp.Standard(), Seed: 1, Samples: 256, MaxClocks: 2_000_000}
}

func (s Study) check() error {
	switch {
	case s.Samples < 1 || s.Samples > maxSamples:
		return fmt.Errorf("cannot take %d samples: want 1 to %d", s.Samples, maxSamples)
	case s.MaxClocks < 1 || s.MaxClocks > maxClockLimit:
		return fmt.Errorf("cannot limit a kernel to %d clocks: want 1 to %d", s.MaxClocks, maxClockLimit)
	}
	return nil
}

func (s Study) progress(done, all int) {
	if s.Progress != nil {
		s.Progress(float64(done) / float64(all))
	}
}

// A baseline is a kernel as it runs without conflicts.
type baseline struct {
	setup xmp.Setup
	xmp.Tally
}

func (s Study) baseline(program *cal.Program) (b baseline, err error) {
	b.setup = xmp.Setup{Machine: s.Machine, Program: program, Processors: 1, Banks: 1, Warmup: 1, Executions: 1, MaxClocks: s.MaxClocks}
	if b.Tally, err = alone(b.setup); err != nil {
		return b, err
	}
	b.setup.Executions = (trialClocks-1)/b.Clocks + 1
	b.Tally, err = alone(b.setup)
	return b, err
}

// alone runs a setup with one processor.
func alone(setup xmp.Setup) (xmp.Tally, error) {
	tallies, err := xmp.Run(setup)
	if err != nil {
		return xmp.Tally{}, err
	}
	return tallies[0], nil
}

// onlyWith says what has made a kernel outlast its limit, when the baseline shows that it can end.
func onlyWith(cause string, err error) error {
	if errors.Is(err, xmp.ErrEndless) {
		return fmt.Errorf("%w, though it does without %s", err, cause)
	}
	return err
}

// clocks returns the time of one execution.
func (b baseline) clocks() float64 { return ratio(b.Clocks, b.setup.Executions) }

// utilization returns U_m: the words that are read and written in a clock.
func (b baseline) utilization() float64 { return ratio(b.Banks[0], b.Clocks) }

func ratio(a, b int) float64 { return float64(a) / float64(b) }

// trial returns the setup of one trial with conflicts.
func (s Study) trial(b baseline, processors, banks, number int) xmp.Setup {
	setup := b.setup
	setup.Processors, setup.Banks, setup.Conflicts = processors, banks, true
	setup.Seed = [2]uint64{s.Seed, uint64(number)}
	setup.Stagger = int(b.clocks()) // so that all have started before any is measured
	return setup
}

// An estimate is a mean, and half the width of its 95% confidence interval.
type estimate struct{ value, margin float64 }

func estimateOf(samples []float64) estimate {
	n := float64(len(samples))
	mean, deviation := stat.MeanStdDev(samples, nil)
	return estimate{mean, distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * stat.StdErr(deviation, n)}
}

// An outcome is what conflicts do to a kernel on one size of machine.
type outcome struct {
	accessDelay, algorithmDelay        estimate
	sensitivityMargin                  float64
	memoryUtilization, bankUtilization float64

	trials   int
	requests [xmp.Outcomes]int
	waits    []int // by instruction
	samples  int
	changed  bool // conflicts changed its results
}

// sensitivity returns S_al, which is NaN if no access was delayed.
func (o outcome) sensitivity() float64 {
	if o.accessDelay.value == 0 {
		return math.NaN()
	}
	return o.algorithmDelay.value / o.accessDelay.value
}

// contend runs the trials of one size of machine. The outcome does not depend on how many run at once.
func (s Study) contend(b baseline, processors, banks int) (outcome, error) {
	if err := s.trial(b, processors, banks, 0).Check(); err != nil {
		return outcome{}, err
	}
	trials := make([]outcome, max(minTrials, (s.Samples-1)/processors+1))
	var reporting sync.Mutex
	done := 0
	err := b.inParallel(len(trials), processors, func(i int) error {
		tallies, err := xmp.Run(s.trial(b, processors, banks, i))
		if err != nil {
			return err
		}
		trials[i] = b.compare(tallies)
		reporting.Lock()
		defer reporting.Unlock()
		done++
		s.progress(done, len(trials))
		return nil
	})
	if err != nil {
		return outcome{}, onlyWith("conflicts", err)
	}
	return average(trials), nil
}

// inParallel makes runs of the kernel on so many processors, as many at once as the cores and the
// memory allow. It starts none after an error.
func (b baseline) inParallel(runs, processors int, run func(i int) error) error {
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(min(runtime.GOMAXPROCS(0), 1+maxLiveWords/(1+processors*len(b.Data))))
	for i := 0; i < runs && failed.Err() == nil; i++ {
		group.Go(func() error { return run(i) })
	}
	return group.Wait()
}

// compare returns the outcome of one trial.
func (b baseline) compare(tallies []xmp.Tally) outcome {
	o := outcome{samples: len(tallies), waits: make([]int, len(b.Accesses))}
	clocks, banks := 0, make([]float64, len(tallies[0].Banks))
	for _, t := range tallies {
		clocks += t.Clocks
		addTo(o.requests[:], t.Requests[:])
		for i, access := range t.Accesses {
			o.waits[i] += access.Waits
		}
		for i, words := range t.Banks {
			banks[i] += float64(words)
		}
		o.changed = o.changed || !slices.Equal(t.Data, b.Data)
	}
	o.algorithmDelay.value = ratio(clocks, len(tallies)*b.Clocks) - 1
	o.accessDelay.value = ratio(o.waited(), max(o.requests[xmp.Granted], 1))
	if mean, deviation := stat.PopMeanStdDev(banks, nil); mean > 0 {
		o.memoryUtilization = mean * ratio(len(banks), clocks)
		o.bankUtilization = 1 - deviation/mean
	}
	return o
}

// waited returns the clocks that vector accesses lost.
func (o outcome) waited() (clocks int) {
	for _, n := range o.waits {
		clocks += n
	}
	return clocks
}

func average(trials []outcome) outcome {
	all := outcome{trials: len(trials), waits: make([]int, len(trials[0].waits))}
	var access, algorithm []float64
	for _, t := range trials {
		access, algorithm = append(access, t.accessDelay.value), append(algorithm, t.algorithmDelay.value)
		all.memoryUtilization += t.memoryUtilization / float64(len(trials))
		all.bankUtilization += t.bankUtilization / float64(len(trials))
		addTo(all.requests[:], t.requests[:])
		addTo(all.waits, t.waits)
		all.samples += t.samples
		all.changed = all.changed || t.changed
	}
	all.accessDelay, all.algorithmDelay = estimateOf(access), estimateOf(algorithm)
	// The two delays move together, so their ratio errs only by what it leaves unexplained.
	unexplained := floats.AddScaledTo(make([]float64, len(trials)), algorithm, -all.sensitivity(), access)
	all.sensitivityMargin = estimateOf(unexplained).margin / all.accessDelay.value
	return all
}

func addTo(sums, terms []int) {
	for i, n := range terms {
		sums[i] += n
	}
}
