package main

import (
	"github.com/spf13/cobra"

	"github.com/parley-mpi/parley/internal/launch"
	"github.com/parley-mpi/parley/internal/wireup"
)

func newAgentCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "agent CACHE SILENCE",
		Short:  "Run ranks for parley run on another host, which starts this itself",
		Hidden: true,
		Args:   cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			silence, err := wireup.ParseSilenceTimeout(args[1])
			if err != nil {
				return err
			}
			return launch.Serve(args[0], silence)
		},
	}
}
