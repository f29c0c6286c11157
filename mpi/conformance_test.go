package mpi_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/launch"
	"github.com/parley-mpi/parley/internal/sandbox"
	"github.com/parley-mpi/parley/internal/transport/tcp/tcptest"
	"github.com/parley-mpi/parley/mpi"
)

// A program is one test of the conformance suite. It fails by panicking, which
// ends the job under any transport.
type program struct {
	run   func(r rank)
	sizes []int
}

var programs = make(map[string]program)

// conform adds a program to the suite, to be run on each of these rank counts.
func conform(name string, run func(rank), sizes ...int) { programs[name] = program{run, sizes} }

// A way is one way to run a job.
type way struct {
	processes       bool
	crowded, direct bool // of goroutines
	made            bool // buffers come from Make
	denied          func(rank int) bool
	each            int // ranks to a host, as for tcptest.Hosts; 0 for all on one
	encrypted       bool
	simulated       bool
	site            bool // under another MPI, which may itself need cross-process access
}

var ways = map[string]way{
	"goroutines":                           {direct: true},
	"goroutines,crowded":                   {direct: true, crowded: true},
	"goroutines,frames only":               {},
	"goroutines,two to a host":             {each: 2},
	"goroutines,dealt round two hosts,TLS": {each: -2, encrypted: true},
	"simulated,two to a host":              {simulated: true, each: 2},
	"processes":                            {processes: true},
	"processes,Make":                       {processes: true, made: true},
	"processes,one rank denied":            {processes: true, denied: func(rank int) bool { return rank == 1 }},
	"processes,TCP":                        {processes: true, each: 1},
	"processes,TLS":                        {processes: true, each: 1, encrypted: true},
	"processes,two to a host":              {processes: true, each: 2, made: true},
	"processes,all denied":                 {processes: true, denied: func(int) bool { return true }},
}

const programVariable = "CONFORMANCE_PROGRAM"

// TestMain lets the test binary be a rank.
func TestMain(m *testing.M) {
	name, wayName, ok := strings.Cut(os.Getenv(programVariable), "/")
	if !ok {
		os.Exit(m.Run())
	}
	mpi.Main(ways[wayName].body(programs[name]))
}

func (w way) spansHosts(ranks int) bool { return w.each != 0 && ranks > max(w.each, 1) }

func (w way) body(p program) func(*mpi.Comm) error {
	return func(c *mpi.Comm) error {
		if w.denied != nil && w.denied(c.Rank()) {
			must(sandbox.DenyCrossProcessAccess())
		}
		if n := c.Network(); n.Encrypted != (w.encrypted && n.Protocol != "") || (n.Protocol != "") != w.spansHosts(c.Size()) {
			panic(fmt.Sprintf("the job's network is %+v", n))
		}
		p.run(rank{c, w})
		return nil
	}
}

func TestConformance(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(programs)) {
		for _, wayName := range slices.Sorted(maps.Keys(ways)) {
			for _, n := range programs[name].sizes {
				t.Run(fmt.Sprintf("%s/%s/%d", name, wayName, n), func(t *testing.T) { runProgram(t, name, wayName, n) })
			}
		}
	}
}

// bulky lists the programs that move the most bytes.
var bulky = []string{"Collectives", "CollectiveTrials", "EveryThreshold", "FileViews", "FloodIsBounded", "Layouts", "RandomPrograms", "Soak"}

func runProgram(t *testing.T, name, wayName string, n int) {
	var err error
	switch p, w := programs[name], ways[wayName]; {
	case w.processes:
		spawn(t, n, name+"/"+wayName, w.environ()...)
	case w.simulated && race && slices.Contains(bulky, name):
		t.Skip("simulated ranks take turns, so the detector has little to find in long messages")
	case w.simulated:
		err = mpi.Options{Simulation: mpi.Simulation{Machine: pairs}}.Run(n, w.body(p))
	case w.each != 0:
		err = mpi.Options{}.RunOn(tcptest.Hosts(n, w.each), !w.encrypted, w.body(p))
	default:
		err = mpi.RunAs(n, w.crowded, w.direct, w.body(p))
	}
	if err != nil {
		t.Fatal(err)
	}
}

func (w way) environ() []string {
	if w.each == 0 {
		return nil
	}
	return []string{fmt.Sprint("PARLEY_RANKS_PER_HOST=", w.each), fmt.Sprint("PARLEY_PLAINTEXT=", !w.encrypted)}
}

func spawn(t *testing.T, n int, program string, env ...string) {
	if runtime.GOOS != "linux" {
		t.Skip("process ranks need Linux")
	}
	var stderr bytes.Buffer
	err := launch.Run(launch.Job{
		Programs: []launch.Program{{Args: os.Args[:1], Ranks: n}}, Timeout: 3*time.Minute + soakShare(), Stdout: os.Stdout, Stderr: &stderr,
		Env: slices.Concat(os.Environ(), env, []string{programVariable + "=" + program, "GORACE=atexit_sleep_ms=0 halt_on_error=1"}),
	})
	if err != nil || stderr.Len() > 0 {
		t.Fatalf("%v\n%s", err, &stderr)
	}
}

// A rank is a program's view of its job.
type rank struct {
	*mpi.Comm
	way way
}

// buffer returns n elements that no other call gives, for seeds below 1<<24.
func (r rank) buffer(n, seed int) []int64 {
	x := make([]int64, n)
	if r.way.made {
		x = mpi.Make[int64](r.Comm, n)
	}
	for i := range x {
		x[i] = element(seed, i)
	}
	return x
}

func element(seed, i int) int64 { return int64(seed)<<32 + int64(i) }

// holds checks that x is a buffer with this seed.
func holds(x []int64, seed int) {
	for i := range x {
		if x[i] != element(seed, i) {
			panic(fmt.Sprintf("element %d of %d is %#x, want %#x", i, len(x), x[i], element(seed, i)))
		}
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func value[T any](v T, err error) T {
	must(err)
	return v
}

func equal[T comparable](got, want T) {
	if got != want {
		panic(fmt.Sprintf("got %+v, want %+v", got, want))
	}
}

func equalSlices[T comparable](got, want []T) {
	equal(len(got), len(want))
	for i := range got {
		if got[i] != want[i] {
			panic(fmt.Sprintf("element %d of %d is %v, want %v", i, len(got), got[i], want[i]))
		}
	}
}

// fails checks an error's class, and that its text has the given parts.
func fails(err, class error, parts ...string) {
	if !errors.Is(err, class) {
		panic(fmt.Sprintf("got error %v, want %v", err, class))
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			panic(fmt.Sprintf("error %q lacks %q", err, part))
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }
