package main

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/parley-mpi/parley/capi/table"
)

// goConstants writes package abi.
func goConstants(b *bytes.Buffer, lib *library) {
	fmt.Fprintf(b, "// %s\n\n// Package abi has the constants of mpi.h, without their prefix.\npackage abi\n\nconst (\n", notice)
	for _, c := range lib.constants {
		name := c.Name
		if rest, ok := strings.CutPrefix(name, "2"); ok {
			name = "TWO_" + rest
		}
		fmt.Fprintf(b, "%s = %d\n", name, c.Value)
	}
	b.WriteString(")\n\n// Meanings describes the error classes.\nvar Meanings = [...]string{\n")
	for _, c := range lib.constants {
		if c.Meaning != "" {
			fmt.Fprintf(b, "%s: %q,\n", c.Name, c.Meaning)
		}
	}
	b.WriteString("}\n\n// TypeNames names the datatypes, from DATATYPE_NULL on.\nvar TypeNames = [...]string{\n")
	named := make(map[int]bool)
	for _, c := range lib.constants {
		if c.Type == "MPI_Datatype" && !named[c.Value] {
			named[c.Value] = true
			fmt.Fprintf(b, "%d - DATATYPE_NULL: \"MPI_%s\",\n", c.Value, c.Name)
		}
	}
	b.WriteString("}\n")
}

// goCalls writes the code that takes each function's arguments from its frame.
// The comment on package capi states the rules.
func goCalls(b *bytes.Buffer, lib *library) {
	fmt.Fprintf(b, "// %s\n\npackage capi\n\nfunc init() {\ncalls = [...]call{\n", notice)
	for _, f := range lib.functions {
		fmt.Fprintf(b, "{\"MPI_%s\", ", f.Name)
		if server := lib.server(f); server != "" {
			newGlue(f, lib.inGo[server]).write(b, server)
		} else if slices.ContainsFunc(f.Params, func(p table.Param) bool { return p.Kind == "Comm" && p.In && !p.Out }) {
			i := slices.IndexFunc(f.Params, func(p table.Param) bool { return p.Kind == "Comm" })
			fmt.Fprintf(b, "func(f *frame) { f.fail(comms.get(f.handle(%d)), errMissing) }", i)
		} else if f.Chapter == "Tools" {
			b.WriteString("func(f *frame) { f.decline() }")
		} else {
			b.WriteString("func(f *frame) { f.fail(nil, errMissing) }")
		}
		b.WriteString("},\n")
	}
	fmt.Fprintf(b, "}\n}\n\nvar calls [%d]call\n", len(lib.functions))
}

// glue is the parts of the code round one call of a Go function.
type glue struct {
	lookups, checks            []string
	arguments, results, stores []string
	subject                    string // whose error handler applies
}

func newGlue(f table.Function, first string) *glue {
	g, params := new(glue), f.Params
	switch first {
	case "large":
		g.arguments = []string{fmt.Sprint(f.Large)}
	case "how":
		last, how := len(params)-1, "form{}"
		if f.Form != table.Blocking {
			how = fmt.Sprintf("form{f.address(%d), %t}", last, f.Form == table.Persistent)
			g.checks = append(g.checks, fmt.Sprintf("f.null(%d)", last))
			params = params[:len(params)-int(f.Form)]
		}
		g.arguments = []string{how}
	}
	for i, p := range params {
		switch wide := f.CType(p.Kind) != "int"; {
		case p.Kind == "argc" || p.Kind == "argv" || p.Kind == "argvs":
		case p.Kind == "Status" && p.Array():
			g.pass("statuses(f.address(%d))", i)
		case p.Kind == "Status":
			if g.pass("f.status(%d)", i); p.In {
				g.need(i)
			}
		case p.Kind.Handle() && (p.Array() || p.Kind == "Request" && p.In && p.Out):
			g.pass("handles(f.address(%d))", i)
		case p.Array():
			g.pass("ints{f.address(%d), %t}", i, wide)
			room := slices.IndexFunc(params, func(q table.Param) bool { return q.Name == p.Length && !q.Out })
			if p.Out && p.Kind != "weight" && room >= 0 {
				g.checks = append(g.checks, fmt.Sprintf("f.null(%d) && f.int(%d) > 0", i, room))
			}
		case p.Kind.Handle():
			g.handle(i, p)
		case p.Kind.Callback():
			g.pass("function(f.address(%d))", i)
		case p.Kind == "string" && p.Out:
			g.pass("text(f.address(%d))", i)
		case p.Kind == "string":
			g.need(i)
			g.pass("text(f.address(%d)).String()", i)
		case p.Out && (p.Kind == "pointer" || p.Kind == "attribute"):
			g.need(i)
			g.pass("at[address](f.address(%d))", i)
		case f.CType(p.Kind) == "void":
			g.pass("f.address(%d)", i)
		default:
			g.number(i, p, wide)
		}
	}
	return g
}

func (g *glue) pass(format string, args ...any) {
	g.arguments = append(g.arguments, fmt.Sprintf(format, args...))
}

// need refuses a null pointer.
func (g *glue) need(i int) { g.checks = append(g.checks, fmt.Sprintf("f.null(%d)", i)) }

// result takes an output from the Go function. The format has its index and name.
func (g *glue) result(i int, store string) {
	name := fmt.Sprint("r", i)
	g.need(i)
	g.results, g.stores = append(g.results, name), append(g.stores, fmt.Sprintf(store, i, name))
}

func (g *glue) handle(i int, p table.Param) {
	objects := strings.ToLower(string(p.Kind)) + "s"
	if p.In {
		name, value := fmt.Sprint("p", i), "handle"
		if p.Out {
			value = "handleAt"
		}
		g.lookups = append(g.lookups, fmt.Sprintf("%s := %s.get(f.%s(%d))", name, objects, value, i))
		if g.pass("%s", name); !p.Optional {
			g.checks = append(g.checks, fmt.Sprintf("%s == nil && f.invalid(&%s.kind)", name, objects))
		}
		if p.Kind == "Comm" || p.Kind == "Win" || p.Kind == "File" {
			g.subject = cmp.Or(g.subject, name)
		}
	}
	if p.Out {
		g.result(i, "f.setHandle(%d, "+objects+".handleOf(%s))")
	}
}

func (g *glue) number(i int, p table.Param, wide bool) {
	suffix := "Int"
	switch {
	case p.Kind == "logical":
		suffix = "Bool"
	case p.Kind == "rank":
		suffix = "Rank"
	case p.Kind == "tag":
		suffix = "Tag"
	case wide:
		suffix = "Wide"
	}
	switch {
	case p.In && p.Out:
		g.pass("ints{f.address(%d), %t}.at(0)", i, wide)
	case p.In && wide:
		g.pass("f.int(%d)", i)
	case p.In:
		g.pass("f.%s(%d)", strings.ToLower(suffix), i)
	}
	if p.Out {
		g.result(i, "f.set"+suffix+"(%d, %s)")
	}
}

func (g *glue) write(b *bytes.Buffer, server string) {
	subject := cmp.Or(g.subject, "nil")
	lines := g.lookups
	if len(g.checks) > 0 {
		lines = append(lines, fmt.Sprintf("if %s {\nf.refuse(%s)\nreturn\n}", strings.Join(g.checks, " || "), subject))
	}
	lines = append(lines, fmt.Sprintf("%s := %s(%s)", strings.Join(append(g.results, "err"), ", "), server, strings.Join(g.arguments, ", ")))
	lines = append(append(lines, g.stores...), fmt.Sprintf("f.end(%s, err)", subject))
	fmt.Fprintf(b, "func(f *frame) {\n%s\n}", strings.Join(lines, "\n"))
}
