package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/parley-mpi/parley/internal/launch"
	"github.com/parley-mpi/parley/internal/solve"
	"github.com/parley-mpi/parley/internal/wireup"
	"github.com/parley-mpi/parley/mpi"
)

// A solveCommand plays the same three parts as a benchCommand. When it launches
// its own ranks, the files travel through rank 0's standard input and output, so
// no other host needs them.
type solveCommand struct {
	job         *jobFlags
	rhs, output string
	relay       string // "report", or "solution" for that too
}

func newSolveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "solve [flags] MATRIX.mtx",
		Short: "Solve a linear system from a Matrix Market file",
		Long: `Solve finds x in A*x = b, for a real, square matrix in a Matrix Market file,
which may be compressed with gzip. Without --rhs, b is A times a vector of ones.

It picks a sparse or a dense method, says which, and goes on to another if that
one fails. It prints the residual, and writes x only if that passes HPL's test.
A singular matrix is refused, even if this b has solutions.

Solve starts its own ranks, unless it is already a rank of a job, as under
srun or mpiexec. A file named - is standard input or output.`,
		Example: `  parley solve A.mtx
  parley solve A.mtx.gz --rhs b.mtx -o x.mtx
  parley solve -H a:8,b:8 A.mtx -o x.mtx`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("want one matrix file, not %d; a right-hand side follows --rhs; see parley solve --help", len(args))
			}
			return nil
		},
		DisableFlagsInUseLine: true,
	}
	shared := pflag.NewFlagSet("", pflag.ContinueOnError)
	s := &solveCommand{job: addJobFlags(shared, "the hosts' slots, or the usable cores")}
	set := cmd.Flags()
	set.AddFlagSet(shared)
	set.StringVar(&s.rhs, "rhs", "", "read b from `FILE`, which may have several columns")
	set.StringVarP(&s.output, "output", "o", "", "write x to `FILE`")
	set.StringVar(&s.relay, "relay", "", "take the files from another parley solve, and send it `WHAT` it wants")
	set.Lookup("relay").Hidden = true
	cmd.RunE = s.run
	return cmd
}

func (s *solveCommand) run(cmd *cobra.Command, inputs []string) error {
	for name, value := range map[string]string{"rhs": s.rhs, "output": s.output} {
		if value == "" && cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s needs a file name", name)
		}
	}
	if s.rhs != "" {
		inputs = append(inputs, s.rhs)
	}
	if err := s.job.checkTrace(append(inputs, s.output)...); err != nil {
		return err
	}
	if !wireup.Launched() {
		return s.launch(inputs)
	}
	if err := s.job.applyToSelf(); err != nil {
		return err
	}
	// A verdict on the system is no failure of the job, which ends in good order first.
	var verdict error
	mpi.Main(func(world *mpi.Comm) error {
		if world.Rank() != 0 {
			_, err := solve.Run(world, solve.Task{})
			return err
		}
		if s.relay != "" {
			return solve.Serve(world, os.Stdin, os.Stdout, s.relay == "solution")
		}
		if name := s.job.givenForLauncher(); name != "" {
			return fmt.Errorf("this job is already running, so --%s is for its launcher, not for parley solve", name)
		}
		files, err := solve.OpenFiles(inputs, s.output)
		if err != nil {
			return err
		}
		defer files.Close()
		if verdict = files.Solve(world); solve.IsBreakdown(verdict) {
			return verdict
		}
		return nil
	})
	return verdict
}

// launch solves the system in a job of its own.
func (s *solveCommand) launch(inputs []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	wanted := "solution"
	if s.output == "" {
		wanted = "report"
	}
	job, err := s.job.job(fillHosts, self, "solve", "--relay", wanted, "-")
	if err != nil {
		return err
	}
	job.Title = os.Args
	files, err := solve.OpenFiles(inputs, s.output)
	if err != nil {
		return err
	}
	defer files.Close()
	return files.Relay(func(stdin *os.File, stdout io.Writer) error {
		job.Stdin, job.Stdout, job.Label = stdin, stdout, false
		return launch.Run(job)
	})
}
