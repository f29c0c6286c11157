package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/parley-mpi/parley/capi/table"
)

// A library is the ABI, and what the source provides of it.
type library struct {
	functions []table.Function
	constants []table.Constant

	inGo map[string]string // the Go functions, each with the name of its first parameter
	inC  map[string]bool   // the MPI functions that c/library.c defines
}

// survey reads the source in dir.
func survey(dir string) (*library, error) {
	lib := &library{table.Functions(), table.Constants(), make(map[string]string), make(map[string]bool)}
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		if filepath.Base(path) == "calls.go" {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for _, d := range file.Decls {
			if f, ok := d.(*ast.FuncDecl); ok && f.Recv == nil {
				lib.inGo[f.Name.Name] = ""
				if params := f.Type.Params.List; len(params) > 0 && len(params[0].Names) > 0 {
					lib.inGo[f.Name.Name] = params[0].Names[0].Name
				}
			}
		}
	}
	source, err := os.ReadFile(filepath.Join(dir, "c", "library.c"))
	for _, m := range regexp.MustCompile(`(?m)^\w+ PMPI_(\w+)\(`).FindAllSubmatch(source, -1) {
		lib.inC[string(m[1])] = true
	}
	return lib, err
}

// server returns the Go function that serves f, or "". That of MPI_Comm_rank is
// mpiCommRank. A large-count twin shares its sibling's, and so do the other forms
// of a function whose first parameter is named how.
func (lib *library) server(f table.Function) string {
	for _, name := range []string{f.Name, strings.TrimSuffix(f.Name, "_c"), f.Base} {
		id := "mpi"
		for word := range strings.SplitSeq(name, "_") {
			id += strings.ToUpper(word[:1]) + word[1:]
		}
		if first, ok := lib.inGo[id]; ok && (name != f.Base || f.Form == table.Blocking || first == "how") {
			return id
		}
	}
	return ""
}

// conversion reports whether f turns a handle into an int, or back.
func conversion(f table.Function) bool {
	return strings.HasSuffix(f.Name, "_toint") || strings.HasSuffix(f.Name, "_fromint")
}

func (lib *library) provides(f table.Function) bool {
	return lib.server(f) != "" || lib.inC[f.Name] || conversion(f)
}
