package launch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/term"
)

// A debugger is Delve, standing in for the process of one rank.
//
// It stays in the launcher's process group, which has the terminal, so the
// shell's job control works on both at once.
type debugger struct {
	rank     int // of the process
	terminal *os.File
	modes    *term.State // Delve does not restore them if it is killed
	scratch  string      // a directory for the program that Delve builds, if it does
	ownInput bool        // the rank reads the job's input, which Delve has as inputPath
}

const inputPath = "/dev/fd/3"

// newDebugger changes a command to run under Delve. The job's input is stdin.
func newDebugger(c *command, stdin *os.File) (*debugger, error) {
	dlv, err := exec.LookPath("dlv")
	if err != nil {
		return nil, &Failure{statusNotFound, "cannot debug without Delve: dlv is not in PATH; install it with go install github.com/go-delve/delve/cmd/dlv@latest"}
	}
	d := &debugger{rank: c.rank, ownInput: c.rank == 0 && stdin != nil && !isTerminal(stdin)}
	if d.terminal, err = os.OpenFile("/dev/tty", os.O_RDWR, 0); err != nil {
		return nil, fmt.Errorf("cannot debug without a terminal: %w", err)
	}
	if d.modes, err = term.GetState(int(d.terminal.Fd())); err == nil {
		c.args, err = d.arguments(*c)
	}
	if err != nil {
		d.close()
		return nil, err
	}
	c.path, c.attached = dlv, true
	return d, nil
}

// arguments returns the command line on which Delve runs c.
func (d *debugger) arguments(c command) (args []string, err error) {
	args, rest := []string{"dlv", "exec", c.path}, c.args[1:]
	if filepath.Base(c.path) == "go" && len(rest) > 0 && rest[0] == "run" {
		var flags, sources []string
		if flags, sources, rest = splitGoRun(rest[1:]); len(sources) == 0 {
			return nil, errors.New("cannot debug go run without a package")
		}
		if d.scratch, err = os.MkdirTemp("", "parley-debug-"); err != nil {
			return nil, err
		}
		args = append([]string{"dlv", "debug", "--output", filepath.Join(d.scratch, "rank")}, sources...)
		if len(flags) > 0 {
			args = append(args, "--build-flags", "'"+strings.Join(flags, "' '")+"'")
		}
	}
	if d.ownInput {
		args = append(args, "--redirect", "stdin:"+inputPath)
	}
	return slices.Concat(args, []string{"--"}, rest), nil
}

// splitGoRun splits the arguments of go run into its flags, its package or
// files, and the program's arguments.
func splitGoRun(args []string) (flags, sources, rest []string) {
	takeValues := strings.Fields(`C asmflags buildmode compiler covermode coverpkg exec gccgoflags gcflags
		installsuffix ldflags mod modfile overlay p pgo pkgdir tags toolexec`)
	n := 0
	for ; n < len(args) && strings.HasPrefix(args[n], "-"); n++ {
		if n+1 < len(args) && slices.Contains(takeValues, strings.TrimLeft(args[n], "-")) {
			n++
		}
	}
	end := n
	for end < len(args) && strings.HasSuffix(args[end], ".go") {
		end++
	}
	end = min(max(end, n+1), len(args))
	return args[:n], args[n:end], args[end:]
}

// files returns the files that Delve starts with, given the job's input.
func (d *debugger) files(input *os.File) []*os.File {
	files := []*os.File{d.terminal, d.terminal, d.terminal}
	if d.ownInput {
		files = append(files, input)
	}
	return files
}

// runs reports whether there is a debugger, and it is this rank's process.
func (d *debugger) runs(rank int) bool { return d != nil && d.rank == rank }

func (d *debugger) close() {
	if d.modes != nil {
		_ = term.Restore(int(d.terminal.Fd()), d.modes) // fails if the terminal has hung up
	}
	d.terminal.Close()
	os.RemoveAll(d.scratch)
}
