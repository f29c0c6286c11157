package measure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/report/page"
)

// programTest is the test of a user's program, and of the latency that all subjects share.
const programTest = "conflict"

func noSpareCore(r *report.Report, d division) *page.Page {
	r.Notef("No ratio: there is no spare core for the load. This process may use %s, and the program has all.", english.Plural(d.cores, "core", ""))
	p := &page.Page{Title: r.Machine.Host, Subtitle: "conflict sensitivity"}
	p.Add("", page.Note(r.Notes[0]))
	return p
}

// present adds the results to the report, and lays them out.
func present(r *report.Report, d division, subjects []subject, probe []round, rounds [][]round) *page.Page {
	latency := curveOf(probe)
	latency.alone = latency.alone.over(interval{probeSteps, probeSteps, probeSteps})
	latency.record(r, programTest, "latency", "access_delay")

	summary := page.Table{Header: []string{"", "alone", "rise", "95% interval", "sensitivity", "95% interval"}}
	curves := page.Table{Title: "The rise at each strength of the load", Header: []string{""}}
	for _, strength := range strengths {
		curves.Header = append(curves.Header, fmt.Sprintf("%d%%", strength))
	}
	byStrength := page.Chart{
		Title: "Against the load", Caption: "Shades are 95% confidence intervals.",
		X: page.Axis{Label: "strength of the load", Unit: "%"}, Y: page.Axis{Label: "rise in time", Unit: "%"},
	}
	byLatency := page.Chart{
		Title: "Against the latency", Caption: "The slope is the sensitivity.",
		X: page.Axis{Label: "rise in latency", Unit: "%"}, Y: page.Axis{Label: "slowdown", Unit: "%"},
	}
	show := func(name string, c curve, color int, ratio ...string) {
		summary.Rows = append(summary.Rows, slices.Concat([]string{name, page.Quantity(c.alone.value, "s"), signed(c.full().value), c.full().limits(signed)}, ratio))
		row := []string{name}
		for _, rise := range c.rises {
			row = append(row, signed(rise.value))
		}
		curves.Rows = append(curves.Rows, row)
		byStrength.Series = append(byStrength.Series, c.series(name, color, func(i int) float64 { return float64(strengths[i]) / 100 }))
	}
	show("memory latency", latency, page.Grey, "", "")

	var reasons []string
	unrated := make(map[string][]string)
	for i, s := range subjects {
		c := curveOf(rounds[i])
		c.record(r, s.test, "time", "algorithm_delay")
		if ratio, whyNot := sensitivity(c, latency); whyNot == "" {
			ratio.record(r, s.test, report.Params{}, "sensitivity", "")
			show(s.name, c, i+1, plain(ratio.value), ratio.limits(plain))
		} else {
			if unrated[whyNot] = append(unrated[whyNot], s.name); len(unrated[whyNot]) == 1 {
				reasons = append(reasons, whyNot)
			}
			show(s.name, c, i+1, "-", "")
		}
		byLatency.Series = append(byLatency.Series, c.series(s.name, i+1, func(i int) float64 { return latency.rises[i].value }))
	}

	p := &page.Page{Title: r.Machine.Host, Subtitle: fmt.Sprintf("%d rounds on %s, beside a load on %s",
		len(probe), english.Plural(d.cores-len(d.load), "core", ""), english.Plural(len(d.load), "other", ""))}
	var notes []page.Block
	for _, reason := range reasons {
		r.Notef("No ratio for %s: %s.", strings.Join(unrated[reason], ", "), reason)
		notes = append(notes, page.Note(r.Notes[len(r.Notes)-1]))
	}
	p.Add("Under the full load", summary)
	p.Add("", notes...)
	if !latency.full().isRise() {
		byLatency.Series = nil // its axis would be noise
	}
	p.Add("", byStrength, byLatency, curves)
	return p
}

func signed(x float64) string { return fmt.Sprintf("%+.1f%%", 100*x) }
func plain(x float64) string  { return fmt.Sprintf("%.2f", x) }

func (i interval) limits(format func(float64) string) string {
	return format(i.low) + " to " + format(i.high)
}

func (i interval) record(r *report.Report, test string, params report.Params, metric, unit string) {
	r.Results = append(r.Results,
		report.Result{Test: test, Params: params, Metric: metric, Value: i.value, Unit: unit},
		report.Result{Test: test, Params: params, Metric: metric + "_low", Value: i.low, Unit: unit},
		report.Result{Test: test, Params: params, Metric: metric + "_high", Value: i.high, Unit: unit})
}

func (c curve) record(r *report.Report, test, alone, rise string) {
	c.alone.record(r, test, report.Params{}, alone, "s")
	c.full().record(r, test, report.Params{}, rise, "")
	for i, strength := range strengths {
		c.rises[i].record(r, test, report.Params{"load_percent": strength}, "curve_"+rise, "")
	}
}

// series returns the rises, each at the X that is given for its index.
func (c curve) series(name string, color int, x func(int) float64) page.Series {
	s := page.Series{Name: name, Color: color}
	for i, rise := range c.rises {
		s.Points = append(s.Points, page.Point{X: x(i), Y: rise.value, Low: rise.low, High: rise.high})
	}
	slices.SortStableFunc(s.Points, func(a, b page.Point) int { return cmp.Compare(a.X, b.X) })
	return s
}
