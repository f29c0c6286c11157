package report

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

// runsOf returns a run for each value of one figure, whose samples scatter by the given share.
func runsOf(name, unit string, scatter float64, values ...float64) *Runs {
	runs := &Runs{Name: name}
	for _, value := range values {
		x := Result{Test: "test", Metric: "figure", Value: value, Unit: unit}
		if scatter > 0 {
			x.Spread = Spread{Min: value * (1 - scatter), Median: value, P99: value * (1 + scatter), Samples: 100}
		}
		runs.reports = append(runs.reports, &Report{Results: []Result{x}})
	}
	return runs
}

func TestVerdicts(t *testing.T) {
	for _, test := range []struct {
		unit          string
		scatter       float64
		before, after []float64
		want          Verdict
	}{
		{"s", 0.01, []float64{100}, []float64{105}, Same},
		{"s", 0.01, []float64{100}, []float64{130}, Worse},
		{"s", 0.01, []float64{130}, []float64{100}, Better},
		{"B/s", 0.01, []float64{100}, []float64{130}, Better},
		{"B", 0.01, []float64{100}, []float64{130}, Changed},
		{"s", 0.2, []float64{100}, []float64{130}, Same},
		{"s", 0, []float64{100}, []float64{130}, Unsure},
		{"s", 0, []float64{100}, []float64{104}, Same},
		{"s", 0.01, []float64{100, 140}, []float64{150}, Same},
		// Repeated runs show a small change through wide samples, and that a large one is noise.
		{"s", 0.2, []float64{100, 101, 99}, []float64{106, 105, 107}, Worse},
		{"s", 0.01, []float64{100, 200, 100}, []float64{200, 200, 100}, Same},
		{"s", 0, []float64{100, 101, 99}, []float64{50}, Better},
	} {
		c := Compare([]*Runs{runsOf("a", test.unit, test.scatter, test.before...), runsOf("b", test.unit, test.scatter, test.after...)})
		if got := c.Results[1].Verdict; got != test.want || c.Results[0].Verdict != "" {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestNoiseIsSeldomCalledAChange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(mean float64) *Runs {
		values := make([]float64, 5)
		for i := range values {
			values[i] = mean * math.Exp(0.05*random.NormFloat64())
		}
		return runsOf("", "s", 0, values...)
	}
	const trials = 1000
	var alarms, found int
	for range trials {
		c := Compare([]*Runs{draw(1), draw(1), draw(1.25)})
		if c.Results[1].Verdict != Same {
			alarms++
		}
		if c.Results[2].Verdict == Worse {
			found++
		}
	}
	if alarms > 0.02*trials || found < 0.95*trials {
		t.Errorf("in %d trials, %d false alarms, and a change of 25%% was found in %d", trials, alarms, found)
	}
}

func TestOSUCurvesShowTheirOwnNoise(t *testing.T) {
	side := func(alpha float64) *Runs { return &Runs{reports: []*Report{mustRead(t, osuLatency(alpha))}} }
	got := map[int]Verdict{}
	for _, x := range Compare([]*Runs{side(2), side(3)}).Results {
		if x.Metric == "time" {
			got[x.Params["bytes"]] = x.Verdict
		}
	}
	if got[8] != Worse || got[4<<20] != Same {
		t.Errorf("with a longer start-up, the verdicts by size are %v", got)
	}
}

func TestFiguresMatchAcrossJobs(t *testing.T) {
	rate := func(value float64, params Params) Result {
		return Result{Test: "linpack", Metric: "rate", Params: params, Value: value, Unit: "flop/s"}
	}
	list := &Report{Ranks: 4, Results: []Result{rate(10, Params{"ranks": 2, "n": 100}), rate(20, Params{"ranks": 4, "n": 140})}}
	single := &Report{Ranks: 2, Results: []Result{rate(15, Params{"n": 120})}}
	got := Compare([]*Runs{{reports: []*Report{list}}, {reports: []*Report{single}}}).Results[2]
	if math.Abs(got.Change-0.5) > 1e-9 {
		t.Errorf("got %+v, want a change of a half", got)
	}
}

func TestStem(t *testing.T) {
	for paths, want := range map[string]string{
		"a/site-ib.latency.txt,a/site-ib.bw.txt": "a/site-ib",
		"old_1.json,old_2.json":                  "old",
		"x.y/a.json,x.y/b.json":                  "x.y/a.json and others",
	} {
		if got := stem(strings.Split(paths, ",")); got != want {
			t.Errorf("%s: got %q, want %q", paths, got, want)
		}
	}
}

func TestComparisonNamesTheChange(t *testing.T) {
	slower := example()
	slower.Results[4].Value, slower.Results[4].Min = 0.09, 0.089
	c := Compare([]*Runs{{Name: "old", reports: []*Report{example()}}, {Name: "=new", reports: []*Report{slower}}, runsOf("other", "s", 0, 1)})
	var text, csv strings.Builder
	if err := (Files{CSV: stdio}).Show(&csv, &text, c, c.Page()); err != nil {
		t.Fatal(err)
	}
	words := strings.Join(strings.Fields(text.String()), " ")
	for _, want := range []string{"=new, against old: 1 worse, 3 within noise.", "echo time 1 MiB 3.00x worse", "other has no figure in common with old"} {
		if !strings.Contains(words, want) {
			t.Errorf("want %q in\n%s", want, &text)
		}
	}
	if strings.Count(csv.String(), ",worse,") != 1 || !strings.Contains(csv.String(), "\n'=new,") {
		t.Errorf("got the CSV\n%s", &csv)
	}
}

func TestRatesOfSelfSizedTestsMatchAtAnySize(t *testing.T) {
	for _, test := range []string{"linpack", "stream", "stream-tuned", "gauss"} {
		id := func(n int) figureID {
			return Result{Test: test, Params: Params{"n": n}, Metric: "rate", Unit: "B/s"}.id()
		}
		if match := id(100) == id(200); match != (test != "gauss") {
			t.Errorf("%s: two sizes match: %t", test, match)
		}
	}
}

func TestPairMatchesInAJobOfAnySize(t *testing.T) {
	side := func(ranks, active int, params Params) *Runs {
		x := Result{Test: "echo", Params: params, Metric: "latency", Value: 1, Unit: "s", Ranks: active}
		return &Runs{reports: []*Report{{Ranks: ranks, Results: []Result{x}}}}
	}
	osu, list := side(2, 0, Params{}), side(8, 2, Params{"ranks": 8})
	if got := Compare([]*Runs{osu, list}).Results[1]; got.Verdict != Same {
		t.Errorf("got %+v", got)
	}
}
