package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/parley-mpi/parley/internal/report/page"
)

// Page lays out the report: an overview for a browser, a section for each test, the notes, and
// a summary for a terminal, where the last lines are those in sight.
func (r *Report) Page() *page.Page {
	results := withSpreads(r.Results)
	p := &page.Page{Title: r.Machine.Host, Subtitle: r.Machine.describe()}
	p.Add("Overview", r.overview(results)...)
	if speedups := withMetric(results, "speedup"); speedups != nil {
		p.Add("Scaling: "+r.job(speedups), scaling([]source{{results: results}})...)
	}
	for _, test := range byTest(results) {
		if isStudy(test) {
			p.Sections = append(p.Sections, r.studySection(test))
			continue
		}
		if test[0].Test != "echo" {
			p.Sections = append(p.Sections, r.section(test, anyView))
			continue
		}
		for _, job := range groups(test, func(x Result) string { return x.Transport + strconv.Itoa(x.Params["ranks"]) }) {
			p.Sections = append(p.Sections, r.section(job, echoView))
		}
	}
	p.Add("Notes", notes(r.Notes, r.Simulated == nil && column(results).hasSpread()))
	p.Add("Summary", page.OnlyText{Block: r.summary(results)})
	if r.Simulated != nil {
		dropSpreads(p)
	}
	return p
}

// section says once, in its heading, what all the results of a test have in common.
func (r *Report) section(results []Result, view func([]Result) []page.Block) page.Section {
	s := page.Section{Title: results[0].Test + ": " + r.job(results)}
	common := maps.Clone(results[0].Params)
	for _, x := range results {
		maps.DeleteFunc(common, func(name string, value int) bool { return !x.Params.has(name) || x.Params[name] != value })
	}
	if rest := common.without("ranks"); len(rest) > 0 {
		s.Title += ", with " + rest.String()
	}
	if about := r.About[results[0].Test]; about != "" {
		s.Blocks = []page.Block{page.OnlyHTML{Block: page.Text(capital(about) + ".")}}
	}
	onePath := len(groups(results, r.pathOf)) == 1
	results = slices.Clone(results)
	for i, x := range results {
		results[i].Params = x.Params.without(common.names()...)
		if onePath {
			results[i].Transport = ""
		}
	}
	s.Blocks = append(s.Blocks, view(results)...)
	s.Compact = isCompact(s.Blocks)
	return s
}

// anyView lays out a test of which nothing is known.
func anyView(results []Result) []page.Block {
	drawn := charts([]source{{results: results}})
	alone, series := tables(results, drawn != nil)
	return slices.Concat([]page.Block{alone}, drawn, series)
}

// isCompact reports whether the blocks are at ease in half of a wide screen.
func isCompact(blocks []page.Block) bool {
	const mostColumns, mostFigures = 1 + 2*3, 6
	charts := 0
	for _, block := range blocks {
		switch b := block.(type) {
		case page.Chart:
			charts++
		case page.Table:
			if !b.Folded && len(b.Header) > mostColumns {
				return false
			}
		case page.Figures:
			if len(b) > mostFigures {
				return false
			}
		}
	}
	return charts <= 1
}

func (m Machine) describe() string {
	var parts []string
	if system := strings.TrimSpace(m.CPU + " " + strings.Trim(m.OS+"/"+m.Arch, "/")); system != "" {
		parts = append(parts, system)
	}
	if m.Cores > 0 {
		parts = append(parts, english.Plural(m.Cores, "core", ""))
	}
	return strings.Join(parts, ", ")
}

// job says on how many ranks, and over what, the results were measured.
func (r *Report) job(results []Result) string {
	active := results[0].Ranks
	if active == 1 {
		return "one core"
	}
	var counts []int
	for _, x := range results {
		counts = append(counts, cmp.Or(x.Params["ranks"], r.Ranks))
	}
	least, most := slices.Min(counts), slices.Max(counts)
	ranks := english.Plural(most, "rank", "")
	if least < most {
		ranks = fmt.Sprintf("%d to %s", least, ranks)
	} else if 0 < active && active < most {
		ranks = fmt.Sprintf("%d of %s", active, ranks)
	}
	switch path := r.pathOf(results[0]); {
	case len(groups(results, r.pathOf)) > 1:
		return ranks + " over " + r.path() + ", unless stated"
	case path != unknownPath:
		return ranks + " over " + path
	}
	return ranks
}

func notes(sentences []string, spreads bool) page.Block {
	if spreads {
		sentences = append(slices.Clip(sentences), spreadMeaning)
	}
	return page.List(sentences)
}
