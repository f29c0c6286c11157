package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/parley-mpi/parley/internal/bench/check"
	"github.com/parley-mpi/parley/internal/report"
)

func newReportCommand() *cobra.Command {
	var files report.Files
	cmd := &cobra.Command{
		Use:   "report [flags] RESULTS...",
		Short: "Show saved results again, or compare them",
		Long: `Report shows results that --json saved, or the output of OSU's latency and
bandwidth tests. Given several, it compares the others with the first, and says
which figures differ by more than their noise.

RESULTS is a file, - for standard input, files joined by commas, or a directory
of .json files. The last two count as one machine, and runs that repeat a figure
show how much it varies.`,
		Example: `  parley report machine.json --html machine.html
  parley report before.json after.json
  parley report before/ after/ --csv changes.csv
  parley report osu_latency.txt,osu_bw.txt --json machine.json`,
		DisableFlagsInUseLine: true,
		RunE:                  func(_ *cobra.Command, names []string) error { return showResults(names, files) },
	}
	files.AddFlags(cmd.Flags())
	return cmd
}

func showResults(names []string, files report.Files) error {
	if len(names) == 0 {
		return errors.New("name a file of results; see parley report --help")
	}
	var sides []*report.Runs
	var inputs []string
	for i, name := range names {
		side, err := report.ReadRuns(name)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(sides, func(earlier *report.Runs) bool { return earlier.Name == side.Name }) {
			side.Name = fmt.Sprintf("%s (%d)", side.Name, i+1)
		}
		sides, inputs = append(sides, side), append(inputs, side.Paths...)
	}
	if err := files.Check(inputs...); err != nil {
		return err
	}
	if len(sides) == 1 {
		r := sides[0].Report()
		if r.Check == nil || len(inputs) > 1 {
			return files.Show(os.Stdout, os.Stderr, r, r.Page())
		}
		record, err := check.RecordOf(r)
		if err != nil {
			return fmt.Errorf("cannot read %s: %w", names[0], err)
		}
		return files.Show(os.Stdout, os.Stderr, r, record.Page(r.Notes))
	}
	c := report.Compare(sides)
	return files.Show(os.Stdout, os.Stderr, c, c.Page())
}
