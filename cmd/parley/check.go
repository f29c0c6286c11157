package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/parley-mpi/parley/internal/bench/check"
	"github.com/parley-mpi/parley/internal/bench/check/probe"
	"github.com/parley-mpi/parley/internal/launch"
	"github.com/parley-mpi/parley/internal/launch/cargo"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/wireup"
)

// The exit statuses of parley check, besides 0.
const (
	statusFaulty    = 1
	statusUnchecked = 2
)

// A checkCommand gives orders to a probe on each host. It launches those, which
// are copies of itself, or finds them among the ranks of the user's launcher.
type checkCommand struct {
	set                 *pflag.FlagSet
	job                 *jobFlags
	config              check.Config
	files               report.Files
	baseline, linkSpeed string
	probe               bool
}

// checkJobFlags are those of a job that mean something to a check. Its traffic is
// always plain TCP, so it accepts the last two in silence.
var checkJobFlags = []string{"hosts", "hostfile", "ssh", "env", "clean-env", "wdir", "dry-run", "iface", "silence-timeout", "timeout", "plaintext", "transport"}

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [flags]",
		Short: "Find the slow or broken hosts and links of a cluster",
		Long: `Check tests each host's compute, memory and disk, every pair of hosts, and the
network as a whole. It compares each figure with those of the other hosts, with a
baseline and with the link's speed, and retests what falls short before it blames it.

The first line is the verdict. The exit status is 0 for a healthy cluster, 1 if
there are faults, and 2 if the check could not run.

Check reaches the hosts with ssh, unless it is a rank of a job, as under srun.`,
		Example: `  parley check -H n[01-64] --json good.json
  parley check -H n[01-64] --baseline good.json --html check.html
  srun -N64 --exclusive parley check
  parley check -H n07 --burn-in 1h`,
		DisableFlagsInUseLine: true,
	}
	shared := pflag.NewFlagSet("", pflag.ContinueOnError)
	c := &checkCommand{set: cmd.Flags(), job: addJobFlags(shared, "one on each host")}
	shared.VisitAll(func(f *pflag.Flag) { f.Hidden = !slices.Contains(checkJobFlags[:len(checkJobFlags)-2], f.Name) })
	shared.Lookup("silence-timeout").Usage = "give up a host that has been silent for `TIME`"
	c.set.AddFlagSet(shared)
	c.set.StringVar(&c.baseline, "baseline", "", "compare with the check that --json saved in `FILE`")
	c.set.DurationVar(&c.config.BurnIn, "burn-in", 0, "then run checked LINPACK on all hosts for `TIME`, and show any slowing")
	c.set.StringSliceVar(&c.config.Only, "only", nil, "run only these `TESTS`: "+strings.Join(check.Tests(), ", "))
	c.set.BoolVar(&c.config.Quick, "quick", false, "take each figure in a fifth of the time")
	c.set.StringVar(&c.config.Dir, "dir", "", "test the disk that holds `DIR` on each host (default: /var/tmp)")
	c.set.StringVar(&c.linkSpeed, "link-speed", "", "expect links of `RATE`, such as 10Gbit, whatever they have negotiated")
	c.files.AddFlags(c.set)
	c.set.BoolVar(&c.probe, "probe", false, "take orders from another parley check")
	c.set.Lookup("probe").Hidden = true

	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return &launch.Failure{Status: statusUnchecked, Reason: cmd.Parent().FlagErrorFunc()(cmd, err).Error()}
	})
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		switch faulty, err := c.run(args); {
		case errors.Is(err, launch.ErrDryRun):
			return err
		case err != nil:
			return &launch.Failure{Status: statusUnchecked, Reason: err.Error()}
		case faulty:
			return &launch.Failure{Status: statusFaulty}
		}
		return nil
	}
	return cmd
}

func (c *checkCommand) run(args []string) (faulty bool, err error) {
	if c.probe {
		return false, new(probe.Probe).Serve(os.Stdin, os.Stdout)
	}
	// Its probes run jobs of their own, which are not the user's to trace.
	if err := os.Unsetenv("PARLEY_TRACE"); err != nil {
		return false, err
	}
	settings, err := c.configure(args)
	if err != nil {
		return false, err
	}
	launched := wireup.Launched()
	var targets []check.Target
	if launched {
		if targets, err = c.join(); targets == nil {
			return false, err
		}
	}
	display, err := c.openFiles()
	if err != nil {
		check.Dismiss(targets)
		return false, err
	}
	defer display.Close()
	if !launched {
		fleet := launch.NewFleet()
		defer fleet.Close()
		if targets, err = c.launch(fleet, display); err != nil {
			return false, err
		}
	}

	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	if settings.Timeout > 0 {
		time.AfterFunc(settings.Timeout, func() { cancel(fmt.Errorf("the check timed out after %v", settings.Timeout)) })
	}
	c.config.Progress = display.Progress
	record, results, err := check.Run(ctx, targets, c.config)
	if err != nil {
		return false, err
	}
	display.Close()
	err = c.files.Show(os.Stdout, os.Stderr, results, record.Page(results.Notes))
	if launched && !record.Healthy {
		time.Sleep(time.Second) // once a task has been killed, srun drops what is under way when the last one ends
	}
	return !record.Healthy, err
}

// configure completes the configuration from the flags, but for what only one rank reads.
func (c *checkCommand) configure(args []string) (wireup.Settings, error) {
	settings, err := c.job.settings()
	if len(args) > 0 {
		err = fmt.Errorf("check takes no argument such as %q: name hosts with -H, and tests with --only", args[0])
	}
	c.job.set.VisitAll(func(f *pflag.Flag) {
		if f.Changed && (!slices.Contains(checkJobFlags, f.Name) || f.Name == "transport" && settings.Transport != "tcp") {
			err = fmt.Errorf("check runs one process on each host and tests TCP, so --%s has no use", f.Name)
		}
	})
	if c.set.Changed("link-speed") {
		bits, unit, parseErr := humanize.ParseSI(strings.TrimSpace(c.linkSpeed))
		if parseErr != nil || bits < 1e3 || !slices.Contains([]string{"bit", "bit/s", "b/s", "bps"}, unit) {
			err = fmt.Errorf("--link-speed is %q: want a rate such as 100Mbit or 2.5Gbit", c.linkSpeed)
		}
		c.config.LinkSpeed = bits / 8
	}
	if settings.Timeout < 0 {
		err = fmt.Errorf("the timeout, %v, is negative", settings.Timeout)
	}
	c.config.Interface, c.config.Silence, c.config.Command = settings.Interface, settings.SilenceTimeout, c.repeat(wireup.Launched())
	return settings, cmp.Or(err, c.config.Validate())
}

// openFiles reads the baseline, and returns a display that can write its files.
func (c *checkCommand) openFiles() (_ *report.Display, err error) {
	if c.set.Changed("baseline") {
		c.config.Baseline, err = check.ReadBaseline(c.baseline)
	}
	if err := cmp.Or(err, c.files.Check(c.baseline)); err != nil {
		return nil, err
	}
	return report.NewDisplay(os.Stdout, os.Stderr, c.files)
}

// join returns the hosts of the job on rank 0, and none on the other ranks.
func (c *checkCommand) join() ([]check.Target, error) {
	if name := c.job.givenForLauncher(); name != "" {
		return nil, fmt.Errorf("this job is already running, so --%s is for its launcher, not for parley check", name)
	}
	// With the transport tcp, every rank would pass for a host.
	if err := cmp.Or(c.job.applyToSelf(), os.Setenv("PARLEY_TRANSPORT", "auto")); err != nil {
		return nil, err
	}
	return check.Join(statusUnchecked, c.config.Silence)
}

// launch returns the hosts that the flags name, or else this one.
func (c *checkCommand) launch(fleet *launch.Fleet, display *report.Display) ([]check.Target, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	job, err := c.job.job(1, self, "check", "--probe")
	if err != nil {
		return nil, err
	}
	if job.DryRun != nil {
		job.Programs[0].Ranks, job.Cyclic = max(len(job.Hosts), 1), true
		return nil, launch.Run(job)
	}
	if job.Hosts == nil {
		return []check.Target{check.Here()}, nil
	}
	job.Programs[0].Ranks, job.Goroutines, job.Timeout, job.Stderr = 1, false, 0, display.Messages()
	return check.Launch(fleet, job), nil
}

// repeat returns a function that spells this command again, for other hosts.
func (c *checkCommand) repeat(launched bool) func([]check.Target) string {
	var flags []string
	c.set.Visit(func(f *pflag.Flag) {
		switch f.Name {
		case "quick", "clean-env":
			flags = append(flags, "--"+f.Name+strings.TrimSuffix("="+f.Value.String(), "=true"))
		case "ssh", "wdir", "iface", "silence-timeout", "baseline", "dir", "link-speed":
			flags = append(flags, "--"+f.Name, f.Value.String())
		}
	})
	for _, entry := range c.job.hosts.env {
		flags = append(flags, "-x", entry)
	}
	return func(hosts []check.Target) string {
		var entries []string
		for _, h := range hosts {
			entries = append(entries, h.Entry)
		}
		words := []string{os.Args[0], "check"}
		switch list := strings.Join(entries, ","); {
		case launched && os.Getenv("SLURM_STEP_ID") != "" && list != "":
			words = append([]string{"srun", fmt.Sprint("-N", len(hosts)), "-w", list}, words...)
		case list != "":
			words = append(words, "-H", list)
		}
		words = append(words, flags...)
		for i, word := range words {
			words[i] = cargo.Quote(word)
		}
		return strings.Join(words, " ")
	}
}
