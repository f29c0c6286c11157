package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/internal/report"
)

func newMachinesCommand() *cobra.Command {
	var files report.Files
	cmd := &cobra.Command{
		Use:   "machines [MACHINE] [--json [FILE]]",
		Short: "List the machines for predict and --simulate, or describe one",
		Long: `Machines lists the built-in profiles, with the source of their figures. Given a
MACHINE, it shows that one in full.

MACHINE is a built-in name, a profile that --json wrote or that you did, the
results of parley bench --json, or the output of OSU's latency and bandwidth
tests. Files of results may be joined by commas.`,
		Example: `  parley machines
  parley machines ipsc860
  parley machines 10gbe --json mine.json
  parley machines osu_latency.txt,osu_bw.txt`,
		DisableFlagsInUseLine: true,
		ValidArgsFunction: func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
			for _, m := range machine.Builtin() {
				names = append(names, cobra.CompletionWithDesc(m.Name, m.About))
			}
			return names, cobra.ShellCompDirectiveDefault
		},
		RunE: func(_ *cobra.Command, args []string) error { return showMachines(args, files) },
	}
	cmd.Flags().StringVar(&files.JSON, "json", "", "write the profile to `FILE`, or to standard output")
	cmd.Flags().Lookup("json").NoOptDefVal = "-"
	return cmd
}

func showMachines(args []string, files report.Files) error {
	if files.JSON == "-" && len(args) == 2 { // a flag whose value is optional leaves it among the arguments
		args, files.JSON = args[:1], args[1]
	}
	switch {
	case len(args) == 0 && files.JSON == "":
		return report.MachinesPage(machine.Builtin()).WriteText(os.Stdout)
	case len(args) != 1:
		return errors.New("name one machine; see parley machines --help")
	}
	m, err := loadMachine(args[0])
	if err != nil {
		return err
	}
	if err := files.Check(args...); err != nil {
		return err
	}
	profile := report.Profile{Machine: m}
	return files.Show(os.Stdout, os.Stderr, profile, profile.Page())
}
