package main

import (
	"github.com/spf13/cobra"

	"github.com/parley-mpi/parley/internal/launch"
)

func newAgentCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "agent CACHE",
		Short:  "Run ranks for parley run on another host, which starts this itself",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE:   func(_ *cobra.Command, args []string) error { return launch.Serve(args[0]) },
	}
}
