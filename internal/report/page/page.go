// Package page lays out text, tables and charts, for a terminal or as one HTML file.
//
// The HTML needs no other file and runs no script. It follows the width of the window and the
// reader's choice of light or dark. Every string is shown as text, whatever it holds.
package page

import (
	"bytes"
	_ "embed"
	"io"
	"strconv"
	"strings"
)

//go:embed style.css
var style string

// A Page is a document.
type Page struct {
	Title, Subtitle string
	Sections        []Section
}

// A Section is a part of a page.
type Section struct {
	Title   string // may be empty; a browser sets what follows a colon in smaller type
	Blocks  []Block
	Compact bool // may stand beside another such, on a wide screen
}

// A Block is a [Text], [Note], [List], [Findings], [Code], [Figures], [Table], [Chart], [HeatMap] or
// [Timeline], or one of those inside [OnlyHTML] or [OnlyText]. A terminal leaves out the last three.
type Block interface {
	html() markup
	text(*bytes.Buffer)
}

// Add appends a section.
func (p *Page) Add(title string, blocks ...Block) {
	p.Sections = append(p.Sections, Section{Title: title, Blocks: blocks})
}

// WriteText writes the page for a terminal or a log.
func (p *Page) WriteText(w io.Writer) error {
	var out bytes.Buffer
	if p.Subtitle == "" {
		line(&out, p.Title)
	} else {
		line(&out, p.Title+": "+p.Subtitle)
	}
	for _, section := range p.Sections {
		var body bytes.Buffer
		for _, block := range section.Blocks {
			block.text(&body)
		}
		if body.Len() == 0 {
			continue
		}
		out.WriteByte('\n')
		if section.Title != "" {
			line(&out, section.Title)
		}
		// A block may ask for a blank line above it, which the first does not need.
		out.Write(bytes.TrimPrefix(body.Bytes(), []byte("\n")))
	}
	_, err := out.WriteTo(w)
	return err
}

// WriteHTML writes the page for a browser.
func (p *Page) WriteHTML(w io.Writer) error {
	var links []markup
	sections := rows{class: "pairs"}
	for i, section := range p.Sections {
		body := section.html()
		if body == "" {
			continue
		}
		id := "s" + strconv.Itoa(i)
		if section.Title != "" {
			name, detail, _ := strings.Cut(section.Title, ": ")
			links = append(links, el("a", "href", "#"+id).text(name))
			body = el("h2").with(escape(name+" "), el("small").optional(detail)) + body
		}
		sections.add(el("section", "id", id).with(body), section.Compact)
	}
	var contents markup
	if len(links) > 3 {
		contents = el("nav", "aria-label", "Contents").with(links...)
	}
	head := el("meta", "charset", "utf-8").open() +
		el("meta", "name", "viewport", "content", "width=device-width, initial-scale=1").open() +
		el("meta", "http-equiv", "Content-Security-Policy", "content", "default-src 'none'; style-src 'unsafe-inline'; img-src data:").open() +
		el("link", "rel", "icon", "href", "data:,").open() + // or a browser asks the server for one
		el("title").text(p.Title+" · Parley") +
		el("style").with(markup(style))
	header := el("header").with(el("p", "class", "brand").text("Parley"), el("h1").text(p.Title), el("p").text(p.Subtitle), contents)
	document := el("html", "lang", "en").with(el("head").with(head), el("body").with(header, el("main").with(sections.end())))
	_, err := io.WriteString(w, "<!doctype html>\n"+string(document)+"\n")
	return err
}

func (s Section) html() markup {
	blocks := rows{class: "charts"}
	for _, block := range s.Blocks {
		chart, isChart := block.(Chart)
		blocks.add(block.html(), isChart && !chart.Large)
	}
	return blocks.end()
}

// rows stacks parts, and wraps each run of narrow ones in an element that sets them side by side.
type rows struct {
	class     string
	done, run []markup
}

func (r *rows) add(part markup, narrow bool) {
	switch {
	case part == "":
	case narrow:
		r.run = append(r.run, part)
	default:
		r.endRun()
		r.done = append(r.done, part)
	}
}

func (r *rows) endRun() {
	if len(r.run) > 0 {
		r.done, r.run = append(r.done, el("div", "class", r.class).with(r.run...)), nil
	}
}

func (r *rows) end() markup {
	r.endRun()
	return join(r.done)
}
