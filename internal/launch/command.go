package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/parley-mpi/parley/internal/launch/cargo"
)

// A command is what one process runs, and where.
type command struct {
	rank      int
	path      string
	args, env []string
	dir       string // empty for this process's
	cpus      []int  // nil if it is not bound

	attached bool // it stays in the launcher's process group
}

// command returns the program's command on this machine, but for its path.
func (p Program) command(env []string) (command, error) {
	c := command{args: p.Args, env: setenv(env, p.Env...)}
	if p.Dir == "" {
		return c, nil
	}
	var err error
	if c.dir, err = filepath.Abs(p.Dir); err == nil {
		_, err = os.Stat(c.dir + string(filepath.Separator) + ".")
	}
	if err != nil {
		return command{}, fmt.Errorf("cannot work in %s: %w", p.Dir, rootCause(err))
	}
	c.env = setenv(c.env, "PWD="+c.dir)
	return c, nil
}

// find returns the program's absolute path if it has its own folder, in which a
// relative path is tried first.
func (p Program) find() (string, error) {
	name := p.Args[0]
	if p.Dir == "" {
		return findProgram(name)
	}
	if !isBare(name) && !filepath.IsAbs(name) {
		if path, err := filepath.Abs(filepath.Join(p.Dir, name)); err == nil {
			if path, err := findProgram(path); err == nil {
				return path, nil
			}
		}
	}
	path, err := findProgram(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// isBare reports whether a program's name is one to look up in PATH.
func isBare(name string) bool { return filepath.Base(name) == name }

// commands returns a command for each process, given one for each program.
func (p plan) commands(programs []command) ([]command, error) {
	commands := make([]command, len(p.Ranks))
	for i, rank := range p.Ranks {
		commands[i] = programs[p.Programs[i]]
		commands[i].rank = rank
	}
	if p.Bind {
		cpus, err := allowedCPUs()
		if err != nil {
			return nil, fmt.Errorf("cannot bind ranks on %s: %w", runtime.GOOS, err)
		}
		for i := range commands {
			commands[i].cpus = share(cpus, i, len(commands))
		}
	}
	return commands, nil
}

// share returns the rank's part of cpus: a run of them, or the one that it
// shares with its neighbours if there are too few.
func share(cpus []int, rank, size int) []int {
	first := rank * len(cpus) / size
	return cpus[first:max((rank+1)*len(cpus)/size, first+1)]
}

func findProgram(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err == nil {
		return path, nil
	}
	failure := cannotRun(name, rootCause(err))
	if isBare(name) {
		local := "." + string(filepath.Separator) + name
		if _, err := exec.LookPath(local); err == nil {
			failure.Reason += "; did you mean " + local + "?"
		}
	}
	return "", failure
}

// rootCause strips from an error the names of the call and the file.
func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// cannotStart explains why the command's process did not start. The system says
// of a program that it does not exist when what should load it does not.
func (c command) cannotStart(cause error) *Failure {
	if _, err := os.Stat(c.path); err == nil && errors.Is(cause, fs.ErrNotExist) {
		if loader, advice := cargo.Loader(c.path); loader != "" {
			cause = fmt.Errorf("its loader, %s: %w; %s", loader, cause, advice)
		} else {
			cause = fmt.Errorf("the interpreter on its #! line: %w", cause)
		}
	}
	return cannotRun(c.args[0], cause)
}

func cannotRun(name string, cause error) *Failure {
	status := statusCannotRun
	if errors.Is(cause, exec.ErrNotFound) || errors.Is(cause, fs.ErrNotExist) {
		status = statusNotFound
	}
	return &Failure{status, fmt.Sprintf("cannot run %s: %v", name, cause)}
}
