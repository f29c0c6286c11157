package report

import (
	"fmt"
	"slices"

	"github.com/parley-mpi/parley/internal/report/page"
)

// A highlight is a figure that characterizes a machine.
type highlight struct{ name, test, metric string }

var highlights = []highlight{
	{"Latency", "echo", "latency"},
	{"Bandwidth at 1 MB", "echo", "bandwidth_1mb"},
	{"LINPACK", "linpack", "rate"},
	{"STREAM Triad", "stream", "triad"},
	{"Memory latency", "memory-latency", "latency"},
	{"Writing to disk", "disk", "write"},
}

// summary returns the highlights of a report of several tests.
func (r *Report) summary(results []Result) (figures page.Figures) {
	if len(byTest(results)) == 1 {
		return nil
	}
	for _, h := range highlights {
		found := filter(results, func(x Result) bool { return x.Test == h.test && x.Metric == h.metric })
		if found == nil {
			continue
		}
		x := found[len(found)-1] // that of the most ranks
		figures = append(figures, page.Figure{Name: h.name, Value: x.quantity(), Spread: x.spread(), Meaning: r.job([]Result{x})})
	}
	return figures
}

// overview is the first screen of a browser.
func (r *Report) overview(results []Result) []page.Block {
	blocks := []page.Block{page.OnlyHTML{Block: r.summary(results)}}
	if cores := r.Machine.Cores; r.Network == nil && 0 < cores && cores < r.Ranks {
		blocks = append(blocks, page.OnlyHTML{Block: page.Note(fmt.Sprintf("There were %d ranks, and cores for only %d.", r.Ranks, cores))})
	}
	return append(blocks, latencyMap([]source{{r.Machine.Host, results}})...)
}

// scaling draws how the applications fare as ranks are added.
func scaling(sources []source) []page.Block {
	var blocks []page.Block
	for _, figure := range []struct {
		metric string
		axis   page.Axis
		ideal  func(ranks float64) float64
	}{
		{"speedup", page.Axis{Label: "speed-up", Log: true}, func(ranks float64) float64 { return ranks }},
		{"efficiency", page.Axis{Label: "efficiency", Unit: "%"}, func(float64) float64 { return 1 }},
		{"rate", page.Axis{Label: "rate", Unit: "flop/s", Log: true}, nil},
		{"comm_ratio", page.Axis{Label: "communication over computation"}, nil},
	} {
		var curves []curve
		for _, s := range sources {
			for _, test := range byTest(s.results) {
				if withMetric(test, "speedup") == nil {
					continue
				}
				for _, c := range columns(withMetric(test, figure.metric)) {
					curves = append(curves, c.curves(s.name)...)
				}
			}
		}
		curves = slices.DeleteFunc(curves, func(c curve) bool {
			return c.param != "ranks" || len(c.results) < 2
		})
		if len(curves) == 0 {
			continue
		}
		for _, some := range divide(curves) {
			chart := chartOf(some)
			chart.Title, chart.Y, chart.X.Log = capital(figure.axis.Label), figure.axis, true
			if len(some) == 1 {
				chart.Series[0].Name = some[0].first().Test
			}
			if figure.ideal != nil {
				ideal := page.Series{Name: "ideal", Style: page.Dashed, Color: page.Grey}
				for _, p := range chart.Series[0].Points {
					ideal.Points = append(ideal.Points, page.Point{X: p.X, Y: figure.ideal(p.X)})
				}
				chart.Series = append(chart.Series, ideal)
			}
			blocks = append(blocks, chart)
		}
	}
	return blocks
}
