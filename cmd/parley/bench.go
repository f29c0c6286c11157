package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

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
	counts rankCounts
	config bench.Config
	files  report.Files
	relay  bool
}

func newBenchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench [flags] [TEST...]",
		Short: "Measure the messages, arithmetic and disks of this machine or a cluster",
		Long: `Bench measures how fast this machine, or a cluster, passes messages, computes and
stores. With no test named it takes under a minute, and runs all but any marked *.
With only a --size, it runs echo.
` + bench.Help() + `
Bench starts its own ranks, unless it is already a rank of a job, as under
srun or mpiexec. Given several rank counts, it runs a job for each, and adds the
speed-up and efficiency of the applications.`,
		Example: `  parley bench --html machine.html
  parley bench --quick --goroutines
  parley bench -H a,b
  srun -N2 parley bench --plaintext
  parley bench echo --size 256MiB --json machine.json
  parley bench gauss fft2d -n 1,2,4,8
  parley bench gauss --simulate ipsc860 --flop-rate 2.9e6
  parley bench workstations --html study.html
  parley bench disk --dir /scratch`,
		DisableFlagsInUseLine: true,
	}
	shared := pflag.NewFlagSet("", pflag.ContinueOnError)
	b := &benchCommand{job: addJobFlags(shared, "")}
	b.job.addSimulationFlags()
	ranks := shared.Lookup("ranks")
	ranks.Value, ranks.DefValue = &b.counts, ""
	ranks.Usage = "start `N` ranks, or a job for each of 1,2,4 (default: 2 if that is enough, else one a core or slot)"
	set := cmd.Flags()
	set.AddFlagSet(shared)
	set.StringVar(&b.config.Size, "size", "", "the `SIZE` of the problem, as each test reads it")
	set.BoolVar(&b.config.Quick, "quick", false, "take fewer samples, or a smaller problem")
	b.files.AddFlags(set)
	set.StringVar(&b.config.Dir, "dir", "", "measure the disk that holds `DIR` (default: the working folder)")
	set.BoolVar(&b.config.Preliminary, "preliminary", false, "leave to a larger job what it measures as well")
	set.Lookup("preliminary").Hidden = true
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
	settings, err := b.job.settings()
	if err != nil {
		return err
	}
	simulation := mpi.Simulation(settings.Simulation)
	simulation.Declared, b.config.Simulated = true, simulation.Machine != ""
	if err := b.job.checkTrace(b.files.JSON, b.files.CSV, b.files.HTML); err != nil {
		return err
	}
	if !wireup.Launched() {
		return b.launch()
	}
	if err := b.job.applyToSelf(); err != nil {
		return err
	}
	mpi.Options{Simulation: simulation}.Main(b.measure)
	return nil
}

// launch runs the tests in jobs of their own, one for each number of ranks.
func (b *benchCommand) launch() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	defaultRanks := fillHosts
	if b.config.Paired() {
		defaultRanks = 2
	}
	job, err := b.job.job(defaultRanks, self)
	if err != nil {
		return err
	}
	counts := b.counts
	if counts == nil && b.config.Simulated {
		counts = b.config.SimulatedRanks()
	} else if counts == nil {
		counts = rankCounts{max(job.Programs[0].Ranks, 2)}
	}
	configs := make([]bench.Config, len(counts))
	for i, ranks := range counts {
		configs[i] = b.config
		configs[i].Preliminary = i < len(counts)-1
		if err := configs[i].Check(ranks); err != nil {
			return err
		}
	}
	fallback := runtime.GOOS != "linux" && !job.Goroutines && job.Hosts == nil && !slices.Contains(job.Env, "PARLEY_TRANSPORT=tcp")
	job.Goroutines = job.Goroutines || fallback

	display, err := report.NewDisplay(os.Stdout, os.Stderr, b.files)
	if err != nil {
		return err
	}
	defer display.Close()
	reports := make([]*report.Report, len(counts))
	trace := job.Trace
	job.Title = os.Args
	// The largest job is first, since it is the likeliest to be refused.
	for i, ranks := range slices.Backward(counts) {
		follower := report.NewFollower(func(done float64) {
			display.Progress((float64(len(counts)-1-i) + done) / float64(len(counts)))
		})
		job.Programs[0].Args, job.Programs[0].Ranks = relayCommand(self, configs[i]), ranks
		if ext := filepath.Ext(trace); trace != "" && len(counts) > 1 {
			job.Trace = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(trace, ext), ranks, ext)
		}
		job.Stdin, job.Stdout, job.Stderr = nil, follower, display.Messages()
		if err := launch.Run(job); errors.Is(err, launch.ErrDryRun) && i > 0 {
			continue
		} else if err != nil {
			return err
		}
		if reports[i], err = follower.Report(); err != nil {
			return err
		}
	}
	r := bench.Join(reports)
	if fallback {
		r.Notef("Processes share no memory on %s, so these ranks are goroutines.", runtime.GOOS)
	}
	return display.Show(r)
}

// relayCommand returns the command of a rank that measures for this process.
func relayCommand(self string, c bench.Config) []string {
	args := []string{self, "bench", "--relay"}
	for _, flag := range []struct {
		given bool
		text  string
	}{{c.Quick, "--quick"}, {c.Preliminary, "--preliminary"}, {c.Size != "", "--size=" + c.Size}, {c.Dir != "", "--dir=" + c.Dir}} {
		if flag.given {
			args = append(args, flag.text)
		}
	}
	return append(args, c.Tests...)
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
