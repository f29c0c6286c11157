package report

import (
	"cmp"
	"encoding/csv"
	"io"
	"maps"
	"strconv"
	"strings"
)

// writeCSV writes a row for each result. Every row names its host and transport, so that the rows
// of several files can be put together.
func (r *Report) writeCSV(w io.Writer) error {
	params := paramNames(r.Results)
	rows := [][]string{csvHeader(params)}
	for _, x := range r.Results {
		rows = append(rows, r.csvRow(x, params))
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// paramNames returns the name of every parameter that a result has, sorted.
func paramNames(results []Result) []string {
	all := Params{}
	for _, x := range results {
		maps.Copy(all, x.Params)
	}
	return all.names()
}

// csvHeader puts the parameters last, so that the other columns are always in the same place.
func csvHeader(params []string) []string {
	header := []string{"host", "transport", "test", "metric", "value", "unit", "min", "median", "p99", "samples"}
	for _, name := range params {
		header = append(header, csvText(name))
	}
	return header
}

func (r *Report) csvRow(x Result, params []string) []string {
	path := r.pathOf(x)
	if path == unknownPath {
		path = ""
	}
	row := []string{csvText(cmp.Or(x.Host, r.Machine.Host)), csvText(path), csvText(x.Test), csvText(x.Metric), csvNumber(x.Value), csvText(x.Unit)}
	for _, figure := range []float64{x.Min, x.Median, x.P99, float64(x.Samples)} {
		row = append(row, csvOptional(figure))
	}
	for _, name := range params {
		var cell string
		if value, ok := x.Params[name]; ok {
			cell = strconv.Itoa(value)
		}
		row = append(row, cell)
	}
	return row
}

func csvNumber(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }

func csvOptional(x float64) string {
	if x == 0 {
		return ""
	}
	return csvNumber(x)
}

// csvText puts an apostrophe before text that a spreadsheet would take for a formula, a number or
// a date. Quotation marks do not prevent that.
func csvText(s string) string {
	bare := strings.TrimSpace(s)
	if bare == "" {
		return s
	}
	formula := strings.ContainsAny(bare[:1], "=+-@")
	numeric := strings.ContainsAny(bare[:1], "0123456789.") && strings.Trim(bare, "0123456789.,:/eE+-%") == ""
	if address := strings.Count(bare, ".") == 3; formula || numeric && !address {
		return "'" + s
	}
	return s
}
