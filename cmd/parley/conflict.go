package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/report/page"
)

func newConflictCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "conflict",
		Short: "Find how much a program slows when others delay its memory accesses",
		Long: `When other processors delay a program's accesses to memory, how much does the
program slow? The ratio of the two delays is its conflict sensitivity.

Conflict simulates that on a CRAY X-MP, as D. A. Calahan did in 1985, and
measures it for real programs on this machine.`,
		Example: `  parley conflict measure ./solver
  parley conflict simulate --kernel mul2 --processors 16`,
	}
	cmd.AddCommand(newSimulateCommand(), newTablesCommand(), newShowCommand(), newMeasureCommand(), newKeeperCommand())
	return cmd
}

// showWork does some work under a progress bar, and then shows and saves what it finds.
func showWork(files report.Files, work func(progress func(float64)) (*report.Report, *page.Page, error)) error {
	display, err := report.NewDisplay(os.Stdout, os.Stderr, files)
	if err != nil {
		return err
	}
	r, p, err := work(display.Progress)
	display.Close()
	if err != nil {
		return err
	}
	return files.Show(os.Stdout, os.Stderr, r, p)
}
