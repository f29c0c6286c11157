package page

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/mattn/go-runewidth"
)

const (
	// A lane is drawn in so many levels, and is one more apart from the next.
	levels = 14
	// laneNames is the most lanes that are named.
	laneNames = 16
)

// A Timeline shows what some lanes did over time. Each moment of a lane is filled
// with its states in proportion, so those that alternate too fast to be drawn
// still show. Its size depends only on the number of cells.
type Timeline struct {
	Title, Caption string
	Begin, End     float64 // in seconds; the axis counts from Begin

	States []State       // from the bottom of a lane up
	Lanes  []string      // names
	Shares [][][]float64 // by lane, column and state; what they lack of 1 stays empty

	Path     []int // for each column, the lane that a line goes through; may be nil
	PathName string
}

// A State is something that a lane can be doing.
type State struct {
	Name  string
	Color int  // as for a [Series], from 1
	Pale  bool // it is the background to the others
}

func (s State) class() string {
	class := Series{Color: s.Color, Style: Dots}.class(0)
	if s.Pale {
		class += " pale"
	}
	return class
}

func (Timeline) text(*bytes.Buffer) {}

func (t Timeline) html() markup {
	if len(t.Shares) == 0 || len(t.Shares[0]) == 0 || !(t.End > t.Begin) {
		return ""
	}
	var areas, legend []markup
	for i, state := range t.States {
		if outline := t.outline(i); outline != "" {
			areas = append(areas, el("path", "class", state.class(), "d", outline).with(el("title").text(state.Name)))
			legend = append(legend, el("li", "class", state.class()).text(state.Name))
		}
	}
	slices.Reverse(areas) // each reaches down to the bottom of its lane
	if t.Path != nil {
		along, across := t.route()
		areas = append(areas, el("path", "class", "across", "d", across).with(), el("path", "class", "along", "d", along).with())
		legend = append(legend, el("li", "class", "along").text(t.PathName))
	}
	labels, longest := t.labels()
	const tallest, shortestLane, tallestLane = 420, 7, 44
	height := fmt.Sprintf("height:%dpx", len(t.Shares)*min(max(tallest/len(t.Shares), shortestLane), tallestLane))
	viewBox := fmt.Sprintf("0 0 %d %d", len(t.Shares[0]), len(t.Shares)*(levels+1))
	return el("figure", "class", "timeline").with(
		el("h3").optional(t.Title),
		el("div", "class", "plot", "style", fmt.Sprintf("padding-left:min(40%%,%dpx)", (letterWidth+1)*(longest+1))).with(
			el("svg", "style", height, "role", "img", "aria-label", "Timeline. "+t.Title).with(
				labels, el("svg", "viewBox", viewBox, "preserveAspectRatio", "none").with(areas...))),
		el("ul", "class", "legend").with(legend...),
		el("figcaption").optional(t.Caption))
}

// level returns the height in a cell of its first n states.
func level(shares []float64, n int) int {
	var total float64
	for _, share := range shares[:n] {
		total += share
	}
	return min(levels, int(math.Round(levels*total)))
}

// outline returns the area of a state and those below it, wherever the state shows.
func (t Timeline) outline(state int) string {
	var d []byte
	for lane, cells := range t.Shares {
		height, since := 0, 0
		for column := range len(cells) + 1 {
			next := 0
			if column < len(cells) && level(cells[column], state+1) > level(cells[column], state) {
				next = level(cells[column], state+1)
			}
			switch {
			case next == height:
				continue
			case height == 0:
				d = fmt.Appendf(d, "M%d %dv%d", column, lane*(levels+1)+levels, -next)
			default:
				d = fmt.Appendf(d, "h%dv%d", column-since, height-next)
			}
			height, since = next, column
		}
	}
	return string(d)
}

// route returns the parts of the path that run along lanes, and those that join them.
func (t Timeline) route() (along, across string) {
	var flat, steep []byte
	middle := func(column int) int { return t.Path[column]*(levels+1) + levels/2 }
	for from, to := 0, 1; to <= len(t.Path); to++ {
		if to < len(t.Path) && t.Path[to] == t.Path[from] {
			continue
		}
		if flat = fmt.Appendf(flat, "M%d %dH%d", from, middle(from), to); to < len(t.Path) {
			steep = fmt.Appendf(steep, "M%d %dV%d", to, middle(from), middle(to))
		}
		from = to
	}
	return string(flat), string(steep)
}

func (t Timeline) labels() (_ markup, longest int) {
	var parts []markup
	for i := 0; i < len(t.Lanes); i += (len(t.Lanes)-1)/laneNames + 1 {
		longest = max(longest, runewidth.StringWidth(t.Lanes[i]))
		y := percent(100 * (float64(i) + 0.5) / float64(len(t.Lanes)))
		parts = append(parts, el("text", "y", y, "dx", "-6", "dy", "3", "text-anchor", "end").text(t.Lanes[i]))
	}
	axis, span := Axis{Unit: "s"}, t.End-t.Begin
	for _, tick := range axis.linear(0, span, false).ticks {
		if tick > span {
			break
		}
		x, label := percent(100*tick/span), axis.label(tick)
		if tick == 0 {
			label = "0"
		}
		parts = append(parts, el("line", "class", "base", "x1", x, "x2", x, "y1", "100%", "y2", "101.5%").with(),
			el("text", "x", x, "y", "100%", "dy", "18", "text-anchor", "middle").text(label))
	}
	return el("g", "class", "grid").with(parts...), longest
}
