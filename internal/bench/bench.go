// Package bench measures the machine that a job runs on.
package bench

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
)

// The limits of Config.Size.
const minSize, maxSize = 8, 1 << 30

// A Config says what to measure. It must be the same on every rank.
type Config struct {
	Tests []string // by name; none means all
	Size  uint64   // the largest message, in bytes
	Quick bool     // take fewer samples

	// Progress is called on rank 0, between measurements, with the fraction of a test that is done.
	Progress func(done float64)
}

// A test is run by every rank, and adds its results to the report on rank 0.
type test struct {
	name string
	run  func(*mpi.Comm, Config, *report.Report) error
}

func tests() []test {
	return []test{{"echo", echo}}
}

// Names returns the names of the tests.
func Names() []string {
	var names []string
	for _, t := range tests() {
		names = append(names, t.name)
	}
	return names
}

// Check returns an error if the tests cannot run as configured on so many ranks.
func (c Config) Check(ranks int) error {
	for _, name := range c.Tests {
		if !slices.Contains(Names(), name) {
			return fmt.Errorf("unknown test %q: want %s", name, strings.Join(Names(), ", "))
		}
	}
	if c.Size < minSize || c.Size > maxSize {
		return fmt.Errorf("the size is %d bytes: want %d bytes to %d GiB", c.Size, minSize, maxSize>>30)
	}
	if ranks < 2 {
		return fmt.Errorf("the echo test needs at least 2 ranks, not %d", ranks)
	}
	return nil
}

// Run runs the tests. Every rank calls it; rank 0 gets the report, and the others nil.
// After an error the caller must end the job, since other ranks may be waiting.
func Run(world *mpi.Comm, config Config) (*report.Report, error) {
	if err := config.Check(world.Size()); err != nil {
		return nil, err
	}
	r, err := describeJob(world)
	if err != nil {
		return nil, err
	}
	for _, t := range tests() {
		if len(config.Tests) > 0 && !slices.Contains(config.Tests, t.name) {
			continue
		}
		if err := t.run(world, config, r); err != nil {
			return nil, fmt.Errorf("%s test: %w", t.name, err)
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
