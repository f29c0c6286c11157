package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Name this build: its version, commit, date, compiler and platform",
		Example: "  parley version",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "parley version", version())
			return err
		},
	}
}

func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = new(debug.BuildInfo)
	}
	return describeBuild(info)
}

// describeBuild returns one line. The date is the commit's. Go records those two only
// when it builds in a checkout, and by default not for go run.
func describeBuild(info *debug.BuildInfo) string {
	var facts []string
	for _, s := range info.Settings {
		switch s.Key {
		case "vcs.revision":
			facts = append(facts, fmt.Sprintf("commit %.12s", s.Value))
		case "vcs.time":
			facts = append(facts, s.Value)
		}
	}
	facts = append(facts, runtime.Version(), runtime.GOOS+"/"+runtime.GOARCH)
	return fmt.Sprintf("%s (%s)", cmp.Or(info.Main.Version, "(devel)"), strings.Join(facts, ", "))
}
