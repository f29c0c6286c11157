//go:build install && linux

package main

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/manual"
)

// patience bounds one step, which may compile all of Parley on a loaded machine.
const patience = 8 * time.Minute

// A newcomer has an empty home and no parley, and types into one shell. Go's caches are
// this user's, and nothing is fetched.
type newcomer struct {
	*testing.T
	home, dir string
	env       []string
}

func newNewcomer(t *testing.T) *newcomer {
	caches, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE", "GOMODCACHE", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	home, of := t.TempDir(), strings.Split(string(caches), "\n")
	n := &newcomer{t, home, home, []string{
		"HOME=" + home, "PATH=" + filepath.Join(of[2], "bin") + ":/usr/bin:/bin", "GOCACHE=" + of[0], "GOMODCACHE=" + of[1],
		"GOPROXY=off", "GOSUMDB=off", "GOTOOLCHAIN=local",
	}}
	n.run("git config --global safe.directory '*'") // the checkout may be another user's
	n.run("go telemetry off")                       // which would leave a process writing to home
	return n
}

// try runs a script, which ends at its first failure. Its exports and its folder last.
func (n *newcomer) try(script string) (string, error) {
	ctx, cancel := context.WithTimeout(n.Context(), patience)
	defer cancel()
	state := filepath.Join(n.TempDir(), "state")
	cmd := exec.CommandContext(ctx, "bash", "-ec", `trap 'env -0 >"$0"' EXIT`+"\n"+script, state)
	cmd.Dir, cmd.Env, cmd.WaitDelay = n.dir, n.env, time.Second
	out, err := cmd.CombinedOutput()
	if env, err := os.ReadFile(state); err == nil {
		n.env = strings.Split(strings.TrimSuffix(string(env), "\x00"), "\x00")
		n.dir = n.getenv("PWD")
	}
	return string(out), err
}

func (n *newcomer) getenv(name string) string {
	i := slices.IndexFunc(n.env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	return n.env[i][len(name)+1:]
}

func (n *newcomer) run(script string) string {
	n.Helper()
	out, err := n.try(script)
	if err != nil {
		n.Fatalf("%s\n%v\n%s", script, err, out)
	}
	return out
}

var (
	saveAs      = regexp.MustCompile("Save this as `(.+?)`:$")
	replaceBody = regexp.MustCompile("^Replace the body of `(.+?)`")
)

// follow does what a page says under the headings, or under all. It returns what the commands print.
func (n *newcomer) follow(path string, headings ...string) (printed string) {
	n.Helper()
	local := strings.NewReplacer("/path/to/parley", manual.Root(n), "amd64", runtime.GOARCH)
	blocks := slices.DeleteFunc(manual.Read(n, path).Blocks, func(b manual.Block) bool {
		return headings != nil && !slices.Contains(headings, b.Heading)
	})
	if len(blocks) == 0 {
		n.Fatalf("%s has no code under %q", path, headings)
	}
	for len(blocks) > 0 {
		b := blocks[0]
		blocks = blocks[1:]
		switch file, function := saveAs.FindStringSubmatch(b.Lead), replaceBody.FindStringSubmatch(b.Lead); {
		case file != nil:
			n.save(filepath.Join(n.dir, file[1]), b.Text)
		case function != nil:
			n.replaceBody(function[1], b.Text)
		case b.Language != "sh":
			n.Fatalf("%s:%d does not say what to do with this block", path, b.Line)
		case len(blocks) == 0 || blocks[0].Language != "":
			printed += n.run(local.Replace(b.Text))
		default:
			shown := local.Replace(blocks[0].Text)
			blocks = blocks[1:]
			out, err := n.try(local.Replace(b.Text))
			if !matches(shown, out) || (err != nil) != strings.Contains(shown, "FAIL") {
				n.Fatalf("%s:%d shows\n%s\nbut its commands print this (error: %v)\n%s", path, b.Line, shown, err, out)
			}
			printed += out
		}
	}
	return printed
}

// matches ignores how words are spaced, and takes "..." for any text. What Go says of modules
// may come first.
func matches(shown, printed string) bool {
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), " ") }
	pattern := strings.ReplaceAll(regexp.QuoteMeta(squeeze(shown)), `\.\.\.`, ".*")
	return regexp.MustCompile("^" + pattern + "$").MatchString(squeeze(regexp.MustCompile(`(?m)^go: .*`).ReplaceAllString(printed, "")))
}

func (n *newcomer) save(path, text string) {
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		n.Fatal(err)
	}
}

func (n *newcomer) replaceBody(function, body string) {
	paths, _ := filepath.Glob(filepath.Join(n.dir, "*.go")) // only a bad pattern fails
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			n.Fatal(err)
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, source, 0)
		if err != nil {
			n.Fatal(err)
		}
		for _, decl := range file.Decls {
			if f, ok := decl.(*ast.FuncDecl); ok && f.Name.Name == function {
				n.save(path, string(source[:f.Body.Lbrace-file.FileStart])+"{\n"+body+string(source[f.Body.Rbrace-file.FileStart:]))
				return
			}
		}
	}
	n.Fatalf("no file has a function %s", function)
}
