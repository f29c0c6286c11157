package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/parley-mpi/parley/internal/analysis"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/trace"
)

// htmlRows is the most rows of a table in a browser, without --top.
const htmlRows = 15

func newTraceCommand() *cobra.Command {
	var files report.Files
	var top int
	cmd := &cobra.Command{
		Use:   "trace [flags] FILE",
		Short: "Say where the time of a traced job went",
		Long: `Trace reads what parley run --trace recorded. It says how the ranks spent their
time, at which lines they waited and for whom, what lies on the critical path,
and who sent how much to whom. For a job that crashed or hung, it first says
where each rank stood.`,
		Example: `  parley run -n 4 --trace job.trace ./solver
  parley trace job.trace
  parley trace job.trace --html job.html --perfetto job.json`,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, names []string) error {
			switch {
			case len(names) != 1:
				return errors.New("name one trace, as parley run --trace writes; see parley trace --help")
			case top < 1 && cmd.Flags().Changed("top"):
				return fmt.Errorf("--top is %d: give a number of rows, from 1", top)
			}
			return showTrace(names[0], files, top)
		},
	}
	files.AddFlags(cmd.Flags())
	files.AddPerfettoFlag(cmd.Flags())
	cmd.Flags().IntVar(&top, "top", 0, "show up to `N` rows of each table (default the few that matter)")
	return cmd
}

func showTrace(name string, files report.Files, top int) error {
	if err := files.Check(name); err != nil {
		return err
	}
	t, err := trace.Open(name)
	if err != nil {
		return err
	}
	a, err := analysis.New(t)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	var data report.Data = new(report.Report)
	if files.JSON != "" || files.CSV != "" { // for many ranks it is long
		data = report.TraceData(a)
	}
	return errors.Join(
		files.Save(os.Stdout, data, report.TracePage(a, cmp.Or(top, htmlRows))),
		report.TracePage(a, top).WriteText(files.Terminal(os.Stdout, os.Stderr)),
		files.SavePerfetto(os.Stdout, a))
}
