package manual

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

const module = "github.com/parley-mpi/parley/"

// imported are the packages that a fragment may use.
var imported = []string{
	"context", "errors", "fmt", "log", "math", "os", "slices", "testing", "time",
	module + "mpi", module + "mpi/mpitest", module + "dense", module + "fft", module + "sparse", module + "sparse/mtx", module + "model",
}

const convention = `A block of Go is a file, if it starts with "package", or declarations, if with "func" or "type".
Any other is the body of a func(world *mpi.Comm) error. A comment just before it adds parameters:
	<!-- given n int, x []float64 -->`

var (
	given    = regexp.MustCompile(`<!-- given (.*) -->$`)
	omission = regexp.MustCompile(`(?m)^\t*\.\.\.$`) // which may hold a return
)

// goFile returns a file that holds a block, with the page's line numbers.
func goFile(page Page, b Block) (source string, whole bool) {
	code := fmt.Sprintf("//line %s:%d\n%s", page.Path, b.Line+1, omission.ReplaceAllString(b.Text, "panic(0)"))
	head := `package fragment; import ("` + strings.Join(imported, `"; "`) + `")` + "\n"
	switch start := regexp.MustCompile(`(?m)^\s*([a-z]\w*)`).FindStringSubmatch(b.Text); {
	case start != nil && start[1] == "package":
		return code, true
	case start != nil && (start[1] == "func" || start[1] == "type"):
		return head + code, false
	}
	parameters := "world *mpi.Comm"
	if m := given.FindStringSubmatch(b.Lead); m != nil {
		parameters += ", " + m[1]
	}
	return fmt.Sprintf("%sfunc _(%s) error {{\n%s\n}; return nil }", head, parameters, code), false
}

// compiled returns an importer of the packages, which one go command builds.
func compiled(t *testing.T, positions *token.FileSet, packages []string) types.Importer {
	list := exec.CommandContext(t.Context(), "go", append([]string{"list", "-deps", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, packages...)...)
	list.Stderr = t.Output()
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	return importer.ForCompiler(positions, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
}

// The whole files of a page make one package, and each fragment one of its own.
func TestGoCodeCompiles(t *testing.T) {
	var (
		positions = token.NewFileSet()
		programs  = map[string][]*ast.File{}
		fragments []*ast.File
		imports   []string
	)
	for _, page := range Pages(t) {
		for _, b := range page.Blocks {
			if b.Language != "go" {
				continue
			}
			source, whole := goFile(page, b)
			file, err := parser.ParseFile(positions, "", source, 0)
			if err != nil {
				t.Fatalf("%v\n%s", err, convention)
			}
			for _, spec := range file.Imports {
				imports = append(imports, strings.Trim(spec.Path.Value, `"`))
			}
			if whole {
				programs[page.Path] = append(programs[page.Path], file)
			} else {
				fragments = append(fragments, file)
			}
		}
	}

	config := types.Config{Importer: compiled(t, positions, imports)}
	for path, files := range programs {
		if _, err := config.Check(path, positions, files, nil); err != nil {
			t.Error(err)
		}
	}
	config.Error = func(err error) {
		if !strings.Contains(err.Error(), "and not used") {
			t.Error(err)
		}
	}
	for _, file := range fragments {
		_, _ = config.Check("fragment", positions, []*ast.File{file}, nil) // Error has seen its error
	}
	if t.Failed() {
		t.Log(convention)
	}
}
