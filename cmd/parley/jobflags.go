package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/parley-mpi/parley/internal/hostlist"
	"github.com/parley-mpi/parley/internal/launch"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/wireup"
)

// jobFlags are the flags of every command that starts ranks.
type jobFlags struct {
	set   *pflag.FlagSet
	hosts *hostFlags

	ranks, debug                      int
	goroutines, label, bind, strict   bool
	plaintext                         bool
	iface, silenceTimeout             string
	timeout                           time.Duration
	transport, deadlockTimeout, pprof string
	trace                             string
}

// addJobFlags adds the flags to set. The help gives defaultRanks, in words, as
// the default of -n.
func addJobFlags(set *pflag.FlagSet, defaultRanks string) *jobFlags {
	f := &jobFlags{set: set, hosts: addHostFlags(set)}
	addRanksFlag(set, &f.ranks, defaultRanks)
	set.BoolVar(&f.goroutines, "goroutines", false, "run the ranks as goroutines of one process")
	set.DurationVar(&f.timeout, "timeout", 0, "end the job after this long, such as 90s or 2h")
	set.BoolVar(&f.strict, "strict", false, "end a deadlocked job at once, and report leaks and messages never received")
	set.StringVar(&f.deadlockTimeout, "deadlock-timeout", "1m", "end the job once a deadlock has stood for `TIME`, or never")
	set.StringVar(&f.pprof, "pprof", "", "write a CPU and a heap profile of each rank to `DIR`")
	set.StringVar(&f.trace, "trace", "", "record every call in `FILE`, for parley trace and parley predict")
	set.BoolVar(&f.label, "label", false, "start each line of output with its rank")
	set.BoolVar(&f.bind, "bind", false, "give each rank its own share of the CPUs")
	set.StringVar(&f.transport, "transport", "auto", "carry messages over `NAME`: auto, shm, tcp or site")
	set.StringVar(&f.iface, "iface", "", "use only the network interface of this `NAME`, or on a network such as 10.1.0.0/16")
	set.BoolVar(&f.plaintext, "plaintext", false, "do not encrypt messages between hosts")
	set.StringVar(&f.silenceTimeout, "silence-timeout", "30s", "end the job within `TIME` of a host's going silent")
	return f
}

// addDebugFlag adds the flag of a command that runs the user's own program.
func (f *jobFlags) addDebugFlag() {
	f.set.IntVar(&f.debug, "debug", 0, "run `RANK` under Delve on the terminal, with no time limits")
}

func addRanksFlag(set *pflag.FlagSet, ranks *int, defaultRanks string) {
	set.IntVarP(ranks, "ranks", "n", 0, "start `N` ranks (default: "+defaultRanks+")")
}

// settings returns those of the environment, overridden by the flags.
func (f *jobFlags) settings() (wireup.Settings, error) {
	s, err := wireup.ReadSettings()
	s.Strict = choose(f.set, "strict", f.strict, s.Strict)
	s.ProfileDir = choose(f.set, "pprof", f.pprof, s.ProfileDir)
	s.Timeout = choose(f.set, "timeout", f.timeout, s.Timeout)
	s.Interface = choose(f.set, "iface", f.iface, s.Interface)
	s.Plaintext = choose(f.set, "plaintext", f.plaintext, s.Plaintext)
	return s, cmp.Or(err,
		overrideSimulation(f.set, &s.Simulation),
		override(f.set, "trace", &s.Trace, parseFileName),
		override(f.set, "transport", &s.Transport, wireup.ParseTransport),
		override(f.set, "deadlock-timeout", &s.DeadlockTimeout, wireup.ParseDeadlockTimeout),
		override(f.set, "silence-timeout", &s.SilenceTimeout, wireup.ParseSilenceTimeout))
}

// checkTrace refuses a trace that would replace one of the command's other files.
func (f *jobFlags) checkTrace(others ...string) error {
	s, err := f.settings()
	if s.Trace != "" && slices.ContainsFunc(others, func(other string) bool { return report.SamePath(other, s.Trace) }) {
		return fmt.Errorf("the trace would replace %s, which the command names", s.Trace)
	}
	return err
}

// applyToSelf is for a process that is itself a rank, and has yet to join its job.
func (f *jobFlags) applyToSelf() error {
	settings, err := f.settings()
	for _, entry := range settings.Environ(nil) {
		name, value, _ := strings.Cut(entry, "=")
		err = cmp.Or(err, os.Setenv(name, value))
	}
	return err
}

// givenForLauncher returns the name of a flag that the user has given, and that
// a rank cannot apply to itself, or "".
func (f *jobFlags) givenForLauncher() (name string) {
	ranks := []string{"strict", "deadlock-timeout", "pprof", "trace", "transport", "iface", "plaintext", "silence-timeout"}
	ranks = append(ranks, "simulate", "flop-rate", "network-speed", "cpu-speed")
	f.set.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && !slices.Contains(ranks, flag.Name) {
			name = flag.Name
		}
	})
	return name
}

// fillHosts, as a default number of ranks, means the slots of the hosts, or else
// this machine's usable cores.
const fillHosts = 0

// job returns a job that runs the command args on this process's standard
// files. A flag overrides its variable, and both override defaultRanks.
func (f *jobFlags) job(defaultRanks int, args ...string) (launch.Job, error) {
	settings, err := f.settings()
	if err != nil {
		return launch.Job{}, err
	}
	if settings.Transport == "site" {
		return launch.Job{}, wireup.ErrSiteLauncher
	}
	if err := settings.PrepareProfileDir(); err != nil {
		return launch.Job{}, err
	}
	var debug *int
	if f.set.Changed("debug") {
		debug, settings.Timeout, settings.DeadlockTimeout = &f.debug, 0, wireup.Never
		settings.SilenceTimeout = max(settings.SilenceTimeout, time.Hour) // which bounds the wait for a stopped rank
	}
	goroutines := choose(f.set, "goroutines", f.goroutines, settings.Goroutines > 0)
	if settings.Simulation.Machine != "" {
		if err := refuseInSimulation(f.set); err != nil {
			return launch.Job{}, err
		}
		goroutines, settings.Transport = true, "auto"
	}
	if goroutines && settings.Goroutines > 0 {
		defaultRanks = settings.Goroutines
	}
	if settings.Goroutines = 0; goroutines {
		settings.Goroutines = max(defaultRanks, 1)
	}
	if err := settings.Check(); err != nil {
		return launch.Job{}, err
	}
	job := launch.Job{
		Programs:   []launch.Program{{Args: args}},
		Goroutines: goroutines,
		Label:      f.label,
		Bind:       f.bind,
		Timeout:    settings.Timeout,
		Debug:      debug,
		Silence:    settings.SilenceTimeout,
		ProfileDir: settings.ProfileDir,
		Trace:      settings.Trace,
		Env:        settings.Environ(os.Environ()),
		Stdin:      os.Stdin,
		Stdout:     os.Stdout,
		Stderr:     os.Stderr,
	}
	if err := f.hosts.apply(&job); err != nil {
		return launch.Job{}, err
	}
	if defaultRanks == fillHosts {
		defaultRanks = cmp.Or(hostlist.Slots(job.Hosts), min(wireup.UsableCores(), wireup.MaxRanks))
	}
	job.Programs[0].Ranks = choose(f.set, "ranks", f.ranks, defaultRanks)
	return job, nil
}

// override parses the named flag into setting, if the user gave it.
func override[T any](set *pflag.FlagSet, name string, setting *T, parse func(string) (T, error)) (err error) {
	if flag := set.Lookup(name); flag.Changed {
		if *setting, err = parse(flag.Value.String()); err != nil {
			return fmt.Errorf("--%s is %q: %w", name, flag.Value, err)
		}
	}
	return nil
}

func parseFileName(name string) (string, error) {
	if name == "" || name == "-" {
		return "", errors.New("want the name of a file")
	}
	return name, nil
}

// choose returns the named flag's value if the user gave it, and else fallback.
func choose[T any](set *pflag.FlagSet, name string, value, fallback T) T {
	if set.Changed(name) {
		return value
	}
	return fallback
}
