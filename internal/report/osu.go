package report

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/parley-mpi/parley/model"
)

// An osuTest is one of the OSU micro-benchmarks that has a counterpart in parley bench.
type osuTest struct {
	column             string // how the heading of its first figure ends, in lower case and without spaces
	test, metric, unit string
	exponent           string // of ten, from OSU's unit to ours
}

// osuTestOf recognizes a test by the words of its title that follow "OSU MPI".
func osuTestOf(words string) (osuTest, bool) {
	switch strings.ToLower(words) {
	case "latency":
		return osuTest{"latency(us)", "echo", "time", "s", "e-6"}, true
	case "bandwidth":
		return osuTest{"bandwidth(mb/s)", "streaming", "bandwidth", "B/s", "e6"}, true
	case "bi-directional bandwidth":
		return osuTest{"bandwidth(mb/s)", "exchange", "bandwidth", "B/s", "e6"}, true
	}
	return osuTest{}, false
}

// An osuTable is the rows under one heading.
type osuTable struct {
	osuTest
	title    string
	line     int
	rows     []Result
	decimals int // of the last row
}

// An osuReader picks the tables out of a job's log.
type osuReader struct {
	label, title, figure *regexp.Regexp

	tables  []*osuTable
	current *osuTable // nil outside a known test
	others  []string  // the titles of unknown tests
	skipped []string  // the numbers of lines that may be damaged rows
}

// parseOSU reads the output of osu_latency, osu_bw and osu_bibw, among whatever else a job printed.
// A test that comes again begins another run.
func parseOSU(text, name string) ([]*Report, error) {
	o := osuReader{
		// Colours, and the labels that Slurm, Hydra and Open MPI put before a rank's lines.
		label:  regexp.MustCompile(`\x1b\[[0-9;]*m|^\s*(\d+:\s|\[[^\]\s]*\](<stdout>:)?)`),
		title:  regexp.MustCompile(`(?i)#\s*(OSU\s+(?:MPI(?:-\w+)?\s+)?(.*?)\s*Test\b.*)`),
		figure: regexp.MustCompile(`^\d{1,15}(\.\d{0,20})?$`),
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	for i, line := range lines {
		fields := strings.Fields(o.label.ReplaceAllString(line, ""))
		if err := o.take(fields, i+1, i+1 == len(lines)); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	return o.runs(name)
}

// take reads one line. An unfinished one has no end, and so may have been cut.
func (o *osuReader) take(fields []string, line int, unfinished bool) error {
	text := strings.Join(fields, " ")
	if match := o.title.FindStringSubmatch(text); match != nil {
		o.current = nil
		if test, ok := osuTestOf(match[2]); ok {
			o.begin(test, match[1], line)
		} else if !slices.Contains(o.others, match[1]) {
			o.others = append(o.others, match[1])
		}
		return nil
	}
	t := o.current
	if t == nil || len(fields) == 0 {
		return nil
	}
	if heading, ok := strings.CutPrefix(strings.ToLower(strings.Join(fields, "")), "#size"); ok {
		if !strings.HasPrefix(strings.TrimPrefix(heading, "avg"), t.column) {
			return fmt.Errorf("under %q, the heading %q does not have %s after the size", t.title, text, t.column)
		}
		if len(t.rows) > 0 { // as for another datatype
			o.begin(t.osuTest, t.title, line)
		}
		return nil
	}

	size, err := strconv.ParseUint(fields[0], 10, strconv.IntSize-1)
	if err != nil || len(fields) > 1 && !looksNumeric(fields[1]) {
		return nil // clutter
	}
	value, decimals, ok := o.value(fields[1:], t.exponent)
	if !ok || unfinished && decimals < t.decimals || value == 0 && t.metric == "time" {
		o.skipped = append(o.skipped, strconv.Itoa(line))
		return nil
	}
	if n := len(t.rows); n > 0 && int(size) <= t.rows[n-1].Params["bytes"] {
		return fmt.Errorf("size %d follows size %d: is the output of two jobs mixed?", size, t.rows[n-1].Params["bytes"])
	}
	t.rows = append(t.rows, Result{Test: t.test, Params: Params{"bytes": int(size)}, Metric: t.metric, Value: value, Unit: t.unit})
	t.decimals = decimals
	return nil
}

func (o *osuReader) begin(test osuTest, title string, line int) {
	o.current = &osuTable{osuTest: test, title: title, line: line}
	o.tables = append(o.tables, o.current)
}

func looksNumeric(field string) bool {
	_, err := strconv.ParseFloat(field, 64)
	return err == nil || strings.ContainsAny(field[:1], "0123456789")
}

// value reads the first of a row's figures. Options add more, and the verdict of a validation.
func (o *osuReader) value(fields []string, exponent string) (value float64, decimals int, ok bool) {
	foreign := func(field string) bool { return !o.figure.MatchString(field) && !strings.EqualFold(field, "pass") }
	if len(fields) == 0 || slices.ContainsFunc(fields, foreign) {
		return 0, 0, false
	}
	value, err := strconv.ParseFloat(fields[0]+exponent, 64)
	_, fraction, _ := strings.Cut(fields[0], ".")
	return value, len(fraction), err == nil
}

// runs returns the first table of each test as one report, the second as another, and so on.
func (o *osuReader) runs(name string) ([]*Report, error) {
	var runs []*Report
	var notes []string
	seen := map[string]int{}
	for _, t := range o.tables {
		if len(t.rows) == 0 {
			notes = append(notes, fmt.Sprintf("The test at line %d has no rows.", t.line))
			continue
		}
		if seen[t.test] == len(runs) {
			runs = append(runs, &Report{Format: Format, Machine: Machine{Host: name}, Ranks: 2})
		}
		r := runs[seen[t.test]]
		seen[t.test]++
		r.Results = append(r.Results, t.rows...)
		r.Notef("The %s figures are from %s, which gives means, but no spread or transport.", t.test, t.title)
		if t.test == "echo" {
			r.Results = append(r.Results, osuHeadlines(t.rows)...)
		}
	}
	const few = 10
	skipped := strings.Join(o.skipped[:min(len(o.skipped), few)], ", ")
	if len(o.skipped) > few {
		skipped += " and more"
	}
	switch {
	case runs != nil:
	case o.skipped != nil:
		return nil, fmt.Errorf("no row is a size and a positive figure such as 1.25: see line %s", skipped)
	case o.tables != nil:
		return nil, fmt.Errorf("%q has no rows", o.tables[0].title)
	case o.others != nil:
		return nil, fmt.Errorf("it holds %q: want the output of osu_latency, osu_bw or osu_bibw", o.others[0])
	default:
		return nil, errors.New(`it is neither Parley's JSON nor OSU's output, which has a title such as "# OSU MPI Latency Test"`)
	}
	runs[0].Notes = append(runs[0].Notes, notes...)
	if o.skipped != nil {
		runs[0].Notef("Rows that are damaged, or that failed validation, are left out: see line %s of the file with %s.", skipped, o.tables[0].title)
	}
	for _, title := range o.others {
		runs[0].Notef("%s is left out.", title)
	}
	return runs, nil
}

// osuHeadlines derives what the echo test would from its times, as far as the sizes allow.
func osuHeadlines(times []Result) []Result {
	var results []Result
	var points []model.Point
	for i, t := range times {
		n := t.Params["bytes"]
		points = append(points, model.Point{Size: float64(n), Time: t.Value})
		switch {
		case i == 0 && n <= 8:
			results = append(results, Result{Test: t.Test, Params: Params{}, Metric: "latency", Value: t.Value, Unit: "s"})
		case n == 1<<20:
			results = append(results, Result{Test: t.Test, Params: t.Params, Metric: "bandwidth_1mb", Value: float64(n) / t.Value, Unit: "B/s"})
		}
	}
	const mostSizes = 64 // OSU's double, so more are not its own
	if len(points) > mostSizes {
		return results
	}
	curve, _ := model.Fit(points) // there is none of a few or level times
	return append(results, Fitted(times[0].Test, curve, points)...)
}
