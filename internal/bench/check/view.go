package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/parley-mpi/parley/internal/bench/check/judge"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/report/page"
)

const (
	// maxReasons is how many findings the first line has.
	maxReasons = 8
	// maxRows is the most hosts that a terminal lists. Of more, it lists those in findings.
	maxRows = 64
)

// A column is one kind of figure for each host.
type column struct {
	name     string
	metric   judge.Metric
	incoming bool
}

var columns = []column{
	{"compute", judge.Compute, false}, {"memory", judge.Memory, false}, {"disk", judge.Disk, false},
	{"sends", judge.Bandwidth, false}, {"receives", judge.Bandwidth, true}, {"latency", judge.Latency, false},
}

func (rec *Record) matrix(m judge.Metric) Matrix {
	if m == judge.Latency {
		return rec.Latency
	}
	return rec.Bandwidth
}

// values returns a host's figure, or those of its links that work.
func (c column) values(rec *Record, host int) (values []float64) {
	for other := range rec.Hosts {
		s := judge.Subject{Metric: c.metric, Pair: judge.Pair{From: host, To: other}}
		if c.incoming {
			s.From, s.To = other, host
		}
		if c.metric.OfHost() != (other == host) || other != host && rec.matrix(c.metric) == nil {
			continue
		}
		if value := *rec.figure(s); value != nil && *value > 0 {
			values = append(values, *value)
		}
	}
	return values
}

// Page lays out the record. Its title is the verdict.
func (rec *Record) Page(notes []string) *page.Page {
	p := &page.Page{Title: "HEALTHY", Subtitle: "no fault in " + english.Plural(len(rec.Hosts), "host", "")}
	if len(rec.Findings) > 0 {
		var reasons []string
		for _, f := range rec.Findings[:min(len(rec.Findings), maxReasons)] {
			reasons = append(reasons, f.Reason)
		}
		if more := len(rec.Findings) - maxReasons; more > 0 {
			reasons = append(reasons, fmt.Sprintf("and %d more", more))
		}
		p.Title, p.Subtitle = "FAULTY", strings.Join(reasons, "; ")
		p.Add("Faults: each with the command that repeats its test", rec.findings()...)
	}
	p.Add("Hosts", rec.hosts()...)
	p.Add("Network", rec.network()...)
	p.Add("Burn-in", rec.burnIn()...)
	var blocks []page.Block
	for _, note := range notes {
		blocks = append(blocks, page.Note(note))
	}
	p.Add("", blocks...)
	return p
}

func (rec *Record) findings() (blocks []page.Block) {
	for _, f := range rec.Findings {
		blocks = append(blocks, page.Text(f.Reason), page.Code(f.Repeat))
	}
	if len(rec.Drain) > 0 {
		blocks = append(blocks, page.Text("Drain: "+strings.Join(rec.Drain, ",")))
	}
	return blocks
}

// named reports whether a finding is about the host.
func (rec *Record) named(host string) bool {
	return slices.ContainsFunc(rec.Findings, func(f Finding) bool { return slices.Contains(f.Hosts, host) })
}

func (rec *Record) hosts() []page.Block {
	all := page.Table{Header: []string{"host", "state", "cores"}}
	for _, h := range rec.Hosts {
		state := "ok"
		if slices.Contains(rec.Drain, h.Name) {
			state = "DRAIN"
		} else if h.Lost != "" {
			state = "untested"
		}
		all.Rows = append(all.Rows, []string{h.Name, state, nonzero(h.Cores)})
	}
	addColumn := func(name string, cell func(host int) string) {
		cells := make([]string, len(rec.Hosts))
		for i := range cells {
			cells[i] = cell(i)
		}
		if cmp.Or(cells...) == "" {
			return
		}
		all.Header = append(all.Header, name)
		for i := range cells {
			all.Rows[i] = append(all.Rows[i], cells[i])
		}
	}
	for _, c := range columns {
		addColumn(c.name, func(host int) string {
			if values := c.values(rec, host); len(values) > 0 {
				return c.metric.Format(report.SpreadOf(values).Median)
			}
			return ""
		})
	}
	addColumn("MTU", func(host int) string { return nonzero(rec.Hosts[host].NIC.MTU) })
	addColumn("interface", func(host int) string {
		nic := rec.Hosts[host].NIC
		if nic.Speed == 0 {
			return nic.Name
		}
		return nic.Name + ", " + judge.Bandwidth.Format(nic.Speed)
	})
	all.Tone = func(row, column int) page.Tone {
		if column != 1 {
			return ""
		}
		return map[string]page.Tone{"ok": page.Good, "DRAIN": page.Bad}[all.Rows[row][1]]
	}
	caption := page.Text("A figure is the best that was measured; for links, the median of those to the other hosts.")
	if len(all.Rows) <= maxRows {
		return []page.Block{all, page.OnlyHTML{Block: caption}}
	}
	few := all
	few.Rows = slices.DeleteFunc(slices.Clone(all.Rows), func(row []string) bool { return !rec.named(row[0]) })
	all.Folded, all.Title = true, "All hosts"
	return []page.Block{page.OnlyText{Block: few}, page.OnlyText{Block: page.Text("The files of --html and --json list every host.")}, page.OnlyHTML{Block: all}, page.OnlyHTML{Block: caption}}
}

func nonzero(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func (rec *Record) network() []page.Block {
	var figures page.Figures
	var maps []page.Block
	for _, m := range []judge.Metric{judge.Bandwidth, judge.Latency} {
		heat, values := rec.heatMap(m)
		if len(values) == 0 {
			continue
		}
		maps = append(maps, heat)
		figures = append(figures, page.Figure{
			Name: m.String(), Value: m.Format(report.SpreadOf(values).Median),
			Spread: m.Format(slices.Min(values)) + " to " + m.Format(slices.Max(values)), Meaning: "the median pair, over unencrypted TCP",
		})
	}
	if rec.Bisection > 0 {
		figures = append(figures, page.Figure{Name: "bisection", Value: judge.Bisection.Format(rec.Bisection), Meaning: "half the hosts to the others, by the worst cut that was tried"})
	}
	if rec.Incast > 0 {
		figures = append(figures, page.Figure{Name: "incast", Value: judge.Incast.Format(rec.Incast), Meaning: "many hosts to one"})
	}
	return append([]page.Block{figures}, maps...)
}

// heatMap also returns the figures of the links that work.
func (rec *Record) heatMap(m judge.Metric) (_ page.HeatMap, values []float64) {
	heat := page.HeatMap{Title: "Latency", Unit: "s", Caption: "Half of the shortest round trip. Faults are marked."}
	scale := 1.0
	if m == judge.Bandwidth {
		heat, scale = page.HeatMap{Title: "Bandwidth", Unit: "bit/s", Caption: "From the host of each row to that of each column. Faults are marked."}, 8
	}
	matrix := rec.matrix(m)
	for i, row := range matrix {
		cells := make([]float64, len(row))
		for j, value := range row {
			if cells[j] = math.NaN(); value != nil {
				cells[j] = scale * *value
			}
			if cells[j] > 0 {
				values = append(values, *value)
			}
		}
		heat.Rows, heat.Values = append(heat.Rows, rec.Hosts[i].Name), append(heat.Values, cells)
	}
	heat.Columns = heat.Rows
	faulty := make(map[judge.Pair]bool)
	for _, f := range rec.Findings {
		for _, p := range f.Links {
			faulty[p] = faulty[p] || f.Test == m.String()
		}
	}
	heat.Marked = func(i, j int) bool {
		return faulty[measured(judge.Subject{Metric: m, Pair: judge.Pair{From: i, To: j}}).Pair]
	}
	return heat, values
}

func (rec *Record) burnIn() []page.Block {
	table := page.Table{Header: []string{"host", "first", "last", "kept", "checks"}}
	chart := page.Chart{Title: "LINPACK under sustained load", X: page.Axis{Label: "time", Unit: "s"}, Y: page.Axis{Label: "rate", Unit: "flop/s"}, Large: true}
	for _, h := range rec.Hosts {
		first, last := h.Kept()
		if first == 0 {
			continue
		}
		series := page.Series{Style: page.Curve, Color: page.Grey}
		if len(rec.Hosts) <= maxReasons || rec.named(h.Name) {
			series.Name, series.Color = h.Name, 0
		}
		for _, stint := range h.BurnIn {
			series.Points = append(series.Points, page.Point{X: stint.End, Y: stint.Rate})
		}
		chart.Series = append(chart.Series, series)
		if len(rec.Hosts) <= maxRows || rec.named(h.Name) {
			table.Rows = append(table.Rows, []string{h.Name, judge.Compute.Format(first), judge.Compute.Format(last), page.Quantity(last/first, "%"), strconv.Itoa(len(h.BurnIn))})
		}
	}
	return []page.Block{table, chart}
}
