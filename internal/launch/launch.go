// Package launch runs a job on this machine: it starts the ranks, relays their
// output and the user's signals, and ends them all when one fails.
package launch

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/parley-mpi/parley/internal/wireup"
)

// A Job describes what to run.
type Job struct {
	// Programs take consecutive ranks, in order.
	Programs []Program
	// Goroutines starts the only program once, and has it run its ranks as
	// goroutines.
	Goroutines bool
	// Label starts each line of output with its rank.
	Label bool
	// Bind gives each rank its own share of the CPUs.
	Bind bool
	// Timeout, unless it is 0, ends the job after this long.
	Timeout time.Duration
	// Debug, unless it is nil, is a rank whose process runs under Delve, on the
	// controlling terminal.
	Debug *int

	// Env is the ranks' environment. Nil means this process's.
	Env []string
	// Stdin is rank 0's standard input. Nil means none.
	Stdin *os.File
	// Stdout and Stderr receive the ranks' output in whole lines. Nil discards
	// it. Each sees one Write at a time, but unless they are files, the two
	// may be written to at once. A failed Write ends the job.
	Stdout, Stderr io.Writer
}

// A Program is a command and the number of ranks that run it.
type Program struct {
	Args  []string // the command's name or path, and its arguments
	Ranks int
}

// A Failure says why a job did not succeed.
type Failure struct {
	Status int    // what the launcher should exit with, from 1 to 255
	Reason string // empty if the user needs no explanation
}

func (f *Failure) Error() string {
	if f.Reason == "" {
		return fmt.Sprintf("exit status %d", f.Status)
	}
	return f.Reason
}

// Exit statuses, as a shell gives them.
const (
	statusCannotRun = 126
	statusNotFound  = 127
	statusSignal    = 128 // plus the signal's number
)

// Run runs the job and returns once its processes are gone and their output is
// written. It prints nothing of its own, but for a notice to the user of a
// debugger. The error is a [*Failure] unless the job was refused as described.
//
// Run handles this process's signals while it lasts. If Stdin is a terminal,
// one read of it may outlast Run.
func Run(job Job) error {
	size, err := job.size()
	if err != nil {
		return err
	}
	commands, err := job.commands()
	if err != nil {
		return err
	}
	var dlv *debugger
	if job.Debug != nil {
		if dlv, err = newDebugger(job, size, commands); err != nil {
			return err
		}
		defer dlv.close()
		if isTerminal(job.Stdin) {
			job.Stdin = nil // what is typed is for Delve
		}
	}
	out := newOutput(job, len(commands))
	if err := checkFileLimit(len(commands), out.pipesPerProcess()); err != nil {
		return err
	}
	server, err := wireup.Listen(wireup.Share{Size: size, Goroutines: job.Goroutines})
	if err != nil {
		return err
	}
	defer server.Close()
	if job.Env == nil {
		job.Env = os.Environ()
	}
	if failure := newSupervisor(job, commands, server, out, dlv).run(); failure != nil {
		return failure
	}
	return nil
}

// size checks the job's description and returns its number of ranks.
func (job Job) size() (int, error) {
	switch {
	case len(job.Programs) == 0:
		return 0, errors.New("no program to run")
	case job.Timeout < 0:
		return 0, fmt.Errorf("the timeout, %v, is negative", job.Timeout)
	case job.Goroutines && len(job.Programs) > 1:
		return 0, errors.New("--goroutines runs one process, so it cannot run several programs")
	case job.Goroutines && (job.Label || job.Bind):
		return 0, errors.New("--goroutines runs one process, so its ranks cannot be labelled or bound")
	}
	size := 0
	for _, p := range job.Programs {
		switch {
		case len(p.Args) == 0:
			return 0, errors.New("no program to run")
		case p.Ranks < 1:
			return 0, fmt.Errorf("cannot run %d ranks of %s: want at least 1", p.Ranks, p.Args[0])
		case p.Ranks > wireup.MaxRanks-size:
			return 0, fmt.Errorf("cannot run %d ranks of %s: a job has at most %d", p.Ranks, p.Args[0], wireup.MaxRanks)
		}
		size += p.Ranks
	}
	return size, nil
}

// A command is what one process runs, and where.
type command struct {
	path string
	args []string
	cpus []int // nil if it is not bound

	attached bool // it stays in the launcher's process group
}

// commands returns a command for each process. Finding the programs first means
// that none starts if one is missing.
func (job Job) commands() ([]command, error) {
	var commands []command
	for _, p := range job.Programs {
		path, err := findProgram(p.Args[0])
		if err != nil {
			return nil, err
		}
		if job.Goroutines {
			p.Ranks = 1
		}
		for range p.Ranks {
			commands = append(commands, command{path: path, args: p.Args})
		}
	}
	if job.Bind {
		cpus, err := allowedCPUs()
		if err != nil {
			return nil, fmt.Errorf("cannot bind ranks on %s: %w", runtime.GOOS, err)
		}
		for rank := range commands {
			commands[rank].cpus = share(cpus, rank, len(commands))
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
	cause := errors.Unwrap(err)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		cause = pathErr.Err
	}
	failure := cannotRun(name, cause)
	if filepath.Base(name) == name {
		local := "." + string(filepath.Separator) + name
		if _, err := exec.LookPath(local); err == nil {
			failure.Reason += "; did you mean " + local + "?"
		}
	}
	return "", failure
}

func cannotRun(name string, cause error) *Failure {
	status := statusCannotRun
	if errors.Is(cause, exec.ErrNotFound) || errors.Is(cause, fs.ErrNotExist) {
		status = statusNotFound
	}
	return &Failure{status, fmt.Sprintf("cannot run %s: %v", name, cause)}
}
