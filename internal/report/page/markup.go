package page

import (
	"bytes"
	"html"
	"strings"
	"unicode"
)

// markup is HTML. A string becomes markup only through the functions of this file, which escape it.
//
// Package html/template would do the same, but it calls methods by name, and so makes the linker
// keep every exported method of the program.
type markup string

// An element is a tag that awaits its content.
type element struct {
	name       string
	attributes []string // names and values, in turn
}

// el returns an element. An attribute with an empty value is left out.
func el(name string, attributes ...string) element { return element{name, attributes} }

// open returns the start tag, which is the whole of a void element.
func (e element) open() markup {
	tag := "<" + e.name
	for i := 0; i < len(e.attributes); i += 2 {
		if value := e.attributes[i+1]; value != "" {
			tag += " " + e.attributes[i] + `="` + string(escape(value)) + `"`
		}
	}
	return markup(tag + ">")
}

func (e element) with(content ...markup) markup {
	return e.open() + join(content) + markup("</"+e.name+">")
}

func (e element) text(s string) markup { return e.with(escape(s)) }

// optional is like text, but leaves out an element that would be empty.
func (e element) optional(s string) markup {
	if s == "" {
		return ""
	}
	return e.text(s)
}

func join(parts []markup) markup {
	var all strings.Builder
	for _, part := range parts {
		all.WriteString(string(part))
	}
	return markup(all.String())
}

func escape(s string) markup { return markup(html.EscapeString(printable(s))) }

// printable replaces the characters that would steer a terminal, and bytes that are not UTF-8.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\r' || r == '\t':
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// line writes one line for a terminal.
func line(out *bytes.Buffer, s string) {
	out.WriteString(strings.TrimRight(printable(s), " ") + "\n")
}
