package manual

import (
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// rows gives each package in the table of docs/architecture.md the number of its row.
type rows map[string]int

// readRows takes a name that is no folder of the checkout to lie beside the first of its row.
func readRows(t *testing.T, checkout fs.FS) rows {
	page, err := fs.ReadFile(checkout, "docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	table, _, _ := strings.Cut(string(page), "\n## ")
	r := rows{}
	for i, cell := range regexp.MustCompile("(?m)^\\| `(.*?)` \\|").FindAllStringSubmatch(table, -1) {
		names := strings.Split(cell[1], "`, `")
		for _, name := range names {
			if _, err := fs.Stat(checkout, name); err != nil {
				name = path.Join(path.Dir(names[0]), name)
			}
			if _, err := fs.Stat(checkout, name); err != nil {
				t.Errorf("the table in docs/architecture.md lists %s, which does not exist", name)
			}
			r[name] = i
		}
	}
	return r
}

// of returns the row of a package, or else that of the nearest folder above it.
func (r rows) of(dir string) (row int, listed bool) {
	for ; dir != "." && !listed; dir = path.Dir(dir) {
		row, listed = r[dir]
	}
	return row, listed
}

// readImports returns what each package imports of this module, on any system and under any tag.
func readImports(t *testing.T, checkout fs.FS) map[string][]string {
	imports := map[string][]string{}
	err := fs.WalkDir(checkout, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || name != "." && name[0] == '.'):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		source, err := fs.ReadFile(checkout, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
		if err != nil {
			return err
		}
		own := imports[path.Dir(name)]
		for _, spec := range file.Imports {
			if dir, ok := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); ok && !slices.Contains(own, dir) {
				own = append(own, dir)
			}
		}
		imports[path.Dir(name)] = own
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return imports
}

func TestImportsPointDownTheTable(t *testing.T) {
	checkout := os.DirFS(Root(t))
	table, imports := readRows(t, checkout), readImports(t, checkout)
	for _, dir := range slices.Sorted(maps.Keys(imports)) {
		row, listed := table.of(dir)
		if !listed {
			t.Errorf("add a row for `%s` to the table at the top of docs/architecture.md: below all that import it, and above all that it imports, %v", dir, imports[dir])
			continue
		}
		for _, imported := range imports[dir] {
			if other, listed := table.of(imported); listed && other < row {
				t.Errorf("`%s` imports `%s`, which is above it in the table at the top of docs/architecture.md: drop the import, move a row, or give one of them a row of its own", dir, imported)
			}
		}
	}
}
