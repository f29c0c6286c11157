package report

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// writeTables writes the report as plain text, with the headline figures last.
func (r *Report) writeTables(w io.Writer) error {
	var text bytes.Buffer
	m := r.Machine
	fmt.Fprintf(&text, "%s: %s, %s\n", m.Host, strings.TrimSpace(m.CPU+" "+m.OS+"/"+m.Arch), count(m.Cores, "core"))
	for _, test := range r.tests() {
		if test == "echo" {
			r.echoTimes(&text)
			r.echoPieces(&text)
			r.echoHeadlines(&text)
		} else {
			r.figures(&text, test)
		}
	}
	if len(r.Notes) > 0 {
		text.WriteByte('\n')
	}
	for _, note := range r.Notes {
		fmt.Fprintln(&text, "Note:", note)
	}
	_, err := text.WriteTo(w)
	return err
}

// tests returns the tests that have results, in order.
func (r *Report) tests() []string {
	var names []string
	for _, result := range r.Results {
		if !slices.Contains(names, result.Test) {
			names = append(names, result.Test)
		}
	}
	return names
}

// figures lists the results of a test that has no tables of its own. Parameters
// are shown where they change.
func (r *Report) figures(text *bytes.Buffer, test string) {
	var rows [][]string
	var last Params
	for _, result := range r.Results {
		if result.Test != test {
			continue
		}
		value := quantity(result.Value, result.Unit)
		if result.Unit == "" {
			value = strconv.FormatFloat(result.Value, 'g', 3, 64)
		}
		row := []string{"", result.Metric, value}
		if !maps.Equal(result.Params, last) {
			row[2] += "   (" + result.Params.String() + ")"
		}
		rows, last = append(rows, row), result.Params
	}
	table(text, fmt.Sprintf("%s on %s over %s", test, count(r.Ranks, "rank"), r.path()), 0, rows)
}

func (r *Report) echoTimes(text *bytes.Buffer) {
	rows := [][]string{{"size", "time", "minimum", "median", "99th pct", "rate"}}
	for _, t := range r.Select("echo", "time") {
		n, rate := t.Params["bytes"], "-"
		if n > 0 {
			rate = quantity(float64(n)/t.Value, "B/s")
		}
		rows = append(rows, []string{
			size(n), quantity(t.Value, t.Unit),
			quantity(t.Min, t.Unit), quantity(t.Median, t.Unit), quantity(t.P99, t.Unit), rate,
		})
	}
	table(text, "Echo between ranks 0 and 1, one way", tabwriter.AlignRight, rows)
}

func (r *Report) echoPieces(text *bytes.Buffer) {
	alphas, betas := r.Select("echo", "alpha"), r.Select("echo", "beta")
	if len(alphas) == 0 || len(alphas) != len(betas) {
		return
	}
	rows := [][]string{{"from", "to", "alpha", "beta", "1/beta", "n_half"}}
	for i, alpha := range alphas {
		beta := betas[i]
		rows = append(rows, []string{
			size(alpha.Params["from_bytes"]), size(alpha.Params["to_bytes"]),
			quantity(alpha.Value, alpha.Unit), quantity(beta.Value, beta.Unit),
			quantity(1/beta.Value, "B/s"), quantity(alpha.Value/beta.Value, "B"),
		})
	}
	table(text, "Fit of time = alpha + beta*size", tabwriter.AlignRight, rows)
}

func (r *Report) echoHeadlines(text *bytes.Buffer) {
	var rows [][]string
	add := func(metric, meaning string) {
		for _, result := range r.Select("echo", metric) {
			if _, ofPiece := result.Params["piece"]; !ofPiece {
				rows = append(rows, []string{"", metric, quantity(result.Value, result.Unit), meaning})
			}
		}
	}
	add("latency", "half the shortest round trip of 0 bytes")
	add("bandwidth", "asymptotic: 1/beta of the last piece")
	add("n_half", "the size that reaches half that bandwidth")
	add("bandwidth_1mb", "with messages of 1 MB")
	add("bandwidth_peak", "with messages of the fastest size")
	table(text, fmt.Sprintf("%s over %s", count(r.Ranks, "rank"), r.path()), 0, rows)
}

// path says what carried the messages.
func (r *Report) path() string {
	n := r.Network
	if n == nil {
		return r.Transport
	}
	path := r.Transport
	if n.Interface != "" {
		path += " on " + n.Interface
	}
	if n.Encrypted {
		return path + ", encrypted"
	}
	return path + ", not encrypted"
}

// table writes rows in columns, under a title.
func table(text *bytes.Buffer, title string, flags uint, rows [][]string) {
	fmt.Fprintf(text, "\n%s\n", title)
	end := "\n"
	if flags&tabwriter.AlignRight != 0 {
		end = "\t\n" // only a cell that ends in a tab is aligned
	}
	columns := tabwriter.NewWriter(text, 0, 0, 3, ' ', flags)
	for _, row := range rows {
		fmt.Fprint(columns, strings.Join(row, "\t")+end)
	}
	columns.Flush()
}

// quantity formats x to three significant digits, with an SI prefix on its unit.
func quantity(x float64, unit string) string {
	if x == 0 {
		return "0 " + unit
	}
	// Rounding comes first, for it may carry into the next prefix.
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 2, 64), 64)
	x, prefix := humanize.ComputeSI(x)
	decimals := max(0, 2-int(math.Log10(math.Abs(x)+1e-9)))
	return fmt.Sprintf("%.*f %s%s", decimals, x, prefix, unit)
}

// size formats a number of bytes exactly.
func size(n int) string {
	for _, unit := range []struct {
		bytes int
		name  string
	}{{1 << 30, "GiB"}, {1 << 20, "MiB"}, {1e6, "MB"}, {1 << 10, "KiB"}} {
		if n > 0 && n%unit.bytes == 0 {
			return fmt.Sprintf("%d %s", n/unit.bytes, unit.name)
		}
	}
	return fmt.Sprintf("%d B", n)
}

func count(n int, noun string) string { return english.Plural(n, noun, "") }
