package bench

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
)

// A group is a kind of test. The groups run in this order.
type group int

const (
	communication group = iota
	computation
	storage
	application // over several rank counts, its times yield speed-up and efficiency
	study       // it runs simulations of its own
)

func (g group) String() string {
	return [...]string{"Communication", "Computation", "Disk", "Applications", "Studies"}[g]
}

// A test is one thing that can be measured.
type test struct {
	group   group
	summary string // a line for the command's help
	size    string // what Config.Size means, with an example; empty if the test takes none

	minRanks int // the fewest that it runs on
	uses     int // 1 or 2 if it measures on so many ranks, and further ones change nothing

	// standard is about how long the test takes in the standard run, which is the one
	// with no test named. A test without it runs only when it is named.
	standard time.Duration

	// prepare reads the configuration, and refuses what cannot run on so many ranks.
	// It does no work, since the launcher calls it too. Config.Progress is never nil.
	prepare func(config Config, ranks int) (measurement, error)
}

// A measurement is run by every rank, and adds its results to the report on rank 0.
type measurement func(world *mpi.Comm, r *report.Report) error

// An obstacle is the error of a measurement that cannot be made here, through no fault of
// the machine's. Every rank must return one. The standard run notes it and goes on.
type obstacle struct{ error }

// tests is filled by init functions, and does not change after them.
var tests = map[string]test{}

func register(name string, t test) { tests[name] = t }

// Names returns the names of the tests, by group. Echo is first, since the others refer to it.
func Names() []string {
	key := func(name string) string {
		if name == "echo" {
			return ""
		}
		return name
	}
	return slices.SortedFunc(maps.Keys(tests), func(a, b string) int {
		return cmp.Or(cmp.Compare(tests[a].group, tests[b].group), cmp.Compare(key(a), key(b)))
	})
}

// Help describes each test, and what it takes the size to be.
func Help() string {
	var text strings.Builder
	last := group(-1)
	for _, name := range Names() {
		t := tests[name]
		if t.group != last {
			fmt.Fprintf(&text, "\n%s:\n", t.group)
			last = t.group
		}
		if t.standard == 0 {
			name += " *"
		}
		fmt.Fprintf(&text, "  %-17s%s\n", name, t.summary)
		if t.size != "" {
			fmt.Fprintf(&text, "  %17s--size is %s\n", "", t.size)
		}
	}
	return text.String()
}
