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
	sides := page.Table{Header: []string{"source", "runs", "host", "machine", "job"}}
	var sources []source
	var sentences []string
	for _, side := range c.sides {
		r := side.Report()
		sides.Rows = append(sides.Rows, []string{side.Name, strconv.Itoa(side.count()), r.Machine.Host, r.Machine.describe(), r.job(r.Results)})
		sources = append(sources, source{side.Name, withSpreads(r.Results)})
		for _, note := range r.Notes {
			sentences = append(sentences, side.Name+": "+note)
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
		own := slices.Clone(sources)
		for i, s := range own {
			own[i].results = filter(s.results, func(x Result) bool { return x.Test == test[0].Test })
		}
		drawn := charts(own)
		table := c.table(groups(slices.DeleteFunc(test, Compared.ofPiece), Compared.id))
		table.Folded = drawn != nil
		if len(table.Rows) > 0 {
			p.Add(test[0].Test, append(drawn, table)...)
		}
	}
	p.Add("Notes", notes(sentences, true))
	var last []page.Block
	for _, block := range verdict {
		last = append(last, page.OnlyText{Block: block})
	}
	p.Add("Verdict", last...)
	return p
}

// count is how often the most repeated figure was measured.
func (r *Runs) count() int {
	most := 1
	for _, s := range r.samples() {
		most = max(most, len(s.logs))
	}
	return most
}

// table has a row for each figure, given as its results on the sides that have it.
func (c *Comparison) table(figures [][]Compared) page.Table {
	t := page.Table{Header: []string{"figure"}}
	for i, name := range c.Compared {
		t.Header = append(t.Header, name, "spread")
		if i > 0 {
			t.Header = append(t.Header, "change", "")
		}
	}
	for _, figure := range figures {
		row := []string{figure[0].name()}
		for i, name := range c.Compared {
			cells := []string{"-", "", "", ""}
			if j := slices.IndexFunc(figure, func(x Compared) bool { return x.Source == name }); j >= 0 {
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
	t.Tone = func(i, j int) page.Tone {
		if j == 0 {
			return ""
		}
		return cmp.Or(Verdict(t.Rows[i][j]).tone(), quietIf(t.Header[j] == "spread"))
	}
	return t
}

func (x Compared) name() string {
	return strings.Join(strings.Fields(x.Metric+" "+x.id().params), " ")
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

func (v Verdict) tone() page.Tone {
	return map[Verdict]page.Tone{Better: page.Good, Worse: page.Bad, Same: page.Quiet, Unsure: page.Quiet}[v]
}

// verdict counts the changes of each side, and lists the largest.
func (c *Comparison) verdict() []page.Block {
	const longestList = 10
	var blocks []page.Block
	for _, side := range c.sides[1:] {
		counts := map[Verdict]int{}
		var changes []Compared
		for _, x := range c.Results {
			if x.Source == side.Name {
				counts[x.Verdict]++
				if x.Verdict == Better || x.Verdict == Worse || x.Verdict == Changed {
					changes = append(changes, x)
				}
			}
		}
		var parts []string
		for _, v := range []Verdict{Worse, Better, Changed, Same, Unsure} {
			if counts[v] > 0 {
				parts = append(parts, fmt.Sprintf("%d %s", counts[v], strings.Replace(string(v), string(Unsure), "with unknown noise", 1)))
			}
		}
		if parts == nil {
			blocks = append(blocks, page.Note(fmt.Sprintf(
				"%s has no figure in common with %s. To show files as one machine's, join their names with a comma.", side.Name, c.Compared[0])))
			continue
		}
		blocks = append(blocks, page.Text(fmt.Sprintf("Of the figures of %s, against %s: %s.", side.Name, c.Compared[0], strings.Join(parts, ", "))))
		if side.count()+c.sides[0].count() < 4 {
			blocks = append(blocks, page.Note("Single runs do not show how much one run differs from the next. "+
				"For a surer verdict, put three or more of each in a directory, and compare the directories."))
		}

		size := func(x Compared) float64 { return math.Abs(math.Log1p(x.Change)) }
		slices.SortStableFunc(changes, func(a, b Compared) int { return cmp.Compare(size(b), size(a)) })
		t := page.Table{Title: "The largest changes", Header: []string{"test", "figure", "value", "spread", "change", "noise", ""}}
		for _, x := range changes[:min(len(changes), longestList)] {
			t.Rows = append(t.Rows, []string{x.Test, x.name(), x.quantity(), x.briefSpread(), x.change(), fmt.Sprintf("±%.0f%%", 100*x.Noise), string(x.Verdict)})
		}
		t.Tone = func(i, j int) page.Tone { return Verdict(t.Rows[i][j]).tone() }
		blocks = append(blocks, t)
	}
	return blocks
}
