package bench

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
)

// runJob returns rank 0's report.
func runJob(ranks int, config Config) (r *report.Report, err error) {
	err = mpi.Run(ranks, func(world *mpi.Comm) error {
		own, err := Run(world, config)
		if world.Rank() == 0 {
			r = own
		}
		return err
	})
	return r, err
}

// useTests stands in for the registered tests. Each gives a time that falls with the ranks, as
// Amdahl's law has it when a fifth of the work is serial, or else its error.
func useTests(t *testing.T, stand map[string]test, errs map[string]error) {
	registered := tests
	t.Cleanup(func() { tests = registered })
	tests = map[string]test{}
	for name, each := range stand {
		each.prepare = func(config Config, ranks int) (measurement, error) {
			return func(_ *mpi.Comm, r *report.Report) error {
				if config.Progress(1); errs[name] == nil {
					seconds := 2 + 8/float64(ranks)
					row{report: r, test: name, params: report.Params{"n": 9, "p": ranks}}.add("time", []float64{seconds / 2, seconds, seconds, 2 * seconds}, "s")
				}
				return errs[name]
			}, nil
		}
		register(name, each)
	}
}

func testsIn(r *report.Report) string {
	return strings.Join(slices.Compact(mapped(r.Results, func(x report.Result) string { return x.Test })), " ")
}

func TestStandardRunLeavesOutWhatCannotRun(t *testing.T) {
	useTests(t, map[string]test{
		"app": {group: application, standard: 3 * time.Second}, "blocked": {standard: time.Second},
		"extra": {}, "link": {standard: time.Second}, "wide": {standard: time.Second, minRanks: 3},
	}, map[string]error{"blocked": obstacle{errors.New("a wall")}})
	var progress []float64
	r, err := runJob(2, Config{Progress: func(done float64) { progress = append(progress, done) }})
	if err != nil || testsIn(r) != "link app" || !slices.Equal(progress, []float64{0.2, 0.4, 1}) {
		t.Fatalf("got %+v, progress %v, error %v", r, progress, err)
	}
	wantNote(t, r, "need more ranks, and were left out: wide.")
	wantNote(t, r, "The blocked test was left out: a wall.")

	for want, config := range map[string]Config{
		"blocked test: a wall":    {Tests: []string{"blocked"}},
		"at least 3 ranks, not 2": {Tests: []string{"wide"}},
		"takes no --size":         {Tests: []string{"extra"}, Size: "1"},
		"--dir is for the disk":   {Tests: []string{"extra"}, Dir: "."},
	} {
		if _, err := runJob(2, config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}

func TestStandardRunStopsAtAWrongAnswer(t *testing.T) {
	damage := errors.New("damaged")
	useTests(t, map[string]test{"link": {standard: time.Second}}, map[string]error{"link": damage})
	if _, err := runJob(2, Config{}); !errors.Is(err, damage) {
		t.Errorf("got error %v", err)
	}
}

func TestStandardRunIsPlannedForUnderAMinute(t *testing.T) {
	var total time.Duration
	for each := range maps.Values(tests) {
		total += each.standard
	}
	if total > 55*time.Second {
		t.Errorf("the tests declare %v", total)
	}
}

func TestScaling(t *testing.T) {
	useTests(t, map[string]test{"app": {group: application}, "link": {uses: 2, minRanks: 2}, "wide": {minRanks: 2}}, nil)
	join := func(counts ...int) *report.Report {
		return Join(mapped(counts, func(ranks int) *report.Report {
			r, err := runJob(ranks, Config{Tests: []string{"link", "wide", "app"}, Preliminary: ranks < slices.Max(counts)})
			if err != nil {
				t.Fatal(err)
			}
			return r
		}))
	}
	want := func(r *report.Report, test, metric string, byRanks map[int]float64) {
		t.Helper()
		got := map[int]float64{}
		for _, x := range r.Select(test, metric) {
			got[x.Params["ranks"]] += x.Value
			if x.Min != x.Value/2 || x.P99 != 2*x.Value {
				t.Errorf("wrong spread in %+v", x)
			}
		}
		if !maps.EqualFunc(got, byRanks, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
			t.Errorf("%s %s: got %v, want %v", test, metric, got, byRanks)
		}
	}
	r := join(1, 2, 4)
	want(r, "app", "speedup", map[int]float64{1: 1, 2: 10.0 / 6, 4: 2.5})
	want(r, "app", "efficiency", map[int]float64{1: 1, 2: 5.0 / 6, 4: 0.625})
	want(r, "link", "time", map[int]float64{4: 4})
	want(r, "wide", "time", map[int]float64{2: 6, 4: 4})
	want(r, "wide", "speedup", nil)

	r = join(2, 4)
	want(r, "app", "speedup", map[int]float64{2: 2, 4: 3})
	wantNote(t, r, "2 ranks to be 2 times as fast as one")
}

func TestNoSpeedUpBetweenDifferentProblems(t *testing.T) {
	useTests(t, map[string]test{"app": {group: application}}, nil)
	job := func(ranks, n int) *report.Report {
		return &report.Report{Ranks: ranks, Results: []report.Result{{Test: "app", Params: report.Params{"n": n}, Metric: "time", Value: 1}}}
	}
	r := Join([]*report.Report{job(1, 100), job(2, 141)})
	if got := r.Select("app", "speedup"); got != nil {
		t.Errorf("got %v", got)
	}
	wantNote(t, r, "no speed-up")
}

func TestCrowdingOnAnyHostIsNoted(t *testing.T) {
	hosts := []string{"a", "b", "b", "c", "c"}
	var r report.Report
	if noteCrowding(&r, hosts, []load{{1, 1}, {2, 2}, {}, {2, 2}, {}}); r.Notes != nil {
		t.Errorf("got notes %q", r.Notes)
	}
	noteCrowding(&r, hosts, []load{{1, 1}, {2, 1}, {}, {2, 1}, {}})
	wantNote(t, &r, "The 2 ranks on b outnumber the usable cores (1)")
	wantNote(t, &r, "on 2 hosts")
}

func TestHeadingsSayWhichRanksTookPart(t *testing.T) {
	useTests(t, map[string]test{"all": {}, "core": {uses: 1}, "link": {uses: 2}}, nil)
	config := Config{Tests: []string{"all", "core", "link"}}
	r, err := runJob(3, config)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if err := r.Page().WriteText(&text); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"all: 3 ranks over goroutines", "core: one core,", "link: 2 of 3 ranks over goroutines"} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("want %q in:\n%s", want, &text)
		}
	}
	config.Preliminary = true
	if r, err := runJob(2, config); err != nil || testsIn(r) != "all" {
		t.Errorf("a smaller job gave %+v, error %v", r, err)
	}
}

func TestPairHasItsOwnTransport(t *testing.T) {
	r := &report.Report{Transport: "shared memory and TCP", Network: &report.Network{Protocol: "TCP", Interface: "eth0", Encrypted: true}}
	for near, want := range map[bool]string{true: "shared memory", false: "TCP on eth0, encrypted"} {
		results := []report.Result{{}, {Transport: "bare UDP"}}
		if attribute(r, results, 2, near); results[0].Transport != want || results[1].Transport != "bare UDP" {
			t.Errorf("got %+v, want %s", results, want)
		}
	}
}
