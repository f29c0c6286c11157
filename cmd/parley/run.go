package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/parley-mpi/parley/internal/launch"
)

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] PROGRAM [ARG...] [: [-n N] PROGRAM [ARG...]]...",
		Short: "Run a program as the ranks of a job",
		Long: `Run starts a program as the ranks of one job, on this machine or on the hosts
that -H or --hostfile lists. It reaches those with ssh and copies itself and the
program there, so they need nothing installed.

Output arrives in whole lines, standard input goes to rank 0, and signals reach
every rank. When a rank fails, the job ends with that rank's exit status.

Whatever follows PROGRAM belongs to it, up to a lone ":", which adds another
program to the job. Each of several programs has one rank unless its -n says
otherwise.`,
		Example: `  parley run -n 4 ./solver --steps 100
  parley run -n 4 go run ./examples/pi
  parley run -H a:4,b:4 ./solver
  parley run --simulate ipsc860 -n 128 ./solver
  parley run --label -n 1 ./manager : -n 7 ./worker`,
		DisableFlagsInUseLine: true,
	}
	cmd.Flags().SetInterspersed(false)
	flags := addJobFlags(cmd.Flags(), "the hosts' slots, or the usable cores")
	flags.addDebugFlag()
	flags.addSimulationFlags()
	flags.addDeclaredFlag()
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		job, err := describeJob(flags, args)
		if err != nil {
			return err
		}
		return launch.Run(job)
	}
	return cmd
}

// describeJob returns the job that run's flags and arguments ask for.
func describeJob(flags *jobFlags, args []string) (launch.Job, error) {
	first, rest, more := cutAtColon(args)
	if len(first) == 0 {
		return launch.Job{}, errors.New("no program to run; see parley run --help")
	}
	if more && flags.set.Changed("simulate") {
		return launch.Job{}, errors.New("--simulate runs one process, so it cannot run several programs")
	}
	defaultRanks := 1
	if !more {
		defaultRanks = fillHosts
	}
	job, err := flags.job(defaultRanks, first...)
	if err != nil {
		return launch.Job{}, err
	}
	for more {
		var words []string
		words, rest, more = cutAtColon(rest)
		program, err := parseProgram(words)
		if err != nil {
			return launch.Job{}, err
		}
		program.Env, program.Dir = job.Programs[0].Env, job.Programs[0].Dir
		job.Programs = append(job.Programs, program)
	}
	return job, nil
}

func cutAtColon(args []string) (before, after []string, found bool) {
	if i := slices.Index(args, ":"); i >= 0 {
		return args[:i], args[i+1:], true
	}
	return args, nil, false
}

// parseProgram parses what follows a colon.
func parseProgram(words []string) (launch.Program, error) {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.SetInterspersed(false)
	set.SetOutput(io.Discard)
	var ranks int
	addRanksFlag(set, &ranks, "1")
	if err := set.Parse(words); err != nil {
		return launch.Program{}, fmt.Errorf(`after ":", where -n is the only flag: %w`, err)
	}
	if set.NArg() == 0 {
		return launch.Program{}, errors.New(`no program to run after ":"`)
	}
	return launch.Program{Args: set.Args(), Ranks: choose(set, "ranks", ranks, 1)}, nil
}
