// Parley starts message-passing jobs and measures the machine that they run on.
//
// Run "parley help" for its commands.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/parley-mpi/parley/internal/launch"
)

func main() {
	if isMpiexec(os.Args[0]) {
		os.Exit(exitStatus(newMpiexec().run(os.Args[1:])))
	}
	os.Exit(exitStatus(newRootCommand().Execute()))
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "parley",
		Short: "Start message-passing jobs and measure the machine",
		Example: `  parley run -n 4 ./solver
  parley bench --quick
  parley help run`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(newRunCommand())
	root.AddCommand(newBenchCommand())
	root.AddCommand(newReportCommand())
	root.AddCommand(newCheckCommand())
	root.AddCommand(newTraceCommand())
	root.AddCommand(newPredictCommand())
	root.AddCommand(newSolveCommand())
	root.AddCommand(newConflictCommand())
	root.AddCommand(newMachinesCommand())
	root.AddCommand(newAgentCommand())
	root.AddCommand(newVersionCommand())
	addCompletion(root)
	addUsage(root)
	return root
}

// exitStatus prints a command's error, if any, and returns the exit status.
func exitStatus(err error) int {
	if err == nil || errors.Is(err, launch.ErrDryRun) {
		return 0
	}
	failure, isFailure := errors.AsType[*launch.Failure](err)
	if !isFailure || failure.Reason != "" {
		fmt.Fprintln(os.Stderr, "parley:", err)
	}
	if isFailure {
		return failure.Status
	}
	return 1
}
