package main

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/trace"
)

func reportOf(t *testing.T, args ...string) *report.Report {
	t.Helper()
	return decodeReport(t, []byte(prepare(t, slices.Concat([]string{self()}, args, []string{"--json", "-"})).exits(0).stdout.String()))
}

// The speed-ups are those of the BECAUSE paper's Table 3, by order and ranks.
func TestSimulatedGaussIsThePapers(t *testing.T) {
	table := map[[2]int]float64{
		{144, 4}: 1.7, {144, 8}: 1.8, {144, 16}: 1.6,
		{324, 4}: 2.7, {324, 8}: 3.5, {324, 16}: 3.8,
		{400, 4}: 3.0, {400, 8}: 4.1, {400, 16}: 4.6,
	}
	r := reportOf(t, "bench", "gauss", "--simulate", "ipsc860", "--flop-rate", "2.9e6")
	if want := (report.Simulation{Machine: "ipsc860", FlopRate: 2.9e6, NetworkSpeed: 1}); r.Simulated == nil || *r.Simulated != want {
		t.Errorf("the report is simulated on %+v", r.Simulated)
	}
	for _, x := range r.Select("gauss", "speedup") {
		key := [2]int{x.Params["n"], x.Params["ranks"]}
		if want, listed := table[key]; listed && math.Abs(x.Value/want-1) > 0.15 {
			t.Errorf("with %v the speed-up is %.2f, and the paper's %v", x.Params, x.Value, want)
		}
		delete(table, key)
	}
	if len(table) > 0 {
		t.Errorf("the report lacks %v", table)
	}
}

func TestSimulatedRun(t *testing.T) {
	profile := filepath.Join(t.TempDir(), "slow.json")
	if err := os.WriteFile(profile, []byte(`{"profile": 1, "name": "slow", "network": {"latency": "1s", "bandwidth": "1GB/s"}}`), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, l := range []*launched{
		parleyRun(t, "-n 4 --declared --network-speed 10 --simulate "+profile, rankArgs("sum")...),
		parleyRun(t, "-n 4", rankArgs("sum")...).setenv("PARLEY_SIMULATE="+profile, "PARLEY_DECLARED=1", "PARLEY_NETWORK_SPEED=10"),
	} {
		l.exits(0).prints("4 ranks sum to 6")
		if text := l.stderr.String(); !strings.Contains(text, "simulated, on slow") || !strings.Contains(text, "took 0.2 s of simulated time") {
			t.Errorf("standard error has %q", text)
		}
	}
}

func TestASimulatedTraceHasNoLinesOfTheSimulator(t *testing.T) {
	path := tracePath(t)
	parleyRun(t, "-n 2 --simulate hlan --trace "+path, rankArgs("sum")...).exits(0)
	for _, site := range must(trace.Open(path)).Sites {
		if strings.Contains(site.File, "internal/sim/") {
			t.Errorf("%s is said to be at %s:%d", site.Call, site.File, site.Line)
		}
	}
}

func TestSimulationRefusals(t *testing.T) {
	for args, want := range map[string]string{
		"bench disk --simulate hlan":                   "cannot run with --simulate",
		"bench gauss --flop-rate 1e6":                  "needs --simulate",
		"bench gauss --simulate vax":                   "vax",
		"bench gauss --simulate hlan --flop-rate fast": "--flop-rate",
		"run --simulate hlan --cpu-speed 0 true":       "--cpu-speed",
		"run --simulate hlan true : true":              "--simulate runs one process",
		"run --simulate hlan --label true":             "--label cannot go with --simulate",
	} {
		l := prepare(t, append([]string{self()}, strings.Fields(args)...))
		l.exits(1).complains(want)
	}
}

func TestReplayOfASimulationGivesItsTime(t *testing.T) {
	for _, job := range []string{"ipsc860 gauss --size 60", "ethernet gauss --size 60", "ipsc860 fft2d --size 64x64", "ipsc860 fft1d --quick", "hlan flux --size 12"} {
		words, path := strings.Fields(job), filepath.Join(t.TempDir(), "job.trace")
		prepare(t, slices.Concat([]string{self(), "bench"}, words[1:], []string{"-n", "4", "--simulate", words[0], "--trace", path})).succeeds()
		r := reportOf(t, "predict", path, "--machine", words[0])
		times := r.Select("predict", "time")
		got, want := times[len(times)-1].Value, r.Select("predict", "recorded_time")[0].Value
		if math.Abs(got/want-1) > 0.01 {
			t.Errorf("%s: the replay takes %v s, and the simulation took %v", job, got, want)
		}
	}
}

func TestASimulatedTraceKnowsItsMachine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "job.trace")
	prepare(t, []string{self(), "bench", "flux", "--size", "12", "-n", "8", "--simulate", "ethernet", "--network-speed", "2", "--trace", path}).succeeds()
	predict := func(flags ...string) float64 {
		return reportOf(t, append([]string{"predict", path}, flags...)...).Select("predict", "time")[0].Value
	}
	if got, want := predict("--network-speed", "5"), predict("--machine", "ethernet", "--network-speed", "10"); math.Abs(got/want-1) > 1e-6 {
		t.Errorf("the recording machine, made faster, takes %v s, and its profile %v", got, want)
	}
}
