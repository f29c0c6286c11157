package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/parley-mpi/parley/internal/replay"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/trace"
)

func newPredictCommand() *cobra.Command {
	var (
		flags predictFlags
		files report.Files
	)
	cmd := &cobra.Command{
		Use:   "predict [flags] TRACE",
		Short: "Predict how long a traced job would take on another machine",
		Long: `Predict replays a trace from "parley run --trace" on another machine, or on the
recording machine with some figure changed. It says how the run time depends on
latency and bandwidth, and how far off the replay is on the recording machine.

Computation takes as long as it was recorded to, unless --cpu-speed changes it.
Each flag takes a list, such as 1,10,100, and every combination gets a row.
The report of --html draws the extrapolation curves.`,
		Example: `  parley predict lu.trace
  parley predict lu.trace --machine ethernet --network-speed 1,10,100,1000
  parley predict lu.trace --machine ipsc860 --machine cluster.json --html lu.html
  parley predict lu.trace --latency 50us --bandwidth 1Gbit/s,10Gbit/s`,
		DisableFlagsInUseLine: true,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one trace, which parley run --trace FILE writes; see parley predict --help")
			}
			return predict(args[0], &flags, files)
		},
	}
	flags.add(cmd.Flags())
	files.AddFlags(cmd.Flags())
	return cmd
}

func predict(path string, flags *predictFlags, files report.Files) error {
	if err := files.Check(append([]string{path}, flags.machines...)...); err != nil {
		return err
	}
	cases, err := flags.cases()
	if err != nil {
		return err
	}
	t, err := trace.Open(path)
	if err != nil {
		return err
	}
	recording, err := replay.New(t)
	if err != nil {
		return fmt.Errorf("cannot replay %s: %w", path, err)
	}
	p := &report.Prediction{Path: path, Trace: t}
	if !replay.Recorded(t).Spread() && len(t.Ranks) > 1 && flags.describeNetworkAlone() {
		p.Notes = append(p.Notes, "The trace was taken on one host, so each rank gets a host of its own on this network; --ranks-per-host changes that.")
		for i := range cases {
			cases[i].RanksPerHost = 1
		}
	}
	if p.Study, err = recording.Study(cases); err == nil && files.HTML != "" {
		err = p.Extrapolate()
	}
	if err != nil {
		return fmt.Errorf("cannot replay %s: %w", path, err)
	}
	idle := func(o replay.Outcome) bool {
		return !o.Network && (o.NetworkSpeed > 0 || o.HasLatency || o.Bandwidth > 0)
	}
	switch {
	case !slices.ContainsFunc(p.Outcomes, idle):
	case len(t.Ranks) == 1:
		p.Notes = append(p.Notes, "The job has one rank, so no network makes a difference.")
	default:
		p.Notes = append(p.Notes, fmt.Sprintf("With all ranks on one host nothing crosses a network, and its speed, latency and bandwidth make no difference. "+
			"To spread them: parley predict %s --ranks-per-host 1 --machine MACHINE, with the same flags; parley machines lists those.", path))
	}
	return files.Show(os.Stdout, os.Stderr, p.Report(), p.Page())
}
