package report

import (
	"slices"

	"github.com/parley-mpi/parley/internal/report/page"
)

// RatePerRank is the metric that marks a study: one program at several sizes, on
// several simulated machines. Each result's Transport names its machine.
const RatePerRank = "rate_per_rank"

// studySection has a chart and a table for the rate, and the same for the ratio.
func (r *Report) studySection(results []Result) page.Section {
	s := page.Section{Title: r.About[results[0].Test] + ": simulated"}
	param := results[0].Params.names()[0]
	var tables []page.Block
	for _, figure := range []struct {
		metric string
		axis   page.Axis
	}{
		{RatePerRank, page.Axis{Label: "rate for each processor", Unit: "flop/s"}},
		{"comm_ratio", page.Axis{Label: "communication over computation", Log: true}},
	} {
		chart := page.Chart{Title: capital(figure.axis.Label), X: page.Axis{Label: param, Log: true}, Y: figure.axis}
		table := page.Table{Title: chart.Title, Header: []string{param}, Folded: true}
		for _, machine := range groups(withMetric(results, figure.metric), func(x Result) string { return x.Transport }) {
			series := page.Series{Name: machine[0].Transport}
			for i, x := range machine {
				if i == len(table.Rows) {
					table.Rows = append(table.Rows, []string{x.Params.format(param)})
				}
				table.Rows[i] = append(table.Rows[i], x.quantity())
				series.Points = append(series.Points, page.Point{X: float64(x.Params[param]), Y: x.Value})
			}
			chart.Series, table.Header = append(chart.Series, series), append(table.Header, series.Name)
		}
		s.Blocks, tables = append(s.Blocks, chart), append(tables, table)
	}
	s.Blocks = append(s.Blocks, tables...)
	return s
}

// isStudy reports whether a test's results have the shape of a study, which those of a file may lack.
func isStudy(results []Result) bool {
	series := groups(results, func(x Result) [2]string { return [2]string{x.Metric, x.Transport} })
	return withMetric(results, RatePerRank) != nil && len(results[0].Params) == 1 &&
		!slices.ContainsFunc(series, func(s []Result) bool { return len(s) != len(series[0]) })
}
