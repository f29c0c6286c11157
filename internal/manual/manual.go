// Package manual reads the README and the other pages, for the tests that hold them to the code.
package manual

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// A Page is what the tests need of one Markdown file.
type Page struct {
	Path    string   // from the top of the checkout, with slashes
	Blocks  []Block  // fenced code
	Spans   []string // code within a line
	Links   []string // the destinations of links and images
	Anchors map[string]bool
}

// A Block is fenced code.
type Block struct {
	Line     int    // that of its opening fence
	Language string // such as go or sh; "" for output
	Text     string
	Heading  string // the last one before it
	Lead     string // the text and comments since that heading, or since the last block
}

// Root returns the top of the checkout that the running test belongs to.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatalf("cannot find the top of the checkout: %v", err)
	return ""
}

// Pages returns the pages at the top of the checkout and in the folders there.
func Pages(t testing.TB) (pages []Page) {
	t.Helper()
	for _, pattern := range []string{"*.md", "*/*.md"} {
		paths, _ := fs.Glob(os.DirFS(Root(t)), pattern) // only a bad pattern fails
		for _, path := range paths {
			pages = append(pages, Read(t, path))
		}
	}
	return pages
}

// Read returns the page at a path from the top of the checkout.
func Read(t testing.TB, path string) Page {
	t.Helper()
	source, err := os.ReadFile(filepath.Join(Root(t), path))
	if err != nil {
		t.Fatal(err)
	}
	return parse(path, source)
}

func parse(path string, source []byte) Page {
	p := Page{Path: path, Anchors: map[string]bool{}}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // the function never fails
		if entering {
			p.add(node, source)
		}
		return ast.WalkContinue, nil
	})
	return p
}

func (p *Page) add(node ast.Node, source []byte) {
	switch n := node.(type) {
	case *ast.Heading:
		name := anchor(words(n, source))
		for i, first := 1, name; p.Anchors[name]; i++ {
			name = first + "-" + strconv.Itoa(i)
		}
		p.Anchors[name] = true
	case *ast.Link:
		p.Links = append(p.Links, string(n.Destination))
	case *ast.Image:
		p.Links = append(p.Links, string(n.Destination))
	case *ast.CodeSpan:
		p.Spans = append(p.Spans, words(n, source))
	case *ast.FencedCodeBlock:
		b := Block{Language: string(n.Language(source)), Text: string(n.Lines().Value(source))}
		if n.Lines().Len() > 0 {
			b.Line = bytes.Count(source[:n.Lines().At(0).Start], []byte("\n"))
		}
		b.Heading, b.Lead = surroundings(n, source)
		p.Blocks = append(p.Blocks, b)
	}
}

func surroundings(block ast.Node, source []byte) (heading, lead string) {
	leading := true
	for node := block.PreviousSibling(); node != nil; node = node.PreviousSibling() {
		if node.Kind() == ast.KindHeading {
			heading = words(node, source)
			break
		}
		if leading = leading && node.Kind() != ast.KindFencedCodeBlock; leading {
			lead = string(node.Lines().Value(source)) + " " + lead
		}
	}
	return heading, strings.Join(strings.Fields(lead), " ")
}

// words returns the text within a node, on one line and without its marks.
func words(node ast.Node, source []byte) (s string) {
	if t, ok := node.(*ast.Text); ok {
		return strings.ReplaceAll(string(t.Value(source)), "\n", " ")
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		s += words(child, source)
	}
	return s
}

var punctuation = regexp.MustCompile(`[^\pL\pN _-]`)

// anchor returns the name by which a link on GitHub reaches a heading.
func anchor(heading string) string {
	return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
}
