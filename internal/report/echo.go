package report

import (
	"slices"

	"github.com/parley-mpi/parley/internal/report/page"
)

// echoView lays out the echo of one job, with the headline figures last on a terminal and first in
// a browser.
func echoView(results []Result) []page.Block {
	times := withMetric(results, "time")
	headlines := echoHeadlines(results)
	rest := filter(results, func(x Result) bool {
		return x.Metric != "time" && !x.ofPiece() && !slices.ContainsFunc(headlines, func(f page.Figure) bool { return f.Name == x.Metric })
	})
	alone, series := tables(rest, true)
	return slices.Concat(
		[]page.Block{page.OnlyHTML{Block: headlines}},
		charts([]source{{results: results}}),
		[]page.Block{echoTimes(times), fitTable(fitOf(results), times), page.OnlyText{Block: slices.Concat(headlines, alone)}},
		series)
}

func echoTimes(times []Result) page.Table {
	t := page.Table{Title: "Echo between ranks 0 and 1, one way", Header: []string{"size", "time", "rate", page.Spread}, Folded: true}
	sampled := column(times).hasSpread()
	if sampled {
		t.Header = []string{"size", "time", "minimum", "median", "99th pct", "rate"}
	}
	for _, x := range times {
		n, rate := x.Params["bytes"], "-"
		if n > 0 {
			rate = page.Quantity(float64(n)/x.Value, "B/s")
		}
		row := []string{page.Size(n), x.quantity(), rate, noSpread}
		if sampled {
			row = append(row[:2], page.Quantity(x.Min, x.Unit), page.Quantity(x.Median, x.Unit), page.Quantity(x.P99, x.Unit), rate)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func echoHeadlines(results []Result) page.Figures {
	times, fit := withMetric(results, "time"), fitOf(results)
	var figures page.Figures
	for _, metric := range []string{"latency", "bandwidth", "n_half", "bandwidth_1mb", "bandwidth_peak"} {
		for _, x := range filter(results, func(x Result) bool { return x.Metric == metric && !x.ofPiece() }) {
			f := page.Figure{Name: metric, Value: x.quantity(), Spread: x.spread()}
			switch metric {
			case "latency":
				f.Meaning = "half the round trip of the smallest message"
				if x.hasSpread() && x.Value == x.Min {
					f.Meaning = "half the shortest round trip of 0 bytes"
				}
			case "bandwidth", "n_half":
				f.Meaning = "asymptotic: 1/beta of the last piece"
				if metric == "n_half" {
					f.Meaning = "the size that reaches half that bandwidth"
				}
				if fit != nil && !x.hasSpread() {
					f.Spread = scatter(fit[len(fit)-1], times) + " (fit)"
				}
			case "bandwidth_1mb":
				f.Meaning = "with messages of " + x.Params.format("bytes")
			case "bandwidth_peak":
				f.Meaning = "at the fastest size, " + x.Params.format("bytes")
			}
			figures = append(figures, f)
		}
	}
	return figures
}
