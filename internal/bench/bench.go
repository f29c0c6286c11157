// Package bench measures the machine that a job runs on.
//
// Each test has a file of its own, which registers it.
package bench

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/suggest"
	"github.com/parley-mpi/parley/mpi"
)

// A Config says what to measure. It must be the same on every rank.
type Config struct {
	Tests []string // by name; see Standard for what none means
	Size  string   // which each test reads in its own way; empty for its default
	Quick bool     // take fewer samples, or a smaller problem
	Dir   string   // where the disk test puts its files; empty for the working folder

	// Simulated says that the job runs on a simulated machine.
	Simulated bool

	// Preliminary says that a job of more ranks follows. That one makes the measurements
	// on one or two ranks, and those for which this job is too small.
	Preliminary bool

	// Progress is called on rank 0, between measurements, with the fraction of the work that is done.
	Progress func(done float64)
}

// Standard reports whether this is the standard run, in which the tests share less than a
// minute. A size with no test is for echo.
func (c Config) Standard() bool { return len(c.Tests) == 0 && c.Size == "" }

// Paired reports whether two ranks are enough for every chosen test.
func (c Config) Paired() bool {
	return !slices.ContainsFunc(c.chosen(), func(name string) bool { return tests[name].uses == 0 })
}

// Check returns an error if the tests cannot run as configured on so many ranks.
func (c Config) Check(ranks int) error {
	_, err := c.plan(ranks)
	return err
}

// chosen returns the names of the tests to run, in the order given and once each.
func (c Config) chosen() []string {
	switch {
	case c.Standard():
		return slices.DeleteFunc(Names(), func(name string) bool { return tests[name].standard == 0 || c.Simulated && !simulable(name) })
	case len(c.Tests) == 0:
		return []string{"echo"}
	}
	var names []string
	for _, name := range c.Tests {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// A step is a test that is ready to run.
type step struct {
	name    string
	measure measurement
}

// A plan is what one job does.
type plan struct {
	steps    []step
	tooSmall []string // tests that are left out, since they need more ranks
}

func (c Config) plan(ranks int) (*plan, error) {
	var p plan
	var total time.Duration
	names := c.chosen()
	if c.Dir != "" && !slices.Contains(names, "disk") {
		return nil, errors.New("--dir is for the disk test, which this run does not include")
	}
	for _, name := range names {
		t, known := tests[name]
		switch {
		case !known:
			return nil, fmt.Errorf("unknown test %q: %s", name, suggest.Choices(name, Names()))
		case c.Simulated && !simulable(name):
			return nil, errUnsimulable(name)
		case c.Size != "" && t.size == "":
			return nil, fmt.Errorf("the %s test takes no --size", name)
		case c.Preliminary && (t.uses > 0 || ranks < t.minRanks):
			continue
		case ranks < t.minRanks && c.Standard():
			p.tooSmall = append(p.tooSmall, name)
			continue
		case ranks < t.minRanks:
			return nil, fmt.Errorf("the %s test needs at least %d ranks, not %d", name, t.minRanks, ranks)
		}
		own, before, share := c, total, cmp.Or(t.standard, time.Second)
		total += share
		own.Progress = func(done float64) {
			if c.Progress != nil {
				c.Progress((before.Seconds() + done*share.Seconds()) / total.Seconds())
			}
		}
		measure, err := t.prepare(own, ranks)
		if err != nil {
			return nil, err
		}
		p.steps = append(p.steps, step{name, measure})
	}
	return &p, nil
}

// Run runs the tests. Every rank calls it; rank 0 gets the report, and the others nil.
// After an error the caller must end the job, since other ranks may be waiting.
func Run(world *mpi.Comm, config Config) (*report.Report, error) {
	if world.Rank() != 0 {
		config.Progress = nil
	}
	config.Simulated = isSimulated(world)
	p, err := config.plan(world.Size())
	if err != nil {
		return nil, err
	}
	r, err := describeJob(world)
	if err != nil {
		return nil, err
	}
	if len(p.tooSmall) > 0 {
		r.Notef("These tests need more ranks, and were left out: %s.", strings.Join(p.tooSmall, ", "))
	}
	near, err := shareMemory(world)
	if err != nil {
		return nil, err
	}
	r.About = map[string]string{}
	for _, s := range p.steps {
		first := len(r.Results)
		err := s.measure(world, r)
		if _, ok := errors.AsType[obstacle](err); ok && config.Standard() {
			r.Notef("The %s test was left out: %v.", s.name, err)
		} else if err != nil {
			return nil, fmt.Errorf("%s test: %w", s.name, err)
		}
		attribute(r, r.Results[first:], tests[s.name].uses, near)
		r.About[s.name] = tests[s.name].summary
		// The next test should find the memory free, and the collector idle.
		debug.FreeOSMemory()
		if err := world.Barrier(); err != nil {
			return nil, err
		}
	}
	if world.Rank() != 0 {
		return nil, nil
	}
	return r, nil
}
