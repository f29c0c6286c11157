package page

import (
	"image"
	"slices"
	"strconv"

	"github.com/mattn/go-runewidth"
)

// The room that a label takes, in pixels.
const letterWidth, labelHeight, dotRadius = 6, 12, 4

// A layout is the least size of a large plot, in pixels, at one of the style sheet's widths.
type layout struct {
	class         string
	width, height float64
	clearance     int // round a label, so that in a crowd it is plain whose it is
}

// labels names as many points as fit: few on a phone, and more on a wider screen.
func (p plot) labels() markup {
	if !p.Large {
		return ""
	}
	return p.labelsAt(layout{"narrow", 240, 420, 3}) + p.labelsAt(layout{"medium", 520, 520, 1}) + p.labelsAt(layout{"wide", 900, 520, 0})
}

// labelsAt gives each label the first side of its point where it covers nothing. Later series
// choose first, as they are drawn on top.
func (p plot) labelsAt(l layout) markup {
	pixel := func(point Point) image.Point {
		left, top := p.place(point.X, point.Y)
		return image.Pt(int(left*l.width/100), int(top*l.height/100))
	}
	var taken []image.Rectangle
	for _, s := range p.Series {
		for _, point := range s.Points {
			if p.shows(point) {
				taken = append(taken, image.Rectangle{pixel(point), pixel(point)}.Inset(-dotRadius))
			}
		}
	}
	frame := image.Rect(0, -labelHeight, int(l.width)+labelHeight, int(l.height))

	var labels []markup
	for i, s := range slices.Backward(p.Series) {
		for _, point := range s.Points {
			if point.Label == "" || !p.shows(point) {
				continue
			}
			for _, side := range sides(point.Label, s.Style == BigDots) {
				box := side.box.Add(pixel(point))
				if !box.In(frame) || slices.ContainsFunc(taken, box.Overlaps) {
					continue
				}
				taken = append(taken, box.Inset(-l.clearance))
				left, top := p.place(point.X, point.Y)
				labels = append(labels, el("text", "class", s.class(i), "x", percent(left), "y", percent(top), "text-anchor", side.anchor,
					"dx", strconv.Itoa(side.dx), "dy", strconv.Itoa(side.box.Max.Y-2)).text(point.Label))
				break
			}
		}
	}
	return el("g", "class", "labels "+l.class).with(labels...)
}

// A side is a place for a label, relative to its point.
type side struct {
	box    image.Rectangle
	anchor string
	dx     int
}

// sides returns the places for a label, the best first.
func sides(label string, big bool) []side {
	width, away := letterWidth*runewidth.StringWidth(label), dotRadius+3
	if big {
		width, away = width*4/3, away+5
	}
	box := func(left, middle int) image.Rectangle {
		return image.Rect(left, middle-labelHeight/2, left+width, middle+labelHeight/2)
	}
	var all []side
	for _, dy := range []int{0, -labelHeight / 2, labelHeight / 2} {
		all = append(all, side{box(away, dy), "start", away}, side{box(-away-width, dy), "end", -away})
	}
	for _, dy := range []int{-away - labelHeight/3, away + labelHeight/3} {
		all = append(all, side{box(-width/2, dy), "middle", 0}, side{box(0, dy), "start", 0}, side{box(-width, dy), "end", 0})
	}
	return all
}
