package page

import (
	"bytes"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
)

const (
	// gap parts the columns on a terminal.
	gap = "   "
	// maxWidth is the columns of a terminal, past which a table is divided if it can be.
	maxWidth = 100
)

// A Table is rows of text. Columns of numbers are aligned to the right.
type Table struct {
	Title  string
	Header []string
	Rows   [][]string
	Folded bool                       // in a browser, until the reader opens it
	Tone   func(row, column int) Tone // may be nil
}

// Spread is the heading of a column that a browser sets in small type under the column before it.
const Spread = "spread"

// A Tone colours a cell in a browser. The cell's text should say the same, for a terminal has no tones.
type Tone string

// The tones, besides the empty one.
const (
	Good  Tone = "good"
	Bad   Tone = "bad"
	Quiet Tone = "quiet"
)

// numeric reports, for each column, whether most of its cells are a number with at most a few words.
func (t Table) numeric() []bool {
	votes := make([]int, len(t.Header))
	for _, row := range t.Rows {
		for i, cell := range row {
			if i == len(votes) {
				votes = append(votes, 0)
			}
			digits := strings.TrimLeft(cell, "+-±<")
			switch {
			case digits == "":
			case '0' <= digits[0] && digits[0] <= '9' && strings.Count(cell, " ") < 3:
				votes[i]++
			default:
				votes[i]--
			}
		}
	}
	numeric := make([]bool, len(votes))
	for i, n := range votes {
		numeric[i] = n > 0
	}
	return numeric
}

func (t Table) text(out *bytes.Buffer) {
	if len(t.Rows) == 0 {
		return
	}
	rows := t.Rows
	if t.Header != nil {
		rows = slices.Concat([][]string{t.Header}, rows)
	}
	numeric := t.numeric()
	widths := make([]int, len(numeric))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], runewidth.StringWidth(printable(cell)))
		}
	}
	total := 0
	for _, width := range widths {
		total += len(gap) + width
	}
	if left, right, ok := t.halves(); ok && total > maxWidth {
		left.text(out)
		right.text(out)
		return
	}
	out.WriteByte('\n')
	if t.Title != "" {
		line(out, t.Title)
	}
	for _, row := range rows {
		var s strings.Builder
		for i, cell := range row {
			fill := runewidth.FillRight
			if numeric[i] {
				fill = runewidth.FillLeft
			}
			if widths[i] > 0 {
				s.WriteString(gap + fill(printable(cell), widths[i]))
			}
		}
		line(out, s.String())
	}
}

// halves divides a table that has labels on the left, and then only figures with their spreads.
// Both parts have the labels.
func (t Table) halves() (left, right Table, ok bool) {
	labels := len(t.Header)
	for labels > 2 && t.Header[labels-1] == Spread {
		labels -= 2
	}
	figures := (len(t.Header) - labels) / 2
	ragged := slices.ContainsFunc(t.Rows, func(row []string) bool { return len(row) != len(t.Header) })
	if figures < 2 || ragged {
		return left, right, false
	}
	cut := labels + 2*((figures+1)/2)
	rest := func(row []string) []string { return slices.Concat(row[:labels], row[cut:]) }
	left, right = Table{Title: t.Title, Header: t.Header[:cut]}, Table{Header: rest(t.Header)}
	for _, row := range t.Rows {
		left.Rows, right.Rows = append(left.Rows, row[:cut]), append(right.Rows, rest(row))
	}
	return left, right, true
}

func (t Table) html() markup {
	if len(t.Rows) == 0 {
		return ""
	}
	numeric := t.numeric()
	class := func(column int, tone Tone) string {
		if numeric[column] {
			return strings.TrimSpace("n " + string(tone))
		}
		return string(tone)
	}
	var header, rows []markup
	isSpread := func(j int) bool { return 0 < j && j < len(t.Header) && t.Header[j] == Spread }
	for j, name := range t.Header {
		if !isSpread(j) {
			header = append(header, el("th", "class", class(j, "")).text(name))
		}
	}
	for i, row := range t.Rows {
		var cells []markup
		for j, cell := range row {
			var tone Tone
			if t.Tone != nil {
				tone = t.Tone(i, j)
			}
			content := escape(cell)
			if j+1 < len(row) && isSpread(j+1) {
				content += el("small").optional(row[j+1])
			}
			if !isSpread(j) {
				cells = append(cells, el("td", "class", class(j, tone)).with(content))
			}
		}
		rows = append(rows, el("tr").with(cells...), "\n")
	}
	if header != nil {
		header = []markup{el("tr").with(header...)}
	}
	table := el("div", "class", "scroll", "tabindex", "0").with(
		el("table").with(el("thead").with(header...), el("tbody").with(rows...)))
	if t.Folded {
		return el("details").with(el("summary").with(el("b").text("Table"), escape(" "+t.Title)), table)
	}
	return el("h3").optional(t.Title) + table
}
