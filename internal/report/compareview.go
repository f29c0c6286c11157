package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/parley-mpi/parley/internal/report/page"
)

// Page lays out the comparison: its sides, each test, and then the verdict, which a browser puts first.
func (c *Comparison) Page() *page.Page {
	p := &page.Page{Title: "Comparison", Subtitle: strings.Join(c.Compared[1:], ", ") + " against " + c.Compared[0]}
	sides := page.Table{Header: []string{"source", "runs", "host", "machine"}}
	var sources []source
	var remarks []remark
	for _, side := range c.sides {
		r := side.report
		sides.Rows = append(sides.Rows, []string{side.name, strconv.Itoa(side.runs), r.Machine.Host, r.Machine.describe()})
		sources = append(sources, source{side.name, side.results})
		for _, note := range r.Notes {
			remarks = append(remarks, remark{side.name, note})
		}
	}
	verdict := c.verdict()

	var first []page.Block
	for _, block := range verdict {
		first = append(first, page.OnlyHTML{Block: block})
	}
	p.Add("Verdict", first...)
	p.Add("Sources", append([]page.Block{sides}, latencyMap(sources)...)...)
	p.Add("Scaling", scaling(sources)...)
	for _, test := range groups(c.Results, func(x Compared) string { return x.Test }) {
		var own []source
		var jobs []remark
		for _, side := range groups(test, func(x Compared) string { return x.Source }) {
			s := source{name: side[0].Source}
			for _, x := range side {
				s.results = append(s.results, x.Result)
			}
			own, jobs = append(own, s), append(jobs, remark{s.name, side[0].report.job(s.results)})
		}
		drawn := charts(own)
		table := c.table(groups(slices.DeleteFunc(test, Compared.ofPiece), Compared.id))
		table.Folded = drawn != nil
		if len(table.Rows) > 0 {
			title, blocks := test[0].Test+": "+strings.Join(c.sentences(jobs), "; "), append(drawn, table)
			p.Sections = append(p.Sections, page.Section{Title: title, Blocks: blocks, Compact: isCompact(blocks)})
		}
	}
	p.Add("Notes", notes(c.sentences(remarks), true))
	var last []page.Block
	for _, block := range verdict {
		last = append(last, page.OnlyText{Block: block})
	}
	p.Add("Verdict", last...)
	return p
}

// A remark is something said of one side.
type remark struct{ side, note string }

// sentences gives each note once, and names its sides unless all have it.
func (c *Comparison) sentences(remarks []remark) []string {
	var all []string
	for _, same := range groups(remarks, func(r remark) string { return r.note }) {
		var sides []string
		for _, r := range same {
			sides = append(sides, r.side)
		}
		if len(sides) < len(c.sides) {
			all = append(all, strings.Join(sides, ", ")+": "+same[0].note)
		} else {
			all = append(all, same[0].note)
		}
	}
	return all
}

// table has a row for each figure, given as its results on the sides that have it.
func (c *Comparison) table(figures [][]Compared) page.Table {
	t := page.Table{Header: []string{"figure"}}
	for i, name := range c.Compared {
		t.Header = append(t.Header, name, page.Spread)
		if i > 0 {
			t.Header = append(t.Header, "change", "")
		}
	}
	for _, figure := range figures {
		row := []string{figure[0].name()}
		for i := range c.sides {
			cells := []string{"-", "", "", ""}
			if j, found := slices.BinarySearchFunc(figure, i, Compared.compareSide); found {
				x := figure[j]
				cells = []string{x.quantity(), x.briefSpread(), x.change(), string(x.Verdict)}
			}
			if i == 0 {
				cells = cells[:2]
			}
			row = append(row, cells...)
		}
		t.Rows = append(t.Rows, row)
	}
	t.Tone = func(i, j int) page.Tone { return Verdict(t.Rows[i][j]).tone() }
	return t
}

// compareSide is for searching results, which are in the order of their sides.
func (x Compared) compareSide(side int) int { return x.side - side }

func (x Compared) name() string {
	return strings.TrimSpace(x.Metric + " " + x.id().params)
}

// change formats the change, as a factor if it is large.
func (x Compared) change() string {
	switch {
	case x.Verdict == "":
		return ""
	case x.Change >= 1:
		return page.Quantity(1+x.Change, "") + "x"
	}
	return fmt.Sprintf("%+.1f%%", 100*x.Change)
}

// limit formats how far noise reaches in the direction of the change.
func (x Compared) limit() string {
	switch {
	case x.Noise == 0:
		return "-"
	case x.Change < 0:
		return fmt.Sprintf("-%.0f%%", 100*x.Noise/(1+x.Noise))
	}
	return fmt.Sprintf("+%.0f%%", 100*x.Noise)
}

func (v Verdict) tone() page.Tone {
	return map[Verdict]page.Tone{Better: page.Good, Worse: page.Bad, Same: page.Quiet, Unsure: page.Quiet}[v]
}

// verdict counts the changes of each side, and lists the largest.
func (c *Comparison) verdict() []page.Block {
	const longestList = 10
	var blocks []page.Block
	few := false
	rest := c.Results[len(c.sides[0].results):]
	for _, side := range c.sides[1:] {
		counts := map[Verdict]int{}
		var changes []Compared
		for _, x := range rest[:len(side.results)] {
			if counts[x.Verdict]++; x.Verdict != "" && x.Verdict != Same {
				changes = append(changes, x)
			}
		}
		rest = rest[len(side.results):]
		var parts []string
		for _, v := range []Verdict{Worse, Better, Changed, Same, Unsure} {
			if counts[v] > 0 {
				parts = append(parts, fmt.Sprintf("%d %s", counts[v], strings.Replace(string(v), string(Unsure), "with unknown noise", 1)))
			}
		}
		if parts == nil {
			blocks = append(blocks, page.Note(fmt.Sprintf(
				"%s has no figure in common with %s. To show files as one machine's, join their names with a comma.", side.name, c.Compared[0])))
			continue
		}
		if len(blocks) > 0 {
			blocks = append(blocks, page.OnlyText{Block: page.Text("")})
		}
		blocks = append(blocks, page.Text(fmt.Sprintf("Of the figures of %s, against %s: %s.", side.name, c.Compared[0], strings.Join(parts, ", "))))
		few = few || side.runs+c.sides[0].runs < enoughRuns

		size := func(x Compared) float64 { return math.Abs(math.Log1p(x.Change)) }
		slices.SortStableFunc(changes, func(a, b Compared) int { return cmp.Compare(size(b), size(a)) })
		t := page.Table{Title: "The largest changes", Header: []string{"test", "figure", "change", "", "noise", "value", page.Spread}}
		for _, x := range changes[:min(len(changes), longestList)] {
			t.Rows = append(t.Rows, []string{x.Test, x.name(), x.change(), string(x.Verdict), x.limit(), x.quantity(), x.briefSpread()})
		}
		t.Tone = func(i, j int) page.Tone { return Verdict(t.Rows[i][j]).tone() }
		blocks = append(blocks, t)
	}
	if few {
		blocks = append(blocks, page.Note("Single runs do not show how much one run differs from the next. "+
			"For a surer verdict, put three or more of each in a directory, and compare the directories."))
	}
	return blocks
}
