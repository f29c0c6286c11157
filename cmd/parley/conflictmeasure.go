package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/parley-mpi/parley/internal/conflict/measure"
	"github.com/parley-mpi/parley/internal/launch"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/report/page"
)

func newMeasureCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "measure [flags] [PROGRAM [ARG...]]",
		Short: "Time a program beside a memory load on other cores",
		Long: `Measure runs a program many times, alone and beside a memory load of rising
strength on the other cores. It reports the rise in the latency of memory, the
program's slowdown, and their ratio. With no spare core, or when either is
within the noise, it says so and gives no ratio.

The program gets no input, its output is dropped, and it must succeed each time.
With no program, measure takes these kernels:

` + measure.BuiltIns().Help(),
		Example: `  parley conflict measure
  parley conflict measure --kernel sparse,gemm
  parley conflict measure --cores 4 --html solver.html parley run -n 4 ./solver`,
		DisableFlagsInUseLine: true,
	}
	var options measure.Options
	var files report.Files
	set := cmd.Flags()
	set.SetInterspersed(false) // the flags after the program are its own
	set.IntVar(&options.Cores, "cores", 1, "give the program `N` cores, and the load the rest")
	set.IntVar(&options.Rounds, "rounds", 0, "measure `N` rounds of five runs (default as many as fit in 10 s, from 6 to 100)")
	kernels := set.StringSlice("kernel", nil, "measure only the built-in kernels of these `NAMES`")
	files.AddFlags(set)
	cmd.RunE = func(_ *cobra.Command, program []string) error {
		if len(program) > 0 && set.Changed("kernel") {
			return errors.New("name a program or --kernel, not both")
		}
		if len(*kernels) == 0 {
			*kernels = measure.BuiltIns().Names()
		}
		self, err := os.Executable()
		if err != nil {
			return err
		}
		return showWork(files, func(progress func(float64)) (*report.Report, *page.Page, error) {
			options.Progress = progress
			ctx, stop := untilInterrupted()
			defer stop()
			if len(program) == 0 {
				return measure.Kernels(ctx, options, *kernels)
			}
			return measure.Program(ctx, options, []string{self, "conflict", "keep"}, program)
		})
	}
	return cmd
}

// untilInterrupted returns a context that a signal ends, with the failure that a shell expects as its cause.
func untilInterrupted() (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if sig != syscall.SIGHUP || !signal.Ignored(sig) { // as under nohup
			signal.Notify(signals, sig)
		}
	}
	go func() {
		select {
		case sig := <-signals:
			cancel(&launch.Failure{Status: 128 + int(sig.(syscall.Signal)), Reason: fmt.Sprintf("the measurement was ended by signal %d (%[1]v)", sig)})
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		cancel(nil)
	}
}

// newKeeperCommand returns the command under which measure runs a program.
func newKeeperCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "keep PROGRAM [ARG...]",
		Hidden:             true,
		DisableFlagParsing: true,
		Args:               cobra.MinimumNArgs(1),
		RunE:               func(_ *cobra.Command, program []string) error { return measure.Keep(program, os.Stdin, os.Stdout) },
	}
}
