package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/parley-mpi/parley/internal/report/page"
)

// maxColumns keeps a table within the width of a terminal.
const maxColumns = 7

// A column is the results of one test that differ only in the values of their parameters.
type column []Result

func columns(results []Result) []column {
	var all []column
	for _, c := range groups(results, func(x Result) [4]string {
		return [4]string{x.Metric, x.Unit, x.Transport, strings.Join(slices.Sorted(maps.Keys(x.Params)), ",")}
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

// rows identifies the column's rows, so that columns with the same ones can share a table.
func (c column) rows() string {
	rows := []string{c[0].Transport}
	for _, x := range c {
		rows = append(rows, x.Params.String())
	}
	return strings.Join(rows, "\n")
}

func (c column) unit() string { return c[0].Unit }

func (c column) hasSpread() bool { return slices.ContainsFunc(c, Result.hasSpread) }

// tables lays out the results of one test: a table for each set of series, and then a list of the
// figures that stand alone.
func tables(results []Result, folded bool) []page.Block {
	var blocks []page.Block
	var alone []Result
	for _, alike := range groups(columns(results), column.rows) {
		if len(alike[0]) == 1 {
			alone = append(alone, slices.Concat(alike...)...)
			continue
		}
		if rows := len(alike[0]); rows < len(alike) && 2*rows <= maxColumns+1 && len(groups(alike, column.unit)) == 1 {
			table := turnedTable(alike)
			table.Folded = folded
			blocks = append(blocks, table)
			continue
		}
		for len(alike) > 0 {
			var table page.Table
			table, alike = seriesTable(alike)
			table.Folded = folded
			blocks = append(blocks, table)
		}
	}
	return append(blocks, list(alone))
}

// seriesTable sets as many columns side by side as fit, and returns the rest.
func seriesTable(all []column) (t page.Table, rest []column) {
	first, params := all[0], all[0].varying()
	t.Rows = make([][]string, len(first))
	add := func(name string, c column, cell func(Result) string) {
		t.Header = append(t.Header, name)
		for i, x := range c {
			t.Rows[i] = append(t.Rows[i], cell(x))
		}
	}
	for _, name := range params {
		add(strings.Replace(name, "bytes", "size", 1), first, func(x Result) string { return x.Params.format(name) })
	}
	var metrics []string
	spreads := false
	for _, c := range all {
		if len(metrics) > 0 && len(t.Header)+2 > maxColumns {
			break
		}
		metrics = append(metrics, c[0].Metric)
		add(c[0].Metric, c, Result.quantity)
		if c.hasSpread() {
			add("spread", c, Result.briefSpread)
			spreads = true
		}
	}

	t.Title = strings.Join(metrics, ", ") + first.setting()
	if !spreads {
		t.Title += " (" + noSpread + " each)"
	}
	header := t.Header
	t.Tone = func(_, j int) page.Tone { return quietIf(header[j] == "spread") }
	return t, all[len(metrics):]
}

// turnedTable gives each column a row, for a test of many metrics and few sizes.
func turnedTable(all []column) page.Table {
	first := all[0]
	t := page.Table{Title: unitName(first.unit()) + first.setting(), Header: []string{""}}
	for _, x := range first {
		t.Header = append(t.Header, x.Params.only(first.varying()).String(), "spread")
	}
	for _, c := range all {
		row := []string{c[0].Metric}
		for _, x := range c {
			row = append(row, x.quantity(), x.briefSpread())
		}
		t.Rows = append(t.Rows, row)
	}
	t.Tone = func(_, j int) page.Tone { return quietIf(j > 0 && j%2 == 0) }
	return t
}

// setting continues a title with what is the same all down the column.
func (c column) setting() string {
	var s string
	if fixed := c[0].Params.without(c.varying()...); len(fixed) > 0 {
		s += " with " + fixed.String()
	}
	if c[0].Transport != "" {
		s += " over " + c[0].Transport
	}
	return s
}

// unitName says what a unit measures.
func unitName(unit string) string {
	return cmp.Or(map[string]string{"s": "time", "B/s": "bandwidth", "flop/s": "rate"}[unit], unit, "value")
}

// list gives each result a row. Parameters are shown where they change.
func list(results []Result) page.Table {
	t := page.Table{Tone: func(_, j int) page.Tone { return quietIf(j > 1) }}
	var last string
	for _, x := range results {
		context := x.Params.String()
		if x.Transport != "" {
			context = strings.TrimSpace(context + " over " + x.Transport)
		}
		row := []string{x.Metric, x.quantity(), x.spread(), ""}
		if context != last && context != "" {
			row[3] = "(" + context + ")"
		}
		t.Rows, last = append(t.Rows, row), context
	}
	return t
}

func quietIf(quiet bool) page.Tone {
	if quiet {
		return page.Quiet
	}
	return ""
}
