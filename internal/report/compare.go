package report

import (
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strings"
)

// A Comparison sets several sets of runs beside the first. Its JSON has the shape of a Report's.
type Comparison struct {
	Format   int        `json:"format"`
	Compared []string   `json:"compared"`
	Results  []Compared `json:"results"`

	sides []side
}

// A side is one set of runs in a comparison.
type side struct {
	name    string
	report  *Report  // of the runs together
	results []Result // the report's, with spreads
	runs    int      // how often the most repeated figure was measured
}

// Compared is a result of one side of a comparison.
type Compared struct {
	Result
	Source  string  `json:"source"`
	Change  float64 `json:"change,omitzero"` // from the first side, as a fraction of it
	Noise   float64 `json:"noise,omitzero"`  // the rise that would still be noise, likewise
	Verdict Verdict `json:"verdict,omitempty"`

	report *Report
	side   int
}

// A Verdict says what a change amounts to. It is empty for a figure that the first side lacks.
type Verdict string

// The verdicts.
const (
	Same    Verdict = "within noise"
	Better  Verdict = "better"
	Worse   Verdict = "worse"
	Changed Verdict = "changed"       // of a figure that has no better direction
	Unsure  Verdict = "noise unknown" // of a large difference between single values
)

// direction is 1 if more is better, -1 if less is, and otherwise 0.
func (x Result) direction() int {
	switch {
	case x.isRate() || strings.HasSuffix(x.Unit, "/cycle") || x.Metric == "speedup" || x.Metric == "efficiency":
		return 1
	case x.Unit == "s" || strings.HasPrefix(x.Unit, "cycle"):
		return -1
	}
	return 0
}

// isComparable leaves out the pieces of a fit, and figures such as residuals that are no measurements.
func (x Result) isComparable() bool {
	return x.Value > 0 && !x.ofPiece() && x.Metric != "clock_cost" && (x.direction() != 0 || x.hasSpread())
}

// Compare compares the other sides with the first.
func Compare(sides []*Runs) *Comparison {
	c := &Comparison{Format: Format}
	var runs []*Report
	for _, r := range sides {
		runs = append(runs, r.reports...)
	}
	// A job should match its like in a list of rank counts.
	if slices.ContainsFunc(runs, func(r *Report) bool { return slices.Contains(paramNames(r.Results), "ranks") }) {
		nameRanks(runs)
	}
	var base map[figureID]*sample
	for i, r := range sides {
		s, own := side{name: r.Name, report: r.Report(), runs: 1}, r.samples()
		if s.results = withSpreads(s.report.Results); i == 0 {
			base = own
		}
		for _, figure := range own {
			s.runs = max(s.runs, len(figure.logs))
		}
		for _, x := range s.results {
			compared, id := Compared{Result: x, Source: s.name, report: s.report, side: i}, x.id()
			if a, b := base[id], own[id]; i > 0 && a != nil && b != nil {
				compared.judge(difference(a, b))
			}
			c.Results = append(c.Results, compared)
		}
		c.Compared, c.sides = append(c.Compared, s.name), append(c.sides, s)
	}
	return c
}

func (c *Compared) judge(change, noise float64) {
	c.Change = math.Expm1(min(change, maxLog))
	if !math.IsNaN(noise) {
		c.Noise = math.Expm1(min(noise, maxLog))
	}
	switch gain := change * float64(c.direction()); {
	case math.Abs(change) <= noise || math.IsNaN(noise) && math.Abs(change) <= leastSingleChange:
		c.Verdict = Same
	case math.IsNaN(noise):
		c.Verdict = Unsure
	case gain > 0:
		c.Verdict = Better
	case gain < 0:
		c.Verdict = Worse
	default:
		c.Verdict = Changed
	}
}

// maxLog keeps the ratio of absurd figures finite, as JSON needs.
const maxLog = 100

func (c *Comparison) writeCSV(w io.Writer) error {
	var results []Result
	for _, x := range c.Results {
		results = append(results, x.Result)
	}
	params := paramNames(results)
	rows := [][]string{slices.Concat([]string{"source", "change", "noise", "verdict"}, csvHeader(params))}
	for _, x := range c.Results {
		row := []string{csvText(x.Source), "", csvOptional(x.Noise), string(x.Verdict)}
		if x.Verdict != "" {
			row[1] = csvNumber(x.Change)
		}
		rows = append(rows, append(row, x.report.csvRow(x.Result, params)...))
	}
	return csv.NewWriter(w).WriteAll(rows)
}
