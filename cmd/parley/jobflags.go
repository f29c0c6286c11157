package main

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/pflag"

	"github.com/parley-mpi/parley/internal/launch"
	"github.com/parley-mpi/parley/internal/wireup"
)

// jobFlags are the flags of every command that starts ranks.
type jobFlags struct {
	set *pflag.FlagSet

	ranks, debug                      int
	goroutines, label, bind, strict   bool
	timeout                           time.Duration
	transport, deadlockTimeout, pprof string
}

// addJobFlags adds the flags to set. The help gives defaultRanks, in words, as
// the default of -n.
func addJobFlags(set *pflag.FlagSet, defaultRanks string) *jobFlags {
	f := &jobFlags{set: set}
	addRanksFlag(set, &f.ranks, defaultRanks)
	set.BoolVar(&f.goroutines, "goroutines", false, "run the ranks as goroutines of one process")
	set.DurationVar(&f.timeout, "timeout", 0, "end the job after this long, such as 90s or 2h")
	set.BoolVar(&f.strict, "strict", false, "end a deadlocked job at once, and report leaks and messages never received")
	set.StringVar(&f.deadlockTimeout, "deadlock-timeout", "1m", "end the job once a deadlock has stood for `TIME`, or never")
	set.StringVar(&f.pprof, "pprof", "", "write a CPU and a heap profile of each rank to `DIR`")
	set.BoolVar(&f.label, "label", false, "start each line of output with its rank")
	set.BoolVar(&f.bind, "bind", false, "give each rank its own share of the CPUs")
	set.StringVar(&f.transport, "transport", "auto", "carry messages over `NAME`: auto or shm")
	return f
}

// addDebugFlag adds the flag of a command that runs the user's own program.
func (f *jobFlags) addDebugFlag() {
	f.set.IntVar(&f.debug, "debug", 0, "run `RANK` under Delve on the terminal, with no time limits")
}

func addRanksFlag(set *pflag.FlagSet, ranks *int, defaultRanks string) {
	set.IntVarP(ranks, "ranks", "n", 0, "start `N` ranks (default: "+defaultRanks+")")
}

// job returns a job that runs the command args on this process's standard
// files. A flag overrides its variable, and both override defaultRanks.
func (f *jobFlags) job(defaultRanks int, args ...string) (launch.Job, error) {
	settings, err := wireup.ReadSettings()
	if err != nil {
		return launch.Job{}, err
	}
	if err := wireup.CheckTransport(f.transport); err != nil {
		return launch.Job{}, err
	}
	deadlockTimeout, err := wireup.ParseDeadlockTimeout(f.deadlockTimeout)
	if err != nil {
		return launch.Job{}, fmt.Errorf("--deadlock-timeout is %q: %w", f.deadlockTimeout, err)
	}
	settings.DeadlockTimeout = choose(f.set, "deadlock-timeout", deadlockTimeout, settings.DeadlockTimeout)
	settings.Strict = choose(f.set, "strict", f.strict, settings.Strict)
	settings.ProfileDir = choose(f.set, "pprof", f.pprof, settings.ProfileDir)
	if err := settings.PrepareProfileDir(); err != nil {
		return launch.Job{}, err
	}
	settings.Timeout = choose(f.set, "timeout", f.timeout, settings.Timeout)
	var debug *int
	if f.set.Changed("debug") {
		debug, settings.Timeout, settings.DeadlockTimeout = &f.debug, 0, wireup.Never
	}
	goroutines := choose(f.set, "goroutines", f.goroutines, settings.Goroutines > 0)
	if goroutines && settings.Goroutines > 0 {
		defaultRanks = settings.Goroutines
	}
	return launch.Job{
		Programs:   []launch.Program{{Args: args, Ranks: choose(f.set, "ranks", f.ranks, defaultRanks)}},
		Goroutines: goroutines,
		Label:      f.label,
		Bind:       f.bind,
		Timeout:    settings.Timeout,
		Debug:      debug,
		Env:        settings.Environ(os.Environ()),
		Stdin:      os.Stdin,
		Stdout:     os.Stdout,
		Stderr:     os.Stderr,
	}, nil
}

// choose returns the named flag's value if the user gave it, and else fallback.
func choose[T any](set *pflag.FlagSet, name string, value, fallback T) T {
	if set.Changed(name) {
		return value
	}
	return fallback
}
