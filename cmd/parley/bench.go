package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/parley-mpi/parley/internal/bench"
	"github.com/parley-mpi/parley/internal/launch"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/wireup"
	"github.com/parley-mpi/parley/mpi"
)

// A benchCommand plays one of three parts. Typed at a shell, it launches copies
// of itself and shows what they find. Those copies measure, and relay their
// findings to it. Started by the user's own launcher, it measures, and rank 0
// shows the findings.
type benchCommand struct {
	job    *jobFlags
	config bench.Config
	files  report.Files
	relay  bool
}

func newBenchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench [flags] [TEST...]",
		Short: "Measure messages and arithmetic, on this machine or between hosts",
		Long: `Bench measures how fast this machine, or a cluster, passes messages and computes.
With no test named, it runs echo. The tests are:

` + bench.Help() + `
Bench starts its own ranks, unless it is already a rank of a job, as under
srun or mpiexec.`,
		Example: `  parley bench
  parley bench --quick --goroutines
  parley bench -H a,b
  srun -N2 parley bench --plaintext
  parley bench echo --size 256MiB --json machine.json`,
		ValidArgs:             bench.Names(),
		DisableFlagsInUseLine: true,
	}
	shared := pflag.NewFlagSet("", pflag.ContinueOnError)
	b := &benchCommand{job: addJobFlags(shared, "2")}
	set := cmd.Flags()
	set.AddFlagSet(shared)
	set.StringVar(&b.config.Size, "size", "", "the `SIZE` of the problem, as each test reads it")
	set.BoolVar(&b.config.Quick, "quick", false, "take fewer samples, or a smaller problem")
	b.files.AddFlags(set)
	set.BoolVar(&b.relay, "relay", false, "write progress and results for another parley bench to show")
	set.Lookup("relay").Hidden = true
	cmd.RunE = b.run
	return cmd
}

func (b *benchCommand) run(cmd *cobra.Command, tests []string) error {
	b.config.Tests = tests
	if b.config.Size == "" && cmd.Flags().Changed("size") {
		return errors.New(`--size is "": leave it out for the default`)
	}
	if !wireup.Launched() {
		return b.launch()
	}
	if err := b.job.applyToSelf(); err != nil {
		return err
	}
	mpi.Main(b.measure)
	return nil
}

// launch runs the tests in a job of its own.
func (b *benchCommand) launch() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	args := []string{self, "bench", "--relay", "--quick=" + strconv.FormatBool(b.config.Quick)}
	if b.config.Size != "" {
		args = append(args, "--size", b.config.Size)
	}
	job, err := b.job.job(2, append(args, b.config.Tests...)...)
	if err != nil {
		return err
	}
	if err := b.config.Check(job.Programs[0].Ranks); err != nil {
		return err
	}
	fallback := runtime.GOOS != "linux" && !job.Goroutines && job.Hosts == nil && !slices.Contains(job.Env, "PARLEY_TRANSPORT=tcp")
	job.Goroutines = job.Goroutines || fallback

	display, err := report.NewDisplay(os.Stdout, os.Stderr, b.files)
	if err != nil {
		return err
	}
	defer display.Close()
	follower := report.NewFollower(display.Progress)
	job.Stdin, job.Stdout, job.Stderr = nil, follower, display.Messages()
	if err := launch.Run(job); err != nil {
		return err
	}
	r, err := follower.Report()
	if err != nil {
		return err
	}
	if fallback {
		r.Notef("Processes share no memory on %s, so these ranks are goroutines.", runtime.GOOS)
	}
	return display.Show(r)
}

// measure runs the tests as one rank of a job.
func (b *benchCommand) measure(world *mpi.Comm) error {
	if world.Rank() != 0 {
		_, err := bench.Run(world, b.config)
		return err
	}
	if name := b.job.givenForLauncher(); name != "" {
		return fmt.Errorf("this job is already running, so --%s is for its launcher, not for parley bench", name)
	}

	var viewer report.Viewer = report.NewRelay(os.Stdout)
	if !b.relay {
		display, err := report.NewDisplay(os.Stdout, os.Stderr, b.files)
		if err != nil {
			return err
		}
		defer display.Close()
		viewer = display
	}
	config := b.config // goroutine ranks share b
	config.Progress = viewer.Progress
	r, err := bench.Run(world, config)
	if err != nil {
		return err
	}
	return viewer.Show(r)
}
