// Package table reads the description of the standard ABI in functions.txt,
// constants.txt and fortran.txt, from which every binding is generated. Those files explain
// their own notation. They are part of the source, so a fault in them panics.
package table

import (
	_ "embed"
	"iter"
	"slices"
	"strconv"
	"strings"
)

var (
	//go:embed functions.txt
	functionsText string
	//go:embed constants.txt
	constantsText string
	//go:embed fortran.txt
	fortranText string
)

// A Function is one of the ABI's.
type Function struct {
	Name     string // without MPI_
	Chapter  string
	Params   []Param
	Returns  Kind // empty for an error code
	Variadic bool

	Large bool   // it is a large-count twin
	Form  Form   // how it differs from Base
	Base  string // the name on its line of the table, or the one after =
}

// A Form tells apart the functions that one line of the table yields.
type Form int

const (
	Blocking Form = iota
	Nonblocking
	Persistent
)

// A Param is a parameter, with the standard's name.
type Param struct {
	Name     string
	Kind     Kind
	In, Out  bool
	Length   string // a parameter, a constant or *; empty for a single value
	Optional bool   // a handle that may be null
}

// Array reports whether p is several values of its kind.
func (p Param) Array() bool { return p.Length != "" && p.Kind != "string" }

// A Kind is the meaning of a parameter.
type Kind string

// Handles are the kinds that refer to objects.
var Handles = []Kind{"Comm", "Datatype", "Errhandler", "File", "Group", "Info", "Message", "Op", "Request", "Session", "Win"}

func (k Kind) Handle() bool   { return slices.Contains(Handles, k) }
func (k Kind) Callback() bool { return strings.HasSuffix(string(k), "_function") }

// lines yields those that are neither blank nor comments.
func lines(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !yield(line) {
				return
			}
		}
	}
}

// Functions returns all the functions, in the order of the table.
func Functions() []Function { return parse(functionsText) }

// Fortran returns the functions, and then the procedures that only Fortran has.
func Fortran() []Function { return parse(functionsText + fortranText) }

func parse(text string) (all []Function) {
	kinds, chapter := make(map[string]Kind), ""
	for line := range lines(text) {
		switch words := strings.Fields(line); words[0] {
		case "kind":
			for _, name := range words[2:] {
				kinds[name] = Kind(strings.TrimSuffix(words[1], ":"))
			}
		case "chapter":
			chapter = strings.Join(words[1:], " ")
		default:
			all = append(all, family(chapter, words, kinds)...)
		}
	}
	return all
}

// family returns the functions of one line.
func family(chapter string, words []string, kinds map[string]Kind) []Function {
	f := Function{Name: words[0], Base: words[0], Chapter: chapter, Large: strings.HasSuffix(words[0], "_c")}
	for i := 1; i < len(words); i++ {
		switch word := words[i]; word {
		case "+c", "+i", "+init":
		case "...":
			f.Variadic = true
		case "->":
			i++
			f.Returns = Kind(words[i])
		case "=":
			i++
			f.Base = words[i]
		default:
			f.Params = append(f.Params, param(word, kinds))
		}
	}
	forms := []Function{f}
	derive := func(name string, form Form, more ...string) {
		g := f
		g.Name, g.Form, g.Params = name, form, slices.Clone(f.Params)
		for _, word := range more {
			g.Params = append(g.Params, param(word, kinds))
		}
		forms = append(forms, g)
	}
	if slices.Contains(words, "+i") {
		derive("I"+strings.ToLower(f.Name), Nonblocking, ">request")
	}
	if slices.Contains(words, "+init") {
		derive(f.Name+"_init", Persistent, "info?", ">request")
	}
	if slices.Contains(words, "+c") {
		for _, g := range forms {
			g.Name, g.Large = g.Name+"_c", true
			forms = append(forms, g)
		}
	}
	return forms
}

func param(word string, kinds map[string]Kind) (p Param) {
	word, both := strings.CutPrefix(word, "<")
	word, p.Out = strings.CutPrefix(word, ">")
	word, p.Optional = strings.CutSuffix(word, "?")
	word, p.Length, _ = strings.Cut(strings.TrimSuffix(word, "]"), "[")
	name, kind, stated := strings.Cut(word, ":")
	if p.Name, p.Kind, p.In = name, Kind(kind), both || !p.Out; !stated {
		p.Kind = kinds[name]
	}
	if p.Kind == "" {
		panic("table: no kind for the parameter " + name)
	}
	return p
}

// A Constant is one of the ABI's.
type Constant struct {
	Name    string // without MPI_
	Type    string // in C, or "macro"
	Value   int
	Meaning string // of an error class
}

// Constants returns all the constants, in the order of the table.
func Constants() (all []Constant) {
	var c Constant
	for line := range lines(constantsText) {
		if line[0] == '[' {
			c.Type = strings.Trim(line, "[]")
			continue
		}
		line, c.Meaning, _ = strings.Cut(line, ": ")
		for word := range strings.FieldsSeq(line) {
			name, value, stated := strings.Cut(word, "=")
			if c.Name, c.Value = name, c.Value+1; stated {
				n, err := strconv.ParseInt(value, 0, 0)
				if err != nil {
					panic(err)
				}
				c.Value = int(n)
			}
			all = append(all, c)
		}
	}
	return all
}
