package bench

import (
	"maps"
	"slices"

	"github.com/parley-mpi/parley/internal/report"
)

// Join makes one report from those of jobs of rising size. Every result gets the parameter
// "ranks", and the applications get a speed-up and an efficiency.
func Join(jobs []*report.Report) *report.Report {
	largest := jobs[len(jobs)-1]
	if len(jobs) == 1 {
		return largest
	}
	joined := *largest
	joined.Results, joined.Notes = nil, nil
	for _, job := range jobs {
		for _, x := range job.Results {
			x.Params = with(x.Params, "ranks", job.Ranks)
			if x.Transport == "" && job.Ranks > 1 && job.Transport != largest.Transport {
				x.Transport = job.Transport
			}
			joined.Results = append(joined.Results, x)
		}
		for _, note := range job.Notes {
			if !slices.Contains(joined.Notes, note) {
				joined.Notes = append(joined.Notes, note)
			}
		}
	}
	for _, name := range Names() {
		if tests[name].group == application {
			addScaling(&joined, name)
		}
	}
	// The smaller jobs left out some tests, so the order of the largest is the one to keep.
	order := map[string]int{}
	for i, x := range slices.Backward(largest.Results) {
		order[x.Test] = i
	}
	slices.SortStableFunc(joined.Results, func(a, b report.Result) int { return order[a.Test] - order[b.Test] })
	return &joined
}

func with(params report.Params, name string, value int) report.Params {
	more := report.Params{name: value}
	maps.Copy(more, params)
	return more
}

// addScaling compares each time of a test with that of the same problem on the fewest ranks.
func addScaling(r *report.Report, test string) {
	problems := map[string][]report.Result{}
	times := r.Select(test, "time")
	for _, t := range times {
		problems[problem(t)] = append(problems[problem(t)], t)
	}
	for i, t := range times {
		series := problems[problem(t)]
		base, ranks := series[0], t.Params["ranks"]
		if len(series) == 1 {
			if i == 0 {
				r.Notef("The %s test has no speed-up, since it did not solve one problem on several rank counts; --size fixes the problem.", test)
			}
			continue
		}
		fewest := base.Params["ranks"]
		if i == 0 && fewest > 1 {
			r.Notef("The speed-up of %s takes %d ranks to be %[2]d times as fast as one.", test, fewest)
		}
		work := base.Value * float64(fewest)
		r.Results = append(r.Results, ratio(t, "speedup", work), ratio(t, "efficiency", work/float64(ranks)))
	}
}

// problem identifies what was solved, without the parameters that say how it was divided.
func problem(x report.Result) string {
	params := maps.Clone(x.Params)
	for _, name := range []string{"ranks", "p", "q", "block"} {
		delete(params, name)
	}
	return params.String()
}

// ratio returns a result that is some seconds over a time, with the spread that follows from the time's.
func ratio(time report.Result, metric string, seconds float64) report.Result {
	over := func(t float64) float64 {
		if t == 0 { // not recorded
			return 0
		}
		return seconds / t
	}
	x := time
	x.Metric, x.Value, x.Unit = metric, over(time.Value), ""
	x.Min, x.Median, x.P99 = over(time.P99), over(time.Median), over(time.Min)
	return x
}
