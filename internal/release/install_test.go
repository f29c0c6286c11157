//go:build install && linux

// These tests do what docs/install.md and docs/tutorial.md say, outside the checkout. They
// need git, make, gcc, zsh, fish and bash-completion, and the modules that go mod tidy fetches.
package main

import (
	"debug/buildinfo"
	"debug/elf"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/parley-mpi/parley/internal/manual"
)

// install follows one way of installing, checks the command that results, and returns its path.
func (n *newcomer) install(heading string) string {
	n.Helper()
	printed := n.follow("docs/install.md", heading, "Which build is this?")
	commit := n.run("git -C " + manual.Root(n) + " rev-parse HEAD")
	for _, want := range []string{" latency ", "2 ranks over shared memory", "commit " + commit[:12] + ", 20"} {
		if !strings.Contains(printed, want) || strings.Contains(printed, "\x1b") {
			n.Errorf("want plain text with %q, in\n%s", want, printed)
		}
	}
	path := strings.TrimSpace(n.run("command -v parley"))
	if !strings.HasPrefix(path, n.home) {
		n.Fatalf("that was %s, and not the new command", path)
	}
	binary, err := elf.Open(path)
	if err != nil {
		n.Fatal(err)
	}
	defer binary.Close()
	if slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP || p.Type == elf.PT_DYNAMIC }) {
		n.Error("the binary is not static")
	}
	return path
}

func TestFromAnArchive(t *testing.T) {
	n := newNewcomer(t)
	for _, build := range []string{"first", "second"} {
		cmd := exec.CommandContext(t.Context(), "make", "-C", manual.Root(t), "release", "PLATFORMS=linux/"+runtime.GOARCH, "BUILD="+filepath.Join(n.home, build))
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", cmd, err, out)
		}
	}
	n.run("diff -r first second; cd first/release")
	info, err := buildinfo.ReadFile(n.install("From a release archive"))
	if err != nil {
		t.Fatal(err)
	}
	n.run("cd parley-*/; ls LICENSE README.md docs/tutorial.md licenses/go/LICENSE")
	for _, module := range info.Deps {
		n.run("ls licenses/" + module.Path + "/*")
	}

	if out := n.run(`fish -c 'source completions/parley.fish; complete -C "parley bench linpack-m"'`); !strings.Contains(out, "linpack-mixed") {
		t.Errorf("fish offers %q", out)
	}
	n.completes("source /usr/share/bash-completion/bash_completion; source completions/parley.bash", "bash", "--norc")
	n.completes("fpath+=($PWD/completions); autoload compinit; compinit -u -D", "zsh", "-f")
}

// completes types at a shell on a terminal, and checks what Tab adds.
func (n *newcomer) completes(setUp string, shell ...string) {
	cmd := exec.CommandContext(n.Context(), shell[0], shell[1:]...)
	cmd.Dir, cmd.Env = n.dir, append(n.env, "TERM=dumb")
	terminal, err := pty.Start(cmd)
	if err != nil {
		n.Fatal(err)
	}
	defer terminal.Close()
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	// Control-A goes to the start of the completed line, so that it is echoed and not run.
	keys := setUp + "\nparley bench linpack-m\t--transport tc\t--html\x01echo typed \nexit\n"
	if _, err := io.WriteString(terminal, keys); err != nil {
		n.Fatal(err)
	}
	screen, _ := io.ReadAll(terminal) // its end is an error
	if err := cmd.Wait(); err != nil || !strings.Contains(string(screen), "typed parley bench linpack-mixed --transport tcp --html") {
		n.Errorf("%s: %v\n%s", shell[0], err, screen)
	}
}

func TestFromAGitURL(t *testing.T) {
	newNewcomer(t).install("From a git URL")
}

func TestTutorial(t *testing.T) {
	newNewcomer(t).follow("docs/tutorial.md")
}
