// Package bench measures the machine that a job runs on.
//
// Each test has a file of its own, which registers it.
package bench

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
)

// defaultTest runs when none is named.
const defaultTest = "echo"

// A Config says what to measure. It must be the same on every rank.
type Config struct {
	Tests []string // by name
	Size  string   // which each test reads in its own way; empty for its default
	Quick bool     // take fewer samples, or a smaller problem

	// Progress is called on rank 0, between measurements, with the fraction of the work that is done.
	Progress func(done float64)
}

// A test is one thing that can be measured.
type test struct {
	summary string // a line for the command's help
	size    string // what Config.Size means, with an example

	// prepare reads the configuration, and refuses what cannot run on so many ranks.
	// It does no work, since the launcher calls it too. Config.Progress is never nil.
	prepare func(config Config, ranks int) (measurement, error)
}

// A measurement is run by every rank, and adds its results to the report on rank 0.
type measurement func(world *mpi.Comm, r *report.Report) error

// tests is filled by init functions, and does not change after them.
var tests = map[string]test{}

func register(name string, t test) { tests[name] = t }

// Names returns the names of the tests, sorted.
func Names() []string { return slices.Sorted(maps.Keys(tests)) }

// Help describes each test, and what it takes the size to be.
func Help() string {
	var text strings.Builder
	for _, name := range Names() {
		fmt.Fprintf(&text, "  %-15s%s\n  %15s--size is %s\n", name, tests[name].summary, "", tests[name].size)
	}
	return text.String()
}

// Check returns an error if the tests cannot run as configured on so many ranks.
func (c Config) Check(ranks int) error {
	_, err := c.prepare(ranks)
	return err
}

// chosen returns the names of the tests to run, in the order given and once each.
func (c Config) chosen() []string {
	if len(c.Tests) == 0 {
		return []string{defaultTest}
	}
	var names []string
	for _, name := range c.Tests {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// prepare returns a measurement for each chosen test, with its share of the progress.
func (c Config) prepare(ranks int) ([]measurement, error) {
	names := c.chosen()
	measurements := make([]measurement, len(names))
	for i, name := range names {
		t, ok := tests[name]
		if !ok {
			return nil, fmt.Errorf("unknown test %q: want %s", name, strings.Join(Names(), ", "))
		}
		own := c
		own.Progress = func(done float64) {
			if c.Progress != nil {
				c.Progress((float64(i) + done) / float64(len(names)))
			}
		}
		var err error
		if measurements[i], err = t.prepare(own, ranks); err != nil {
			return nil, err
		}
	}
	return measurements, nil
}

// Run runs the tests. Every rank calls it; rank 0 gets the report, and the others nil.
// After an error the caller must end the job, since other ranks may be waiting.
func Run(world *mpi.Comm, config Config) (*report.Report, error) {
	measurements, err := config.prepare(world.Size())
	if err != nil {
		return nil, err
	}
	r, err := describeJob(world)
	if err != nil {
		return nil, err
	}
	for i, name := range config.chosen() {
		if err := measurements[i](world, r); err != nil {
			return nil, fmt.Errorf("%s test: %w", name, err)
		}
		if err := world.Barrier(); err != nil {
			return nil, err
		}
	}
	if world.Rank() != 0 {
		return nil, nil
	}
	return r, nil
}
