package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/parley-mpi/parley/internal/report/page"
)

// Page lays out the report: an overview for a browser, a section for each test, and the notes.
func (r *Report) Page() *page.Page {
	results := withSpreads(r.Results)
	p := &page.Page{Title: r.Machine.Host, Subtitle: r.Machine.describe()}
	p.Add("Overview", r.overview(results)...)
	p.Add("Scaling", scaling([]source{{results: results}})...)
	for _, test := range byTest(results) {
		if test[0].Test != "echo" {
			drawn := charts([]source{{results: test}})
			p.Add(r.heading(test), slices.Concat(r.about(test), drawn, tables(test, drawn != nil))...)
			continue
		}
		for _, job := range groups(test, func(x Result) string { return x.Transport + strconv.Itoa(x.Params["ranks"]) }) {
			p.Add(r.heading(job), append(r.about(job), echoView(job)...)...)
		}
	}
	p.Add("Notes", notes(r.Notes, column(results).hasSpread()))
	return p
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

// heading names the test of the results, and the job that they come from.
func (r *Report) heading(results []Result) string {
	return results[0].Test + ": " + r.job(results)
}

func (r *Report) about(results []Result) []page.Block {
	if about := r.About[results[0].Test]; about != "" {
		return []page.Block{page.OnlyHTML{Block: page.Text(capital(about) + ".")}}
	}
	return nil
}

// job says on how many ranks, and over what, the results were measured.
func (r *Report) job(results []Result) string {
	var counts []int
	for _, x := range results {
		counts = append(counts, cmp.Or(x.Params["ranks"], r.Ranks))
	}
	least, most := slices.Min(counts), slices.Max(counts)
	ranks := english.Plural(most, "rank", "")
	if least < most {
		ranks = fmt.Sprintf("%d to %s", least, ranks)
	}
	if paths := groups(results, r.pathOf); len(paths) == 1 {
		return ranks + " over " + r.pathOf(results[0])
	}
	return ranks + " over " + r.path() + ", unless stated"
}

func notes(sentences []string, spreads bool) page.Block {
	if spreads {
		sentences = append(slices.Clip(sentences), spreadMeaning)
	}
	return page.List(sentences)
}
