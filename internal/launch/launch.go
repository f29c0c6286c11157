// Package launch runs a job, on this machine or on several: it starts the ranks,
// relays their output and the user's signals, and ends them all when one fails.
//
// One supervisor decides all that happens. It gives orders to a machine on each
// host, which starts and signals processes and reports what they do. On another
// host the machine runs in an agent: a copy of this program at the far end of an
// ssh session.
package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/parley-mpi/parley/internal/hostlist"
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

	// Hosts take the ranks, as [hostlist.Place] deals them out. None means this
	// machine.
	Hosts  []hostlist.Host
	Cyclic bool
	// SSH is the command that runs another on a host. None means "ssh".
	SSH []string
	// Silence is how long a host may be silent before it is given up.
	Silence time.Duration
	// Cache, unless it is empty, is where other hosts keep what is copied to them.
	Cache string
	// ProfileDir, unless it is empty, gets the profiles of ranks on other hosts.
	ProfileDir string
	// Trace, unless it is empty, is the file for the job's trace.
	Trace string
	// Title, unless it is nil, is the command that the trace shows instead of the programs.
	Title []string

	// DryRun, unless it is nil, is told what would run where, and nothing does.
	DryRun io.Writer

	// Env is the ranks' environment. Nil means this process's. Other hosts get
	// all of it that is not about this machine, or with CleanEnv only Parley's
	// own variables.
	Env      []string
	CleanEnv bool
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

	Env   []string        // entries that override the job's, on every host
	Dir   string          // the working folder, if not the launcher's
	Hosts []hostlist.Host // if any, they stand in for the job's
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

// asFailure returns err if it is a Failure, and otherwise one with status 1.
func asFailure(err error) *Failure {
	if f, ok := errors.AsType[*Failure](err); ok {
		return f
	}
	return &Failure{1, err.Error()}
}

// on returns the failure as one of the named host's, if there is a name.
func (f *Failure) on(host string) *Failure {
	if host == "" {
		return f
	}
	return &Failure{f.Status, host + ": " + f.Reason}
}

// Exit statuses, as a shell gives them.
const (
	statusCannotRun = 126
	statusNotFound  = 127
	statusSignal    = 128 // plus the signal's number
)

// ErrDryRun is the error of a job that has only been described, as was asked.
var ErrDryRun = errors.New("the job was described and not run")

// Run runs the job and returns once its processes are gone and their output is
// written. It prints nothing of its own, but for a notice to the user of a
// debugger, or of a host that keeps the job waiting. The error is a [*Failure]
// unless the job was refused as described.
//
// Run handles this process's signals while it lasts. If Stdin is a terminal, or
// rank 0 is on another host, one read of it may outlast Run.
func Run(job Job) error {
	f := NewFleet()
	defer f.Close()
	return f.run(context.Background(), job, true)
}

func (f *Fleet) run(ctx context.Context, job Job, takeSignals bool) error {
	if job.Env == nil {
		job.Env = os.Environ()
	}
	sites, err := job.sites()
	if err != nil {
		return err
	}
	if job.DryRun != nil {
		return cmp.Or(job.describe(sites), ErrDryRun)
	}
	hub, processes := newHub(sites)
	archive, err := job.openArchive()
	if err != nil {
		return err
	}
	hub.Trace(archive)
	out := newOutput(job, processes)
	s := newSupervisor(job, processes, out)
	shipper := &shipper{f, job}
	for i, site := range sites {
		site.Streams = len(out.sinks())
		if site.local {
			m, err := job.localMachine(site.plan, out, hub.dial(i), archive)
			if err != nil {
				return err
			}
			if s.debugger = m.debugger; m.debugger != nil {
				defer m.debugger.close()
			}
			s.add(m, site.Name, site.Ranks)
		} else {
			s.add(&remote{site: site, shipper: shipper, output: out, serveHub: hub.server(i)}, site.Name, site.Ranks)
		}
	}
	failure := s.run(ctx, takeSignals)
	if archive != nil {
		failure = withTraceError(failure, hub.EndTrace())
	}
	if failure != nil {
		return failure
	}
	return nil
}

// localMachine returns the machine for the processes that need no ssh.
func (job Job) localMachine(p plan, out *output, hub io.ReadWriteCloser, archive *wireup.Archive) (_ *machine, err error) {
	programs := make([]command, len(job.Programs))
	for i, program := range job.Programs {
		if !p.runs(i) {
			continue
		}
		if programs[i], err = program.command(job.Env); err != nil {
			return nil, err
		}
		if programs[i].path, err = program.find(); err != nil {
			return nil, err
		}
	}
	commands, err := p.commands(programs)
	if err != nil {
		return nil, err
	}
	var dlv *debugger
	if job.Debug != nil {
		if dlv, err = newDebugger(&commands[p.process(*job.Debug)], job.Stdin); err != nil {
			return nil, err
		}
		if isTerminal(job.Stdin) {
			job.Stdin = nil // what is typed is for Delve
		}
	}
	m, err := newMachine(p, commands, out.outlets(p.Ranks), hub, archive)
	if err != nil {
		if dlv != nil {
			dlv.close()
		}
		return nil, err
	}
	m.stdin, m.debugger = job.Stdin, dlv
	return m, nil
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
	size, most := 0, wireup.MaxRanks
	if job.Goroutines {
		most = wireup.MaxJobRanks
	}
	for _, p := range job.Programs {
		switch {
		case len(p.Args) == 0:
			return 0, errors.New("no program to run")
		case p.Ranks < 1:
			return 0, fmt.Errorf("cannot run %d ranks of %s: want at least 1", p.Ranks, p.Args[0])
		case p.Ranks > most-size:
			return 0, fmt.Errorf("cannot run %d ranks of %s: a job has at most %d", p.Ranks, p.Args[0], most)
		}
		size += p.Ranks
	}
	if job.Debug != nil && (*job.Debug < 0 || *job.Debug >= size) {
		return 0, fmt.Errorf("cannot debug rank %d: the job has ranks 0 to %d", *job.Debug, size-1)
	}
	return size, nil
}
