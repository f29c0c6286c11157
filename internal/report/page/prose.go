package page

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"
)

// A Text is a paragraph.
type Text string

func (t Text) html() markup           { return el("p").text(string(t)) }
func (t Text) text(out *bytes.Buffer) { line(out, string(t)) }

// A Note is a paragraph that the reader must not miss.
type Note string

func (n Note) html() markup           { return el("p", "class", "note").text(string(n)) }
func (n Note) text(out *bytes.Buffer) { wrap(out, "Note: ", gap, string(n)) }

// A List is sentences of equal standing.
type List []string

func (l List) html() markup {
	var items []markup
	for _, s := range l {
		items = append(items, el("li").text(s))
	}
	if items == nil {
		return ""
	}
	return el("ul", "class", "list").with(items...)
}

func (l List) text(out *bytes.Buffer) {
	for _, s := range l {
		wrap(out, gap+"- ", gap+"  ", s)
	}
}

// Findings are the conclusions of a page. Empty ones are left out.
type Findings []string

func (f Findings) html() markup {
	var paragraphs []markup
	for _, s := range f {
		paragraphs = append(paragraphs, el("p", "class", "finding").optional(s))
	}
	return join(paragraphs)
}

func (f Findings) text(out *bytes.Buffer) {
	for _, s := range f {
		wrap(out, "", gap, s)
	}
}

// wrap writes s in lines that fit a terminal. The first starts with lead, and the others with indent.
func wrap(out *bytes.Buffer, lead, indent, s string) {
	var text string
	for _, word := range unbroken(s) {
		switch {
		case text == "":
			text = lead + word
		case runewidth.StringWidth(text+" "+word) <= maxWidth:
			text += " " + word
		default:
			line(out, text)
			text = indent + word
		}
	}
	if text != "" {
		line(out, text)
	}
}

// unbroken splits s where a line may break, which is not beside a number.
func unbroken(s string) (parts []string) {
	isDigit := func(c byte) bool { return '0' <= c && c <= '9' }
	last := ""
	for word := range strings.FieldsSeq(s) {
		if last != "" && (isDigit(word[0]) || isDigit(last[0]) && isDigit(last[len(last)-1])) {
			parts[len(parts)-1] += " " + word
		} else {
			parts = append(parts, word)
		}
		last = word
	}
	return parts
}

// Code is shown line for line, in type of fixed width.
type Code string

func (c Code) lines() []string { return strings.Split(strings.TrimRight(string(c), "\n"), "\n") }

func (c Code) html() markup {
	var lines []markup
	for _, s := range c.lines() {
		lines = append(lines, escape(s), "\n")
	}
	return el("pre").with(lines...)
}

func (c Code) text(out *bytes.Buffer) {
	for _, s := range c.lines() {
		line(out, gap+s)
	}
}

// Figures are the few numbers that matter most.
type Figures []Figure

// A Figure is a number with its name, and what a reader needs to judge it.
type Figure struct{ Name, Value, Spread, Meaning string }

func (figures Figures) html() markup {
	var tiles []markup
	for _, f := range figures {
		tiles = append(tiles, el("div").with(
			el("dt").text(f.Name), el("dd", "class", "value").text(f.Value), el("dd").optional(f.Spread), el("dd").optional(f.Meaning)))
	}
	if tiles == nil {
		return ""
	}
	const mostAcross = 6
	across := (len(tiles)-1)/((len(tiles)-1)/mostAcross+1) + 1 // so that the rows are as full as each other
	return el("dl", "class", "figures", "style", "--across:"+strconv.Itoa(max(across, 3))).with(tiles...)
}

func (figures Figures) text(out *bytes.Buffer) {
	var t Table
	for _, f := range figures {
		t.Rows = append(t.Rows, []string{f.Name, f.Value, f.Spread, f.Meaning})
	}
	t.text(out)
}

// OnlyHTML keeps a block off the terminal.
type OnlyHTML struct{ Block }

func (OnlyHTML) text(*bytes.Buffer) {}

// OnlyText keeps a block out of the HTML.
type OnlyText struct{ Block }

func (OnlyText) html() markup { return "" }
