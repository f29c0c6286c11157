package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/parley-mpi/parley/internal/report/page"
)

// maxAcross is how many figures, with their spreads, fit across a terminal.
const maxAcross = 4

// A column is the results of one test that differ only in the values of their parameters.
type column []Result

func columns(results []Result) []column {
	var all []column
	for _, c := range groups(results, func(x Result) [4]string {
		return [4]string{x.Metric, x.Unit, x.Transport, strings.Join(x.Params.names(), ",")}
	}) {
		all = append(all, c)
	}
	return all
}

// varying returns the names of the parameters that change down the column, the slowest first.
func (c column) varying() []string {
	changes := map[string]int{}
	for i, x := range c[1:] {
		for name, value := range x.Params {
			if value != c[i].Params[name] {
				changes[name]++
			}
		}
	}
	names := slices.Sorted(maps.Keys(changes))
	slices.SortStableFunc(names, func(a, b string) int { return changes[a] - changes[b] })
	return names
}

// determinedBy reports whether no two results have the same value of the parameter.
func (c column) determinedBy(param string) bool {
	return len(groups(c, func(x Result) int { return x.Params[param] })) == len(c)
}

// rows identifies the column's rows, so that columns with the same ones can share a table.
func (c column) rows() string {
	rows := []string{c[0].Transport}
	for _, x := range c {
		rows = append(rows, x.Params.String())
	}
	return strings.Join(rows, "\n")
}

func (c column) hasSpread() bool { return slices.ContainsFunc(c, Result.hasSpread) }

// setting says what is the same all down the column.
func (c column) setting() string {
	var parts []string
	if fixed := c[0].Params.without(c.varying()...); len(fixed) > 0 {
		parts = append(parts, "with "+fixed.String())
	}
	if c[0].Transport != "" {
		parts = append(parts, "over "+c[0].Transport)
	}
	return strings.Join(parts, " ")
}

// tables lays out the results of one test: the figures that stand alone, and a table for each set
// of series.
func tables(results []Result, folded bool) (alone page.Figures, series []page.Block) {
	add := func(t page.Table) {
		t.Folded = folded
		series = append(series, t)
	}
	for _, alike := range groups(columns(results), column.rows) {
		switch rows := len(alike[0]); {
		case rows == 1:
			for _, c := range alike {
				alone = append(alone, page.Figure{Name: c[0].Metric, Value: c[0].quantity(), Spread: c[0].spread(), Meaning: c.setting()})
			}
		case rows <= min(len(alike), maxAcross):
			t := tableByMetric(alike)
			if folded { // so the title is all that shows
				t.Title = titleOf(alike)
			}
			add(t)
		default:
			for some := range slices.Chunk(alike, maxAcross-1) { // the parameters take the other place
				add(tableByParams(some))
			}
		}
	}
	return alone, series
}

// tableByParams has a row for each value of the parameters.
func tableByParams(all []column) page.Table {
	t := page.Table{Rows: make([][]string, len(all[0]))}
	add := func(name string, c column, cell func(Result) string) {
		t.Header = append(t.Header, name)
		for i, x := range c {
			t.Rows[i] = append(t.Rows[i], cell(x))
		}
	}
	for _, name := range all[0].varying() {
		add(paramLabel(name), all[0], func(x Result) string { return x.Params.format(name) })
	}
	for _, c := range all {
		add(c[0].Metric, c, Result.quantity)
		add(page.Spread, c, Result.briefSpread)
	}
	t.Title = titleOf(all)
	return t
}

// titleOf names the first few metrics of a table, and their setting.
func titleOf(all []column) string {
	var metrics []string
	for _, c := range all[:min(len(all), maxAcross)] {
		metrics = append(metrics, c[0].Metric)
	}
	title := strings.Join(metrics, ", ")
	if len(all) > maxAcross {
		title += " and more"
	}
	return strings.TrimSpace(title + " " + all[0].setting())
}

// tableByMetric has a row for each metric, which suits a few sizes or rank counts.
func tableByMetric(all []column) page.Table {
	first, varying := all[0], all[0].varying()
	t := page.Table{Title: first.setting(), Header: []string{""}}
	addRow := func(name string, c column, cells func(Result) (string, string)) {
		row := []string{name}
		for _, x := range c {
			value, spread := cells(x)
			row = append(row, value, spread)
		}
		t.Rows = append(t.Rows, row)
	}
	byRanks := first.determinedBy("ranks")
	for _, x := range first {
		heading := x.Params.only(varying).String()
		if byRanks {
			heading = x.Params.describe("ranks")
		}
		t.Header = append(t.Header, heading, page.Spread)
	}
	for _, c := range all {
		addRow(c[0].Metric, c, func(x Result) (string, string) { return x.quantity(), x.briefSpread() })
	}
	for _, name := range varying {
		if byRanks && name != "ranks" {
			addRow(paramLabel(name), first, func(x Result) (string, string) { return x.Params.format(name), "" })
		}
	}
	return t
}

func paramLabel(name string) string { return strings.Replace(name, "bytes", "size", 1) }

// unitLabel says what a unit measures.
func unitLabel(unit string) string {
	return cmp.Or(map[string]string{"s": "time", "B/s": "bandwidth", "flop/s": "rate"}[unit], unit)
}
