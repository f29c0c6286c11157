package report

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Runs are the results of one machine or configuration, measured once or several times.
type Runs struct {
	Name    string
	Paths   []string // of the files that were read
	reports []*Report
}

// ReadRuns reads a file, several that are joined by commas, or the JSON files of a directory.
func ReadRuns(name string) (*Runs, error) {
	runs := &Runs{Name: name, Paths: strings.Split(name, ",")}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		if runs.Paths, err = jsonFiles(name); err != nil {
			return nil, err
		}
	} else if err == nil || slices.Contains(runs.Paths, "") {
		runs.Paths = []string{name}
	}
	if name == stdio {
		runs.Name = "standard input"
	} else if len(runs.Paths) > 1 && strings.HasPrefix(name, runs.Paths[0]+",") {
		runs.Name = stem(runs.Paths)
	}
	for _, path := range runs.Paths {
		reports, err := readRuns(path, filepath.Base(runs.Name))
		if err != nil {
			return nil, err
		}
		runs.reports = append(runs.reports, reports...)
	}
	if len(groups(runs.reports, func(r *Report) int { return r.Ranks })) > 1 {
		nameRanks(runs.reports) // or a median would mix them
	}
	return runs, nil
}

// nameRanks gives every result the parameter "ranks", with the number that took part.
func nameRanks(runs []*Report) {
	for _, r := range runs {
		for i, x := range r.Results {
			params := Params{}
			maps.Copy(params, x.Params)
			params["ranks"] = cmp.Or(x.Ranks, x.Params["ranks"], r.Ranks)
			r.Results[i].Params = params
		}
	}
}

// stem names files by the words that they begin with, as site.latency and site.bw by "site".
func stem(paths []string) string {
	first := paths[0]
	for i := len(first) - 1; i > len(first)-len(filepath.Base(first)); i-- {
		foreign := func(path string) bool { return !strings.HasPrefix(path, first[:i+1]) }
		if strings.IndexByte(".-_", first[i]) >= 0 && !slices.ContainsFunc(paths, foreign) {
			return first[:i]
		}
	}
	return first + " and others"
}

func jsonFiles(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if name := entry.Name(); strings.EqualFold(filepath.Ext(name), ".json") && name[0] != '.' {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	if err == nil && paths == nil {
		err = fmt.Errorf("the directory %s holds no .json file", dir)
	}
	return paths, err
}

// Report returns the runs as one.
func (r *Runs) Report() *Report { return combine(r.reports) }

// A figureID is what makes two results measurements of the same thing.
type figureID struct{ test, metric, unit, params string }

func (x Result) id() figureID {
	params := x.Params
	switch {
	case x.Metric == "bandwidth_1mb" || x.Metric == "bandwidth_peak": // the size is part of the finding
		params = params.without("bytes")
	case x.direction() > 0 && slices.Contains([]string{"linpack", "linpack-mixed", "stream", "stream-tuned"}, x.Test): // these size themselves
		params = params.without("n", "block", "p", "q")
	}
	return figureID{x.Test, x.Metric, x.Unit, params.String()}
}

// combine returns a report with the median of each figure, and a spread that covers all the runs.
func combine(runs []*Report) *Report {
	if len(runs) == 1 {
		return runs[0]
	}
	combined := *runs[0]
	combined.Results, combined.Notes = nil, nil
	combined.About = map[string]string{}
	var all []Result
	fitters := map[string]*Report{} // pieces break at other sizes in each run, so one run's must do
	for _, r := range runs {
		for _, x := range r.Results {
			if r.path() != combined.path() {
				x.Transport = r.pathOf(x)
			}
			if x.ofPiece() && fitters[x.Test] == nil {
				fitters[x.Test] = r
			}
			if !x.ofPiece() || fitters[x.Test] == r {
				all = append(all, x)
			}
		}
		maps.Copy(combined.About, r.About)
		for _, note := range r.Notes {
			if !slices.Contains(combined.Notes, note) {
				combined.Notes = append(combined.Notes, note)
			}
		}
	}
	most := 1
	for _, repeats := range groups(all, Result.id) {
		combined.Results = append(combined.Results, median(repeats))
		most = max(most, len(repeats))
	}
	if most > 1 {
		combined.Notef("Figures are the medians of up to %d runs, and their spreads cover all of those.", most)
	}
	if jobs := groups(runs, func(r *Report) string { return fmt.Sprint(r.Ranks, r.path()) }); len(jobs) > 1 {
		other := jobs[1][0]
		combined.Notef("The runs are not alike: one had %s over %s.", Params{"ranks": other.Ranks}, other.path())
	}
	return &combined
}

func median(repeats []Result) Result {
	if len(repeats) == 1 {
		return repeats[0]
	}
	sorted := slices.SortedFunc(slices.Values(repeats), func(a, b Result) int { return cmp.Compare(a.Value, b.Value) })
	x := sorted[len(sorted)/2]
	x.Value = (x.Value + sorted[(len(sorted)-1)/2].Value) / 2
	x.Spread = Spread{Min: x.Value, Median: cmp.Or(x.Median, x.Value), P99: x.Value}
	for _, repeat := range repeats {
		low, high := repeat.bounds()
		x.Min, x.P99, x.Samples = min(x.Min, low), max(x.P99, high), x.Samples+max(repeat.Samples, 1)
	}
	return x
}
