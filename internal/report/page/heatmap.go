package page

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/mattn/go-runewidth"
)

const (
	// shades is how many the style sheet has.
	shades = 8
	// maxLabelled is the most rows or columns of a heat map whose cells show their values.
	maxLabelled = 16
	// maxNames is the most rows that a larger one names.
	maxNames = 32
)

// A HeatMap colours a matrix. A small one also shows each value.
type HeatMap struct {
	Title, Caption string
	Rows, Columns  []string    // names
	Values         [][]float64 // by row; NaN leaves a cell empty
	Unit           string      // as for Quantity

	// With Categories, a value is an index of that list, and each has a color of its own.
	// Otherwise shades run from zero to the largest value.
	Categories []string

	Marked func(row, column int) bool // singles out a cell, as for a fault; may be nil
}

func (HeatMap) text(*bytes.Buffer) {}

// A shading is a heat map with its range.
type shading struct {
	HeatMap
	low, high float64
}

func (h HeatMap) html() markup {
	if len(h.Rows) == 0 || len(h.Columns) == 0 {
		return ""
	}
	s := shading{HeatMap: h}
	for _, row := range h.Values {
		for _, x := range row {
			if finite(x) {
				s.low, s.high = min(s.low, x), max(s.high, x)
			}
		}
	}
	draw := s.picture
	if h.Categories == nil && max(len(h.Rows), len(h.Columns)) <= maxLabelled {
		draw = s.table
	}
	return el("figure", "class", "heat").with(el("h3").optional(h.Title), draw(), s.legend(), el("figcaption").optional(h.Caption))
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func (s shading) value(i, j int) float64 {
	if i >= len(s.Values) || j >= len(s.Values[i]) {
		return math.NaN()
	}
	return s.Values[i][j]
}

// class returns the CSS class that colours a cell, if any does.
func (s shading) class(i, j int) string {
	switch x := s.value(i, j); {
	case s.Marked != nil && s.Marked(i, j):
		return "marked"
	case !finite(x):
		return ""
	case s.Categories != nil:
		return "c" + strconv.Itoa(int(x)%colors)
	case x == s.low:
		return "h0"
	default:
		return "h" + strconv.Itoa(min(shades-1, int(shades*(x-s.low)/(s.high-s.low))))
	}
}

func (s shading) table() markup {
	header := []markup{el("td").with()}
	for _, name := range s.Columns {
		header = append(header, el("th").text(name))
	}
	rows := []markup{el("tr").with(header...)}
	for i, name := range s.Rows {
		cells := []markup{el("th").text(name)}
		for j := range s.Columns {
			var text string
			if x := s.value(i, j); finite(x) {
				text = Quantity(x, s.Unit)
			}
			cells = append(cells, el("td", "class", s.class(i, j), "title", name+", "+s.Columns[j]).text(text))
		}
		rows = append(rows, el("tr").with(cells...))
	}
	return el("div", "class", "scroll", "tabindex", "0").with(el("table").with(rows...))
}

// picture draws one path for each colour, and joins equal neighbours, which keeps a map of a
// thousand hosts small.
func (s shading) picture() markup {
	paths := map[string][]byte{}
	for i := range s.Rows {
		for j := 0; j < len(s.Columns); {
			class, start := s.class(i, j), j
			for j < len(s.Columns) && s.class(i, j) == class {
				j++
			}
			if class != "" {
				paths[class] = fmt.Appendf(paths[class], "M%d %dh%dv1H%[1]dz", start, i, j-start)
			}
		}
	}
	var cells, names []markup
	for _, class := range slices.Sorted(maps.Keys(paths)) { // marks come last, and so on top
		cells = append(cells, el("path", "class", class, "d", string(paths[class])).with())
	}
	longest := 0
	for i := 0; i < len(s.Rows); i += (len(s.Rows)-1)/maxNames + 1 {
		longest = max(longest, runewidth.StringWidth(s.Rows[i]))
		y := percent(100 * (float64(i) + 0.5) / float64(len(s.Rows)))
		names = append(names, el("text", "y", y, "dx", "-6", "dy", "4", "text-anchor", "end").text(s.Rows[i]))
	}
	for j := 0; j < len(s.Columns); j += (len(s.Columns)-1)/(maxTicks-2) + 1 {
		x := percent(100 * (float64(j) + 0.5) / float64(len(s.Columns)))
		names = append(names, el("text", "x", x, "y", "100%", "dy", "16", "text-anchor", "middle").text(s.Columns[j]))
	}
	const rowHeight = 16
	height := fmt.Sprintf("height:%dpx", rowHeight*min(len(s.Rows), maxNames))
	viewBox := fmt.Sprintf("0 0 %d %d", len(s.Columns), len(s.Rows))
	margin := fmt.Sprintf("padding-left:min(40%%,%dpx)", (letterWidth+1)*(longest+2))
	return el("div", "class", "plot", "style", margin).with(el("svg", "style", height, "role", "img", "aria-label", s.Title).with(
		el("svg", "viewBox", viewBox, "preserveAspectRatio", "none").with(cells...), el("g", "class", "grid").with(names...)))
}

func (s shading) legend() markup {
	var keys []markup
	if s.Categories != nil {
		for i, name := range s.Categories {
			keys = append(keys, el("li", "class", "dots c"+strconv.Itoa(i%colors)).text(name))
		}
		return el("ul", "class", "legend").with(keys...)
	}
	for i := range shades {
		keys = append(keys, el("i", "class", "h"+strconv.Itoa(i)).with())
	}
	return el("div", "class", "ramp").with(el("span").text(Quantity(s.low, s.Unit)), join(keys), el("span").text(Quantity(s.high, s.Unit)))
}
