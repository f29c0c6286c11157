// Package check finds the faulty hosts and links of a cluster.
//
// It is no MPI job, since that would end with the first host to die. One process
// gives orders to a probe on each host, and notes who stops answering. It surveys
// the hosts and all their pairs, and then measures whatever package judge asks for.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/parley-mpi/parley/internal/bench/check/judge"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/suggest"
)

// MaxHosts bounds the pairs, of which there are a million at that.
const MaxHosts = 1024

// A Config says how to check.
type Config struct {
	Only      []string // the names of tests; none means all
	Quick     bool
	BurnIn    time.Duration
	Dir       string  // for the disk test, on each host
	LinkSpeed float64 // in B/s; 0 for what the interfaces have negotiated
	Baseline  *Record // may be nil

	Interface string        // as in wireup.Settings
	Silence   time.Duration // after which a host is given up

	// Command returns the start of a command that checks the given hosts in this way.
	Command func(hosts []Target) string
	// Progress is called with the fraction of the work that is done.
	Progress func(done float64)
}

// A Target is a host to check.
type Target struct {
	Name  string // empty for what it calls itself
	Entry string // as in a list of hosts, if that is not its name
	Local bool   // it is the host of this process

	// Open returns a connection to its probe.
	Open func(context.Context) (io.ReadWriteCloser, error)
	// Rank is the probe's. Addresses are nil unless it has a network already.
	Rank      int
	Addresses []string
	// Door, if not empty, is the address of its ssh server.
	Door string
}

// Tests returns the names that Config.Only takes.
func Tests() []string {
	names := []string{judge.TestReach}
	for m := judge.Compute; m <= judge.Incast; m++ {
		names = append(names, m.String())
	}
	return append(names, judge.TestBurnIn)
}

// Validate returns an error if the configuration makes no sense.
func (c Config) Validate() error {
	for _, name := range c.Only {
		if !slices.Contains(Tests(), name) {
			return fmt.Errorf("unknown test %q: %s", name, suggest.Choices(name, Tests()))
		}
	}
	switch {
	case c.BurnIn < 0:
		return fmt.Errorf("--burn-in is %v: want a duration such as 10m", c.BurnIn)
	case c.BurnIn == 0 && slices.Contains(c.Only, judge.TestBurnIn):
		return errors.New("the test burn-in needs a duration, such as --burn-in 10m")
	}
	return nil
}

func (c Config) skipped() map[judge.Metric]bool {
	skip := make(map[judge.Metric]bool)
	for m := judge.Compute; m <= judge.Incast; m++ {
		skip[m] = len(c.Only) > 0 && !slices.Contains(c.Only, m.String())
	}
	// A crowd is judged by what its pairs do alone.
	skip[judge.Bandwidth] = skip[judge.Bandwidth] && skip[judge.Bisection] && skip[judge.Incast]
	return skip
}

// A run is one check under way.
type run struct {
	Config
	ctx   context.Context
	hosts []*host

	mu      sync.Mutex // guards the figures, and the hosts' counts
	figures *judge.Figures
	notes   []string
}

// Run checks the hosts. The error says why it could not: faults are in the record.
func Run(ctx context.Context, targets []Target, config Config) (*Record, *report.Report, error) {
	if len(targets) > MaxHosts {
		return nil, nil, fmt.Errorf("cannot check %d hosts at once: the limit is %d", len(targets), MaxHosts)
	}
	r := &run{Config: config, ctx: ctx, figures: judge.NewFigures(make([]judge.Host, len(targets)))}
	r.figures.Skip, r.figures.LinkSpeed = config.skipped(), config.LinkSpeed
	if config.Baseline != nil {
		r.figures.Baseline = config.Baseline.figures()
	}
	defer r.disconnect()
	if err := r.connect(targets); err != nil {
		return nil, nil, cmp.Or(context.Cause(ctx), err)
	}
	if err := r.surveyHosts(); err != nil {
		return nil, nil, err
	}
	r.surveyPairs()
	r.investigate()
	if config.BurnIn > 0 {
		r.burnIn()
	}
	r.rollCall()
	r.excuse()
	verdict := r.investigate()
	if err := cmp.Or(context.Cause(ctx), r.allLost()); err != nil {
		return nil, nil, err
	}
	record := r.record(verdict)
	results, err := r.report(record, verdict)
	return record, results, err
}

// investigate measures what the judge asks for, until the verdict is final.
func (r *run) investigate() judge.Verdict {
	for {
		v := judge.Judge(r.figures)
		if v.Final() || r.ctx.Err() != nil {
			return v
		}
		for _, batch := range batches(v.Looks, v.Width) {
			each(batch, r.sample)
		}
		for _, retest := range v.Retests {
			r.retest(retest)
		}
	}
}

// retest adds a trial, unless one of its hosts drops out.
func (r *run) retest(retest judge.Retest) {
	trial := judge.Trial{Retest: retest}
	var ok bool
	if trial.Got, ok = r.measure(retest.Suspect); !ok {
		return
	}
	for _, control := range retest.Controls {
		value, ok := r.measure(control)
		if !ok {
			return
		}
		trial.Beside = append(trial.Beside, value)
	}
	r.figures.Trials[retest.Case] = append(r.figures.Trials[retest.Case], trial)
}

// each calls f for all the items at once.
func each[T any](items []T, f func(T)) {
	var calls sync.WaitGroup
	for _, item := range items {
		calls.Go(func() { f(item) })
	}
	calls.Wait()
}
