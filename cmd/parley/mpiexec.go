package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/shlex"
	"github.com/spf13/pflag"

	"github.com/parley-mpi/parley/internal/hostlist"
	"github.com/parley-mpi/parley/internal/hostlist/hostfile"
	"github.com/parley-mpi/parley/internal/launch"
)

const mpiexecUsage = `Usage: mpiexec [flags] PROGRAM [ARG...] [: [flags] PROGRAM [ARG...]]...

This is parley run, taking the flags of MPICH's and Open MPI's launchers with one
dash or two, as well as its own. Those marked * apply to one program.

  -n N, -np N                      * the number of ranks
  -host LIST, -H LIST              * the hosts; -hosts LIST for all programs
  -f FILE, -hostfile FILE            a file of hosts
  -ppn N, -N N, -map-by ppr:N:node   ranks on each host
  -map-by node                       deal one rank to each host in turn
  -bind-to core                      give each rank its own share of the CPUs
  -x NAME[=VALUE], -genv NAME VALUE  set a variable
  -env NAME VALUE                  * the same
  -genvlist NAMES, -genvnone         send other hosts only these variables, or none
  -wdir DIR                        * the working folder
  -l, -tag-output                    start each line of output with its rank
  -timeout SECONDS                   end the job after this long
  -configfile FILE                   read the programs from FILE, one a line
`

// isMpiexec reports whether this program was started under the name of the
// standard's launcher, with or without a suffix such as .parley or .exe.
func isMpiexec(arg0 string) bool {
	name, _, _ := strings.Cut(filepath.Base(arg0), ".")
	return name == "mpiexec" || name == "mpirun"
}

// An mpiexec translates that command's arguments into a job.
type mpiexec struct {
	flags    *jobFlags // those of parley run, which most of the others stand for
	sections []*section

	shell     string   // the command that reaches a host, if one was chosen
	shellArgs []string // each may hold several words
	fork      bool     // this machine stands in for every host
}

// A section is a program, and the flags that apply to it alone.
type section struct {
	args, hosts, env []string
	ranks            *int
	dir              string
	file             string // that lists programs, in place of args
}

// errAnswered ends the parsing of a command line that only asked a question.
var errAnswered = errors.New("answered")

var errNoProgram = errors.New("no program to run; see mpiexec --help")

func newMpiexec() *mpiexec {
	m := &mpiexec{flags: addJobFlags(pflag.NewFlagSet("", pflag.ContinueOnError), "")}
	m.flags.addDebugFlag()
	m.flags.addSimulationFlags() // without which PARLEY_SIMULATE would be dropped
	return m
}

func (m *mpiexec) run(args []string) error {
	if err := m.parse(args, true); errors.Is(err, errAnswered) {
		return nil
	} else if err != nil {
		return err
	}
	if err := m.readEnvironment(); err != nil {
		return err
	}
	job, err := m.job()
	if err != nil {
		return err
	}
	return launch.Run(job)
}

// parse adds the sections of a command line, or of a line of a file.
func (m *mpiexec) parse(args []string, mayNameFile bool) (err error) {
	for more := true; more; {
		s := &section{}
		if args, err = m.parseFlags(s, args); err != nil {
			return err
		}
		switch s.args, args, more = cutAtColon(args); {
		case s.file != "" && (!mayNameFile || len(s.args) > 0):
			return errors.New("a file of programs takes the place of a program on the command line")
		case s.file != "":
			if err := m.readFile(s.file); err != nil {
				return err
			}
		case len(s.args) == 0:
			return errNoProgram
		default:
			m.sections = append(m.sections, s)
		}
	}
	return nil
}

// parseFlags returns the arguments that follow them.
func (m *mpiexec) parseFlags(s *section, args []string) ([]string, error) {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		word := args[0]
		if args = args[1:]; word == "--" {
			break
		}
		name, value, joined := strings.Cut(strings.TrimLeft(word, "-"), "=")
		if joined {
			args = append([]string{value}, args...)
		}
		used, err := m.option(s, name, args, joined)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", word, err)
		}
		args = args[used:]
	}
	return args, nil
}

// readFile adds the sections in a file, where a backslash continues a line.
func (m *mpiexec) readFile(path string) error {
	text, err := hostfile.ReadText(path)
	if err != nil {
		return err
	}
	pending := ""
	for i, line := range strings.Split(text+"\n", "\n") {
		line, continued := strings.CutSuffix(strings.TrimSpace(line), `\`)
		if pending += " " + line; continued && !strings.HasPrefix(line, "#") {
			continue
		}
		words, err := shlex.Split(pending)
		if pending = ""; err == nil && len(words) > 0 {
			err = m.parse(words, false)
		}
		if err != nil {
			return fmt.Errorf("%s, line %d: %w", path, i+1, err)
		}
	}
	return nil
}

func (m *mpiexec) job() (launch.Job, error) {
	if len(m.sections) == 0 {
		return launch.Job{}, errNoProgram
	}
	job, err := m.flags.job(fillHosts, m.sections[0].args...)
	if err != nil {
		return launch.Job{}, err
	}
	shared := job.Programs[0]
	if len(m.sections) > 1 {
		shared.Ranks = 1
	}
	job.Programs = nil
	for _, s := range m.sections {
		p, err := m.program(s, shared)
		if err != nil {
			return launch.Job{}, err
		}
		job.Programs = append(job.Programs, p)
	}
	m.standIn(job.Hosts)
	if len(job.SSH) == 0 {
		m.shellArgs = slices.Insert(m.shellArgs, 0, cmp.Or(m.shell, "ssh"))
	}
	more, err := shlex.Split(strings.Join(m.shellArgs, " "))
	if err != nil {
		return launch.Job{}, fmt.Errorf("cannot read the ssh command %q: %w", m.shellArgs, err)
	}
	job.SSH = append(job.SSH, more...)
	return job.AsMpiexec()
}

// program returns the section's program, given one with the job's defaults.
func (m *mpiexec) program(s *section, p launch.Program) (_ launch.Program, err error) {
	if s.hosts != nil {
		if p.Hosts, err = m.flags.hosts.parse(s.hosts); err != nil {
			return p, err
		}
		m.standIn(p.Hosts)
		p.Ranks = hostlist.Slots(p.Hosts)
	}
	if s.ranks != nil {
		p.Ranks = *s.ranks
	}
	env, err := resolveVariables(s.env)
	p.Args, p.Dir, p.Env = s.args, s.dir, slices.Concat(p.Env, env)
	return p, err
}

func (m *mpiexec) standIn(hosts []hostlist.Host) {
	for i, h := range hosts {
		if m.fork {
			hosts[i] = hostlist.Host{Slots: h.Slots}
		}
	}
}

// readEnvironment takes from the variables of other launchers, and of batch
// systems, what the flags have not said.
func (m *mpiexec) readEnvironment() (err error) {
	for _, name := range []string{"OMPI_MCA_plm_rsh_args", "HYDRA_LAUNCH_EXTRA_ARGS", "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS"} {
		m.shellArgs = append(m.shellArgs, os.Getenv(name))
	}
	if seconds, err := strconv.Atoi(os.Getenv("MPIEXEC_TIMEOUT")); err == nil && seconds > 0 && !m.flags.set.Changed("timeout") {
		if err := m.flags.set.Set("timeout", fmt.Sprint(seconds, "s")); err != nil {
			return fmt.Errorf("MPIEXEC_TIMEOUT: %w", err)
		}
	}
	needsHosts := func(s *section) bool { return s.hosts == nil }
	if !m.flags.set.Changed("hosts") && !m.flags.set.Changed("hostfile") && slices.ContainsFunc(m.sections, needsHosts) {
		m.flags.hosts.allotted, err = allottedHosts()
	}
	return err
}

// allottedHosts returns those that an operator or a batch system has given the
// job, if one has.
func allottedHosts() ([]hostlist.Host, error) {
	for _, name := range []string{"OMPI_MCA_orte_default_hostfile", "HYDRA_HOST_FILE", "I_MPI_HYDRA_HOST_FILE", "PBS_NODEFILE"} {
		if path := os.Getenv(name); path != "" {
			hosts, err := hostfile.Read(path)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			return hosts, nil
		}
	}
	nodes, counts := os.Getenv("SLURM_JOB_NODELIST"), os.Getenv("SLURM_TASKS_PER_NODE")
	if nodes == "" {
		return nil, nil
	}
	hosts, err := hostlist.Parse(nodes)
	if err == nil && counts != "" {
		err = hostlist.SetSlots(hosts, counts)
	}
	if err != nil {
		return nil, fmt.Errorf("SLURM_JOB_NODELIST is %q and SLURM_TASKS_PER_NODE is %q: %w", nodes, counts, err)
	}
	for i, h := range hosts {
		if h.Name == os.Getenv("SLURMD_NODENAME") { // which need not be this machine's own name
			hosts[i].Name = "localhost"
		}
	}
	return hosts, nil
}
