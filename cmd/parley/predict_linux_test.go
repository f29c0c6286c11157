package main

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/internal/report"
)

func predictArgs(flags string) []string {
	return append([]string{self(), "predict"}, strings.Fields(flags)...)
}

func writeFiles(t *testing.T, texts map[string]string) {
	for name, text := range texts {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestPredict(t *testing.T) {
	t.Chdir(t.TempDir())
	parleyRun(t, "-n 2 --trace job.trace", rankArgs("round", "100")...).succeeds()
	writeFiles(t, map[string]string{"far.json": `{"profile": 1, "network": {"latency": "10s", "bandwidth": "1GB/s"}}`})
	predicted := func(flags string) *report.Report {
		return reportOf(t, append([]string{"predict", "job.trace"}, strings.Fields(flags)...)...)
	}
	values := func(r *report.Report, metric string) (all []float64) {
		for _, x := range r.Select("predict", metric) {
			all = append(all, x.Value)
		}
		return all
	}

	// The rounds, the barrier and the end each cross the network once, beside which all else is small.
	for flags, want := range map[string][]float64{
		"--machine far.json --html page.html":         {1020},
		"--latency 20s":                               {2040},
		"--machine far.json --network-speed 1,x2":     {1020, 510},
		"--latency 10s --latency 5s --cpu-speed 1000": {1020, 510},
	} {
		r := predicted(flags)
		near := func(got, want float64) bool { return math.Abs(got/want-1) < 0.05 }
		if got := values(r, "time"); !slices.EqualFunc(got, want, near) {
			t.Errorf("%s: got the times %v, want %v", flags, got, want)
		}
		if !near(values(r, "latency_slope")[0], 102) || !near(values(r, "latency_tolerance_10")[0], want[0]/1020) ||
			len(values(r, "recorded_time")) != 1 || len(values(r, "replay_error")) != 1 {
			t.Errorf("%s: got %v", flags, r.Results)
		}
	}
	page, _ := os.ReadFile("page.html")
	for _, axis := range []string{"network speed", "processor speed", "added latency"} {
		if !strings.Contains(string(page), "Time against "+axis) || !strings.Contains(string(page), "Speed-up against "+axis) {
			t.Errorf("the page lacks a curve against %s", axis)
		}
	}

	for flags, want := range map[string]string{
		"":                                      "Computation takes as long as it was recorded to",
		"--network-speed 10":                    "parley predict job.trace --ranks-per-host 1",
		"--bandwidth 1Gbit/s":                   "each rank gets a host of its own",
		"--ranks-per-host 1":                    "does not show the latency",
		"--machine far.json --ranks-per-host 2": "no figures for shared memory in far.json",
		"--machine ipsc860,hlan --ideal":        "ipsc860, ideal network",
	} {
		if out := prepare(t, predictArgs("job.trace "+flags)).succeeds().stdout.String(); !strings.Contains(out, want) || !strings.Contains(out, "Replay error") {
			t.Errorf("%q: want the replay's error and %q in\n%s", flags, want, out)
		}
	}
}

func TestPredictAJobThatCrashed(t *testing.T) {
	path := tracePath(t)
	parleyRun(t, "-n 3 --trace "+path, rankArgs("round", "10", "kill")...).exits(137)
	r := reportOf(t, "predict", path, "--latency", "10s")
	if x := r.Select("predict", "time")[0]; x.Value < 100 || !strings.Contains(strings.Join(r.Notes, " "), "did not finish") {
		t.Errorf("got %v s, and the notes %q", x.Value, r.Notes)
	}
}

func TestPredictRefusals(t *testing.T) {
	t.Chdir(t.TempDir())
	parleyRun(t, "-n 2 --trace job.trace", rankArgs("round", "1")...).succeeds()
	writeFiles(t, map[string]string{
		"text":     "hello",
		"one.json": `{"profile": 1, "hosts": 1, "network": {"latency": "1us", "bandwidth": "1GB/s"}}`,
	})
	const list = " 1,2,3,4,5,6,7"
	for flags, want := range map[string]string{
		"":                             "name one trace",
		"absent":                       "no such file",
		"text":                         "not a",
		"job.trace --machine ipsc86":   "did you mean ipsc860",
		"job.trace --machine one.json": "--ranks-per-host",
		"job.trace --network-speed 0":  "want a factor",
		"job.trace --cpu-speed NaN":    "want a factor",
		"job.trace --latency -1us":     "is not a time",
		"job.trace --bandwidth 0":      "is not a rate",
		"job.trace --ranks-per-host 0": "want a number of ranks",
		"job.trace --json job.trace":   "would overwrite the input",
		"job.trace --latency" + list + " --cpu-speed" + list + " --bandwidth" + list: "more than 256 combinations",
	} {
		if l := prepare(t, predictArgs(flags)).exits(1); !strings.Contains(l.stderr.String(), want) || l.stdout.String() != "" {
			t.Errorf("%q: got %q, want only an error with %q", flags, l.stderr.String(), want)
		}
	}
}
