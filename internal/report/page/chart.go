package page

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// colors is how many the style sheet has.
const colors = 8

// A Chart plots series of points.
type Chart struct {
	Title   string
	Caption string
	X, Y    Axis
	Series  []Series
	Large   bool // takes the whole width, and more height; only such a chart has room for points' labels
}

// A Series is points that belong together, in order of X.
type Series struct {
	Name   string // for the legend, which leaves out a series without one
	Points []Point
	Style  Style
	Color  int // from 1, or Grey; 0 takes the next in turn
}

// Grey is the color of a series that is only there for reference.
const Grey = -1

// A Style is a way to draw a series.
type Style int

// The styles.
const (
	Line    Style = iota // dots, joined
	Dots                 // dots alone
	BigDots              // dots that stand out
	Curve                // a line alone
	Dashed               // a dashed line alone
)

// A Point is a measurement. One that its axes cannot show, as with a Y of NaN, leaves a gap in the line.
type Point struct {
	X, Y      float64
	Low, High float64 // the spread of Y, which is shaded, if High is above Low
	Label     string  // stands beside the point, where there is room
}

// A plot is a chart with its scales.
//
// Positions are percentages, so a plot stretches to any width while its text and dots keep their size.
type plot struct {
	Chart
	x, y scale
}

func (Chart) text(*bytes.Buffer) {}

func (c Chart) shows(p Point) bool { return c.X.shows(p.X) && c.Y.shows(p.Y) }

func (c Chart) html() markup {
	var xs, ys []float64
	for _, s := range c.Series {
		for _, p := range s.Points {
			if c.shows(p) {
				xs, ys = append(xs, p.X), append(ys, p.Y)
			}
		}
	}
	if xs == nil {
		return ""
	}
	p := plot{c, c.X.fit(xs), c.Y.fit(ys)}
	var lines, dots, legend []markup
	for i, s := range c.Series {
		class := s.class(i)
		lines = append(lines, el("g", "class", class).with(p.band(s), p.line(s)))
		dots = append(dots, el("g", "class", class).with(p.dots(s)...))
		if s.Name != "" {
			legend = append(legend, el("li", "class", class).text(s.Name))
		}
	}
	class := "chart"
	if c.Large {
		class = "chart large"
	}
	yLabel := c.Y.Label
	if strings.HasPrefix(strings.ToLower(c.Title), strings.ToLower(yLabel)) {
		yLabel = ""
	}
	return el("figure", "class", class).with(
		el("h3").optional(c.Title),
		el("div", "class", "y-label").optional(yLabel),
		el("div", "class", "plot").with(el("svg", "role", "img", "aria-label", cmp.Or(c.Title, c.Y.Label)).with(
			p.grid(),
			el("svg", "viewBox", "0 0 100 100", "preserveAspectRatio", "none").with(lines...),
			join(dots), p.labels())),
		el("div", "class", "x-label").text(c.X.Label),
		el("ul", "class", "legend").with(legend...),
		el("figcaption").optional(c.Caption))
}

// class returns the CSS classes of the series that is number i of its chart.
func (s Series) class(i int) string {
	class := [...]string{Line: "line", Dots: "dots", BigDots: "dots big", Curve: "curve", Dashed: "dashed"}[s.Style]
	if s.Color == Grey {
		return class + " grey"
	}
	color := cmp.Or(s.Color, i+1) - 1
	if color >= colors {
		class += " again"
	}
	return class + " c" + strconv.Itoa(color%colors)
}

// place returns the position of a point, from the top left.
func (p plot) place(x, y float64) (left, top float64) { return p.x.at(x), 100 - p.y.at(y) }

func percent(x float64) string { return strconv.FormatFloat(x, 'f', 2, 64) + "%" }

func (p plot) grid() markup {
	var parts []markup
	for _, tick := range p.x.ticks {
		x := percent(p.x.at(tick))
		parts = append(parts, el("line", "x1", x, "x2", x, "y2", "100%").with(),
			el("text", "x", x, "y", "100%", "dy", "16", "text-anchor", "middle").text(p.x.label(tick)))
	}
	for _, tick := range p.y.ticks {
		y := percent(100 - p.y.at(tick))
		parts = append(parts, el("line", "y1", y, "y2", y, "x2", "100%").with(),
			el("text", "y", y, "dx", "-6", "dy", "4", "text-anchor", "end").text(p.y.label(tick)))
	}
	return el("g", "class", "grid").with(join(parts), el("line", "class", "base", "y1", "100%", "y2", "100%", "x2", "100%").with())
}

func (p plot) line(s Series) markup {
	if s.Style == Dots || s.Style == BigDots {
		return ""
	}
	var path strings.Builder
	pen := "M"
	for _, point := range s.Points {
		if !p.shows(point) {
			pen = "M"
			continue
		}
		left, top := p.place(point.X, point.Y)
		fmt.Fprintf(&path, "%s%.2f %.2f", pen, left, top)
		pen = "L"
	}
	return el("path", "d", path.String()).with()
}

func (p plot) band(s Series) markup {
	var upper, lower []string
	corner := func(x, y float64) string {
		left, top := p.place(x, min(max(y, p.y.low), p.y.high))
		return fmt.Sprintf("%.2f,%.2f", left, top)
	}
	for _, point := range s.Points {
		if p.shows(point) && point.High > point.Low {
			upper, lower = append(upper, corner(point.X, point.High)), append(lower, corner(point.X, point.Low))
		}
	}
	if upper == nil {
		return ""
	}
	slices.Reverse(lower)
	return el("polygon", "points", strings.Join(append(upper, lower...), " ")).with()
}

func (p plot) dots(s Series) []markup {
	if s.Style == Curve || s.Style == Dashed {
		return nil
	}
	radius := [...]string{Line: "2.5", Dots: "3.5", BigDots: "6.5"}[s.Style]
	var dots []markup
	for _, point := range s.Points {
		if !p.shows(point) {
			continue
		}
		left, top := p.place(point.X, point.Y)
		tip := Quantity(point.Y, p.Y.Unit) + " at " + p.x.label(point.X)
		if name := cmp.Or(point.Label, s.Name); name != "" {
			tip = name + ": " + tip
		}
		dots = append(dots, el("circle", "cx", percent(left), "cy", percent(top), "r", radius).with(el("title").text(tip)))
	}
	return dots
}
