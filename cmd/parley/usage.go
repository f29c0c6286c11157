package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/parley-mpi/parley/internal/suggest"
)

// walk calls f for a command and all that lie under it.
func walk(cmd *cobra.Command, f func(*cobra.Command)) {
	f(cmd)
	for _, sub := range cmd.Commands() {
		walk(sub, f)
	}
}

// addUsage adds the help command, and has each mistyped command or flag answered with
// the nearest real one.
func addUsage(root *cobra.Command) {
	root.SetFlagErrorFunc(explainFlagError)
	root.SetHelpCommand(newHelpCommand())
	root.InitDefaultHelpCmd()
	walk(root, func(cmd *cobra.Command) {
		if cmd.HasSubCommands() {
			cmd.Args = noOtherCommand
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	})
}

func newHelpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "help [COMMAND]",
		Short:   "Describe a command",
		Example: "  parley help run\n  parley help conflict simulate",
		ValidArgsFunction: func(help *cobra.Command, path []string, _ string) ([]string, cobra.ShellCompDirective) {
			cmd, _, _ := help.Root().Find(path) // it gives the last command that it knows
			return commandNames(cmd), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(help *cobra.Command, path []string) error {
			cmd, rest, err := help.Root().Find(path)
			if err := cmp.Or(err, noOtherCommand(cmd, rest)); err != nil {
				return err
			}
			cmd.InitDefaultHelpFlag()
			cmd.InitDefaultVersionFlag()
			return cmd.Help()
		},
	}
}

func commandNames(cmd *cobra.Command) (names []string) {
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			names = append(names, sub.Name())
		}
	}
	return names
}

// noOtherCommand refuses the arguments of a command that only groups others.
func noOtherCommand(cmd *cobra.Command, args []string) error {
	if !cmd.HasSubCommands() || len(args) == 0 {
		return nil
	}
	return fmt.Errorf("unknown command %q; %s", args[0], cmp.Or(suggest.Question(args[0], commandNames(cmd)), seeHelp(cmd)))
}

func explainFlagError(cmd *cobra.Command, err error) error {
	// The flags of a mistyped command are not the mistake.
	if err := noOtherCommand(cmd, cmd.Flags().Args()); err != nil {
		return err
	}
	return fmt.Errorf("%w; %s", err, cmp.Or(suggestFlag(cmd.Flags(), err), seeHelp(cmd)))
}

func suggestFlag(set *pflag.FlagSet, err error) string {
	const forNP = "did you mean -n?" // other launchers take -np
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok && invalid.GetFlag().Shorthand+invalid.GetValue() == "np" {
		return forNP
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return ""
	}
	// A long flag with one dash is taken for several short ones.
	name, _, _ := strings.Cut(cmp.Or(unknown.GetSpecifiedShortnames(), unknown.GetSpecifiedName()), "=")
	if name == "np" && set.ShorthandLookup("n") != nil {
		return forNP
	}
	var names []string
	set.VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			names = append(names, flag.Name)
		}
	})
	return suggest.Flag(name, names)
}

func seeHelp(cmd *cobra.Command) string { return "see " + cmd.CommandPath() + " --help" }

func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes only flags, not %q; %s", cmd.Name(), args[0], seeHelp(cmd))
	}
	return nil
}
