package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	results "github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/wireup"
)

// benchArgs returns the command for a short "parley bench". Later flags override its own.
func benchArgs(args ...string) []string {
	return append([]string{self(), "bench", "--quick", "--size", "1MiB"}, args...)
}

func decodeReport(t *testing.T, text []byte) *results.Report {
	t.Helper()
	var r results.Report
	if err := json.Unmarshal(text, &r); err != nil {
		t.Fatal(err)
	}
	return &r
}

// fitted reports whether the times grew with size. On a busy machine they may
// not, and the report then says so; the fit itself is tested on a made-up clock.
func fitted(text string) bool { return !strings.Contains(text, "so there is no fit") }

func wantBenchTables(t *testing.T, text, heading string) {
	t.Helper()
	wants := []string{"99th pct", heading, " latency ", " bandwidth_1mb "}
	if fitted(text) {
		wants = append(wants, " bandwidth ", " n_half ")
	}
	for _, want := range wants {
		if strings.Count(text, want) == 0 || strings.Count(text, heading) > 1 {
			t.Errorf("want one report, with %q", want)
		}
	}
	if strings.ContainsAny(text, "\x1b\r{") {
		t.Error("piped output is not plain")
	}
}

func TestBenchWritesTablesAndJSON(t *testing.T) {
	path := filepath.Join(t.TempDir(), "machine.json")
	l := prepare(t, benchArgs("echo", "--size", "16MiB", "--json", path)).succeeds()
	wantBenchTables(t, l.stdout.String(), "2 ranks over shared memory")

	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	r := decodeReport(t, text)
	if host, _ := os.Hostname(); r.Format != 1 || r.Ranks != 2 || r.Transport != "shared memory" || r.Machine.Host != host {
		t.Errorf("got format %d, %d ranks, transport %q, machine %+v", r.Format, r.Ranks, r.Transport, r.Machine)
	}
	units := map[string]string{"time": "s", "latency": "s", "bandwidth_1mb": "B/s"}
	if fitted(l.stdout.String()) {
		maps.Copy(units, map[string]string{"bandwidth": "B/s", "alpha": "s", "beta": "s/B", "n_half": "B"})
	}
	for metric, unit := range units {
		found := r.Select("echo", metric)
		if len(found) == 0 || slices.ContainsFunc(found, func(x results.Result) bool { return x.Value < 0 || x.Unit != unit }) {
			t.Fatalf("%s: got %v, want figures in %s", metric, found, unit)
		}
	}
	times := r.Select("echo", "time")
	if first, last := times[0].Params["bytes"], times[len(times)-1].Params["bytes"]; first != 0 || last != 16<<20 {
		t.Errorf("sizes go from %d to %d", first, last)
	}
	for _, x := range times {
		if x.Min <= 0 || !slices.IsSorted([]float64{x.Min, x.Median, x.P99}) {
			t.Errorf("implausible spread in %+v", x)
		}
	}
	if latency := r.Select("echo", "latency")[0].Value; latency != times[0].Min {
		t.Errorf("latency is %g, but the shortest empty message took %g", latency, times[0].Min)
	}
}

func TestBenchInEveryKindOfJob(t *testing.T) {
	cores := wireup.UsableCores()
	toStdout := benchArgs("--json", "-")
	for name, test := range map[string]struct {
		args      []string
		ranks     int
		transport string
	}{
		"goroutines":            {benchArgs("--json", "-", "--goroutines"), 2, "goroutines"},
		"bound and labelled":    {benchArgs("--json", "-", "--bind", "--label", "--timeout", "1m"), 2, "shared memory"},
		"crowded":               {benchArgs("--json", "-", "-n", strconv.Itoa(cores+1)), cores + 1, "shared memory"},
		"inside a job":          {runArgs("-n 3", toStdout...), 3, "shared memory"},
		"inside a bound job":    {runArgs("-n 2 --bind", toStdout...), 2, "shared memory"},
		"inside goroutine jobs": {runArgs("-n 2 --goroutines", toStdout...), 2, "goroutines"},
	} {
		t.Run(name, func(t *testing.T) {
			l := prepare(t, test.args).exits(0)
			r := decodeReport(t, []byte(l.stdout.String()))
			if r.Ranks != test.ranks || r.Transport != test.transport {
				t.Errorf("got %d ranks over %s", r.Ranks, r.Transport)
			}
			wantBenchTables(t, l.stderr.String(), fmt.Sprintf("%d ranks over %s", test.ranks, test.transport))
			if said := strings.Contains(l.stderr.String(), "outnumber"); said != (test.ranks > cores) {
				t.Errorf("%d ranks on %d cores: said that they outnumber them: %t", test.ranks, cores, said)
			}
		})
	}
}

func TestBenchRefusesBadInput(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing", "machine.json")
	for _, test := range []struct {
		args []string
		want string
	}{
		{benchArgs("eccho"), `unknown test "eccho"`},
		{benchArgs("-n", "1"), "at least 2 ranks, not 1"},
		{benchArgs("-n", "1,,2"), "several such as 1,2,4"},
		{benchArgs("-n", "0,2"), "ranks from 1 to"},
		{benchArgs("udp"), "to 65507 B"},
		{benchArgs("disk", "--dir", missing), "no such file"},
		{benchArgs("--size", "-4"), `--size is "-4"`},
		{benchArgs("--size", "4"), "the size is 4 bytes"},
		{benchArgs("--size", "2GiB"), "to 1 GiB"},
		{benchArgs("--json", ""), "--json needs a file name"},
		{benchArgs("--json", missing), "cannot save results"},
		{runArgs("-n 2", benchArgs("--json", missing)...), "cannot save results"},
		{runArgs("-n 1", benchArgs()...), "at least 2 ranks, not 1"},
		{runArgs("-n 2", benchArgs("--bind")...), "--bind is for its launcher"},
		{append([]string{"env", "OMPI_COMM_WORLD_SIZE=4"}, benchArgs()...), "mpirun"},
	} {
		l := prepare(t, test.args).exits(1)
		if !strings.Contains(l.stderr.String(), test.want) || l.stdout.String() != "" {
			t.Errorf("%q: want only an error with %q", test.args[1:], test.want)
		}
	}
}

func TestBenchCutShortLeavesNoFile(t *testing.T) {
	dir := t.TempDir()
	prepare(t, benchArgs("--quick=false", "--timeout", "20ms", "--json", filepath.Join(dir, "machine.json"))).
		exits(wireup.TimeoutStatus)
	if files, _ := os.ReadDir(dir); len(files) > 0 {
		t.Errorf("left %v", files)
	}
}

func TestBenchShowsProgressOnATerminal(t *testing.T) {
	l := prepare(t, sh(`stty rows 24 cols 80; exec "$@"`, benchArgs("echo", "exchange", "get", "streaming")...)) // which outlast two drawings
	onTerminal(t, l)
	l.exits(0).awaitOutput("bandwidth_peak", 1)
	before, after, _ := strings.Cut(l.stdout.String(), "Echo between")
	if !strings.Contains(before, "measuring") || strings.Contains(after, "measuring") {
		t.Error("want a progress bar before the tables, and none after")
	}
}

func TestBenchOverRankCounts(t *testing.T) {
	l := prepare(t, []string{self(), "bench", "--quick", "udp", "fft2d", "-n", "3, 1,2,1", "--size", "64", "--json", "-"}).exits(0)
	r := decodeReport(t, []byte(l.stdout.String()))
	for figure, want := range map[[2]string][]int{
		{"fft2d", "time"}: {1, 2, 3}, {"fft2d", "speedup"}: {1, 2, 3}, {"fft2d", "efficiency"}: {1, 2, 3}, {"udp", "latency"}: {3},
	} {
		var got []int
		for _, x := range r.Select(figure[0], figure[1]) {
			got = append(got, x.Params["ranks"])
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got ranks %v, want %v", figure, got, want)
		}
	}
}

func TestBenchKilledLeavesTheDiskAsItWas(t *testing.T) {
	dir := t.TempDir()
	var system unix.Statfs_t
	if err := unix.Statfs(dir, &system); err != nil || system.Type == unix.TMPFS_MAGIC || system.Bavail*uint64(system.Frsize) < 3<<30 {
		unavailable(t, "a temporary folder on a disk with room", err)
	}
	// The shell names the process of the only rank, and then becomes it.
	l := parleyRun(t, "-n 1", sh(`echo pid $$; exec "$@"`, self(), "bench", "disk", "--size", "2GiB", "--dir", dir)...).start()
	pid := l.awaitPIDs(1)[0]
	l.await("an open file", func() bool {
		links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		return slices.ContainsFunc(links, func(link string) bool {
			path, _ := os.Readlink(link)
			return strings.HasPrefix(path, dir)
		})
	})
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	l.exits(128 + int(syscall.SIGKILL))
	if files, _ := os.ReadDir(dir); len(files) > 0 {
		t.Errorf("left %v", files)
	}
}
