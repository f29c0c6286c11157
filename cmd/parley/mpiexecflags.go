package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// option applies the named flag, and returns how many of the words after it were
// its arguments. The first of them followed an equals sign if joined.
func (m *mpiexec) option(s *section, name string, args []string, joined bool) (used int, err error) {
	take := func() string {
		if used++; used > len(args) {
			return ""
		}
		return args[used-1]
	}
	// MPICH takes both "NAME VALUE" and "NAME=VALUE".
	takeVariable := func() string {
		word := take()
		if !strings.Contains(word, "=") {
			word += "=" + take()
		}
		return word
	}
	set := m.flags.set.Set
	switch name {
	case "h", "help":
		fmt.Print(mpiexecUsage)
		err = errAnswered
	case "V", "version":
		fmt.Println("mpiexec (Parley)", version())
		err = errAnswered

	case "n", "np", "c", "ranks":
		ranks, bad := strconv.Atoi(take())
		if s.ranks = &ranks; bad != nil {
			err = errors.New("want a number of ranks")
		}
	case "H", "host":
		s.hosts = append(s.hosts, take())
	case "wdir", "wd":
		s.dir = take()
	case "configfile", "app":
		s.file = take()
	case "env":
		s.env = append(s.env, takeVariable())

	case "hostlist":
		err = set("hosts", take())
	case "f", "machinefile":
		err = set("hostfile", take())
	case "ppn", "N", "npernode", "perhost":
		err = set("per-host", take())
	case "pernode":
		err = set("per-host", "1")
	case "bynode", "rr":
		err = set("cyclic", "true")
	case "map-by", "rank-by":
		err = m.mapBy(take())
	case "bind-to":
		policy, _, _ := strings.Cut(take(), ":")
		err = set("bind", strconv.FormatBool(!strings.EqualFold(policy, "none")))

	case "x":
		err = set("env", take())
	case "genv":
		err = set("env", takeVariable())
	case "genvlist", "envlist":
		err = set("clean-env", "true")
		for variable := range strings.SplitSeq(take(), ",") {
			err = errors.Join(err, set("env", variable))
		}
	case "genvnone", "envnone":
		err = set("clean-env", "true")
	case "genvall", "envall":
		err = set("clean-env", "false")

	case "l", "prepend-rank", "tag-output":
		err = set("label", "true")
	case "timeout":
		limit := take()
		if _, notSeconds := strconv.Atoi(limit); notSeconds == nil {
			limit += "s"
		}
		err = set("timeout", limit)
	case "launcher", "bootstrap":
		err = m.chooseLauncher(take())
	case "launcher-exec", "bootstrap-exec":
		err = set("ssh", take())
	case "mca", "gmca", "omca", "prtemca", "pmixmca":
		err = m.setParameter(take(), take())

	case "oversubscribe", "allow-run-as-root", "use-hwthread-cpus", "report-bindings", "byslot", "q", "quiet", "v", "verbose",
		"display-map", "display-allocation", "print-all-exitcodes":
		// Parley refuses neither ranks beyond the slots nor root, and says nothing unasked.
	case "prefix", "display":
		take() // hosts need no installation, and --dry-run shows the placement
	case "outfile-pattern", "errfile-pattern", "output-filename":
		err = errors.New("ranks get no files of their own: use -l, or redirect in a script, by $PARLEY_RANK")
	default:
		switch flag := m.flags.set.Lookup(name); {
		case flag == nil:
			err = errors.New("unknown flag; see mpiexec --help")
		case flag.NoOptDefVal != "" && !joined:
			err = set(name, flag.NoOptDefVal)
		default:
			err = set(name, take())
		}
	}
	switch {
	case used > len(args):
		return 0, errors.New("an argument is missing")
	case joined && used == 0 && err == nil:
		return 0, errors.New("the flag takes no argument")
	}
	return used, err
}

// mapBy applies a placement. One that only arranges ranks within a host is left
// to the system.
func (m *mpiexec) mapBy(policy string) error {
	switch parts := strings.Split(strings.ToLower(policy), ":"); {
	case parts[0] == "node":
		return m.flags.set.Set("cyclic", "true")
	case parts[0] == "ppr" && len(parts) > 2 && parts[2] == "node":
		return m.flags.set.Set("per-host", parts[1])
	case slices.Contains([]string{"ppr", "seq", "rankfile"}, parts[0]):
		return fmt.Errorf("cannot place ranks by %s: want slot, node or ppr:N:node", policy)
	}
	return nil
}

func (m *mpiexec) chooseLauncher(name string) error {
	switch name {
	case "ssh", "rsh":
		m.shell = name
	case "fork":
		m.fork = true
	default:
		return fmt.Errorf("cannot start ranks through %q: want ssh, rsh or fork, or have it start the program itself", name)
	}
	return nil
}

// setParameter applies the few of Open MPI's parameters that mean something here.
func (m *mpiexec) setParameter(key, value string) error {
	switch key {
	case "plm_rsh_agent", "plm_ssh_agent":
		m.shell, _, _ = strings.Cut(value, " : ") // the first of several choices
	case "plm_rsh_args", "plm_ssh_args":
		m.shellArgs = append(m.shellArgs, value)
	case "btl_tcp_if_include":
		first, _, _ := strings.Cut(value, ",")
		return m.flags.set.Set("iface", first)
	}
	return nil
}
