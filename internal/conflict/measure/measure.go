// Package measure finds the conflict sensitivity of real programs: how much they slow beside a
// memory load on other cores, for each per cent by which that load raises the latency of memory.
//
// The load is threads of this process, so it ends when the process does. A program runs under a
// keeper, which kills all that the program has started as soon as this process is gone.
package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/parley-mpi/parley/internal/bench/node"
	"github.com/parley-mpi/parley/internal/launch"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/report/page"
	"github.com/parley-mpi/parley/internal/wireup"
)

// strengths are the percentages of its time for which the load moves memory. With 0 it only keeps
// its cores busy, which shows whether they are really spare.
var strengths = []int{0, 25, 50, 100}

const (
	// minRounds is the least number whose median has a 95% confidence interval.
	minRounds = 6
	maxRounds = 10_000

	// Unless the rounds are given, there are as many as fit in the budget, up to usualRounds.
	budget      = 10 * time.Second
	usualRounds = 100

	// The latency of memory is the time of so many loads, each of which gives the next one's address.
	probeSteps = 1 << 16
	probeTime  = 10 * time.Millisecond // roughly
)

// Options say how to measure.
type Options struct {
	Cores    int                // for the program; the others take the load
	Rounds   int                // 0 chooses by the time that one takes
	Progress func(done float64) // may be nil
}

// A subject is something whose time is measured.
type subject struct {
	name, test string
	run        func() (time.Duration, error)
}

func timed(f func() error) func() (time.Duration, error) {
	return func() (time.Duration, error) {
		start := time.Now()
		err := f()
		return time.Since(start), err
	}
}

// A round is the times of one thing, in seconds: alone, and then at each of the strengths.
type round struct {
	alone  float64
	loaded []float64
}

func (o Options) check() error {
	switch {
	case runtime.GOOS != "linux":
		return errors.New("measuring needs Linux, to keep the program and the load on different cores")
	case o.Cores < 1:
		return fmt.Errorf("cannot give the program %d cores: want at least 1", o.Cores)
	case o.Rounds != 0 && (o.Rounds < minRounds || o.Rounds > maxRounds):
		return fmt.Errorf("cannot measure %d rounds: want %d, which a confidence interval needs, to %d", o.Rounds, minRounds, maxRounds)
	}
	return nil
}

// A division shares out the CPUs. No core is on both sides, for its threads would compete for more than memory.
type division struct {
	program, load []int
	cores         int // that can be used
}

func divide(cores [][]int, quota, wanted int) division {
	d := division{cores: min(len(cores), quota)}
	for i, threads := range cores[:d.cores] {
		if i < wanted {
			d.program = append(d.program, threads...)
		} else {
			d.load = append(d.load, threads[0])
		}
	}
	return d
}

// measure times the subjects that prepare returns. It calls that on the program's cores, and only
// if there is room for a load.
func (o Options) measure(ctx context.Context, prepare func() ([]subject, error)) (*report.Report, *page.Page, error) {
	if err := o.check(); err != nil {
		return nil, nil, err
	}
	cores, err := launch.Cores()
	if err != nil {
		return nil, nil, err
	}
	d := divide(cores, wireup.UsableCores(), o.Cores)
	host, _ := os.Hostname() // a report without one is still of use
	r := &report.Report{Format: report.Format, Ranks: 1, Results: []report.Result{},
		Machine: report.Machine{Host: host, Cores: d.cores, OS: runtime.GOOS, Arch: runtime.GOARCH}}
	if d.load == nil {
		return r, noSpareCore(r, d), nil
	}
	probeBytes, loadBytes, err := sizes(len(d.load))
	if err != nil {
		return nil, nil, err
	}

	// The load's threads never yield, and the measuring one must not wait for them.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(len(d.load) + 2))
	var p *page.Page
	err = launch.OnCPUs(d.program, func() error {
		subjects, err := prepare()
		if err != nil {
			return err
		}
		if err := o.warmUp(subjects); err != nil {
			return err
		}
		load, err := startLoad(d.load, loadBytes)
		if err != nil {
			return err
		}
		defer load.stop()
		follow := node.Chase(probeBytes)
		probe := subject{run: timed(func() error { follow(probeSteps); return nil })}
		rounds, err := o.alternate(ctx, load.set, append([]subject{probe}, subjects...))
		if err == nil {
			p = present(r, d, subjects, rounds[0], rounds[1:])
		}
		return err
	})
	if ctx.Err() != nil { // any other error is an effect of this
		err = context.Cause(ctx)
	}
	return r, p, err
}

// warmUp runs each subject once without counting it, and chooses the rounds if they are not given.
func (o *Options) warmUp(subjects []subject) error {
	pace := probeTime
	for _, s := range subjects {
		took, err := s.run()
		if err != nil {
			return err
		}
		pace += took
	}
	if o.Rounds == 0 {
		o.Rounds = min(max(int(budget/pace)/(len(strengths)+1), minRounds), usualRounds)
	}
	return nil
}

// alternate returns the rounds of each subject. A round takes the strengths in random order, so
// that neither a drift nor what the last run left behind counts for one of them.
func (o Options) alternate(ctx context.Context, setLoad func(strength int), subjects []subject) ([][]round, error) {
	rounds := make([][]round, len(subjects))
	levels := append(slices.Clone(strengths), idle)
	random := rand.New(rand.NewPCG(1, 1))
	for n := range o.Rounds {
		times := make([][]float64, len(subjects))
		for i := range times {
			times[i] = make([]float64, len(levels))
		}
		for _, level := range random.Perm(len(levels)) {
			setLoad(levels[level])
			for i, s := range subjects {
				took, err := s.run()
				if err = cmp.Or(err, ctx.Err()); err != nil {
					return nil, err
				}
				times[i][level] = took.Seconds()
			}
		}
		for i, t := range times {
			rounds[i] = append(rounds[i], round{alone: t[len(strengths)], loaded: t[:len(strengths)]})
		}
		if o.Progress != nil {
			o.Progress(float64(n+1) / float64(o.Rounds))
		}
	}
	return rounds, nil
}
