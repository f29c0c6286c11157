package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/google/shlex"
	"github.com/spf13/pflag"

	"github.com/parley-mpi/parley/internal/hostlist"
	"github.com/parley-mpi/parley/internal/hostlist/hostfile"
	"github.com/parley-mpi/parley/internal/launch"
)

// hostFlags are those of jobFlags that say where ranks run, and in what
// surroundings.
type hostFlags struct {
	set *pflag.FlagSet

	lists, env               []string
	file, ssh, dir           string
	perHost                  int
	cyclic, cleanEnv, dryRun bool

	// allotted stands in for the list and the file, if neither is given.
	allotted []hostlist.Host
}

func addHostFlags(set *pflag.FlagSet) *hostFlags {
	f := &hostFlags{set: set}
	set.StringArrayVarP(&f.lists, "hosts", "H", nil, "run on the `HOSTS`, such as a:4,b:4 or n[01-08]")
	set.StringVar(&f.file, "hostfile", "", "run on the hosts that `FILE` lists")
	set.IntVar(&f.perHost, "per-host", 0, "give each host `N` slots, whatever the list says")
	set.BoolVar(&f.cyclic, "cyclic", false, "deal one rank to each host in turn")
	set.StringVar(&f.ssh, "ssh", "", "reach other hosts with `COMMAND` (default: ssh)")
	set.StringArrayVarP(&f.env, "env", "x", nil, "set `NAME[=VALUE]` for the ranks on every host")
	set.BoolVar(&f.cleanEnv, "clean-env", false, "send other hosts only the variables of --env and of Parley")
	set.StringVar(&f.dir, "wdir", "", "run the ranks in `DIR`")
	set.BoolVar(&f.dryRun, "dry-run", false, "print what would run where, and start nothing")
	return f
}

// apply puts the flags in a job of one program.
func (f *hostFlags) apply(job *launch.Job) (err error) {
	if job.Hosts, err = f.hosts(); err != nil {
		return err
	}
	command := cmp.Or(f.ssh, os.Getenv("PARLEY_SSH"))
	if job.SSH, err = shlex.Split(command); err != nil {
		return fmt.Errorf("cannot read the ssh command %q: %w", command, err)
	}
	job.Cyclic, job.CleanEnv, job.Cache = f.cyclic, f.cleanEnv, os.Getenv("PARLEY_CACHE")
	if f.dryRun {
		job.DryRun = os.Stdout
	}
	job.Programs[0].Dir = f.dir
	job.Programs[0].Env, err = resolveVariables(f.env)
	return err
}

func (f *hostFlags) hosts() (hosts []hostlist.Host, err error) {
	switch {
	case f.set.Changed("per-host") && f.perHost < 1:
		return nil, fmt.Errorf("cannot run %d ranks on each host: want at least 1", f.perHost)
	case f.set.Changed("hosts") && f.set.Changed("hostfile"):
		return nil, errors.New("give a list of hosts or a file of them, not both")
	case f.set.Changed("hosts"):
		return f.parse(f.lists)
	case f.set.Changed("hostfile"):
		hosts, err = hostfile.Read(f.file)
	case f.allotted == nil && f.perHost > 0:
		hosts = []hostlist.Host{{Slots: 1}} // this machine
	default:
		hosts = f.allotted
	}
	return f.withSlots(hosts), err
}

func (f *hostFlags) parse(lists []string) ([]hostlist.Host, error) {
	hosts, err := hostlist.Parse(strings.Join(lists, "\n"))
	if err != nil {
		return nil, fmt.Errorf("in the list of hosts: %w", err)
	}
	return f.withSlots(hosts), nil
}

func (f *hostFlags) withSlots(hosts []hostlist.Host) []hostlist.Host {
	for i, h := range hosts {
		if f.perHost > 0 && h.Slots > 0 {
			hosts[i].Slots = min(f.perHost, cmp.Or(h.MaxSlots, f.perHost))
		}
	}
	return hosts
}

// resolveVariables gives a name that stands alone the value that it has here, if
// it has one.
func resolveVariables(words []string) (entries []string, err error) {
	for _, word := range words {
		name, _, hasValue := strings.Cut(word, "=")
		switch value, isSet := os.LookupEnv(name); {
		case name == "":
			return nil, fmt.Errorf("cannot set the variable %q: want NAME or NAME=VALUE", word)
		case hasValue:
			entries = append(entries, word)
		case isSet:
			entries = append(entries, name+"="+value)
		}
	}
	return entries, nil
}
