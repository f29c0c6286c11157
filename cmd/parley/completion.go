package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/parley-mpi/parley/internal/bench"
	"github.com/parley-mpi/parley/internal/bench/check"
	"github.com/parley-mpi/parley/internal/conflict"
	"github.com/parley-mpi/parley/internal/conflict/measure"
	"github.com/parley-mpi/parley/internal/machine"
)

// addCompletion adds the completion command, and tells it the values of flags and arguments.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	walk(root, func(cmd *cobra.Command) {
		if cmd.Example == "" {
			cmd.Example = completionExamples[cmd.Name()]
		}
		if cmd.ValidArgs == nil && cmd.ValidArgsFunction == nil {
			cmd.ValidArgsFunction = argumentValues(cmd)
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			// It fails only for a flag that has values already.
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, flagValues(cmd, flag))
		})
	})
}

// completionExamples are for the commands that cobra makes.
var completionExamples = map[string]string{
	"completion": "  source <(parley completion bash)\n  parley completion fish | source",
	"bash":       "  parley completion bash > ~/.local/share/bash-completion/completions/parley",
	"zsh":        `  parley completion zsh > "${fpath[1]}/_parley"`,
	"fish":       "  parley completion fish > ~/.config/fish/completions/parley.fish",
	"powershell": "  parley completion powershell | Out-String | Invoke-Expression",
}

func argumentValues(cmd *cobra.Command) cobra.CompletionFunc {
	switch cmd.Name() {
	case "bench":
		return func(_ *cobra.Command, chosen []string, _ string) ([]string, cobra.ShellCompDirective) {
			return slices.DeleteFunc(bench.Names(), func(name string) bool { return slices.Contains(chosen, name) }), cobra.ShellCompDirectiveNoFileComp
		}
	case "solve":
		return filesEnding("mtx", "gz")
	case "run", "measure", "report", "trace", "predict":
		return anyFile
	}
	return cobra.NoFileCompletions
}

// flagValues goes by a flag's name, or else by what its help calls the value.
func flagValues(cmd *cobra.Command, flag *pflag.Flag) cobra.CompletionFunc {
	switch flag.Name {
	case "transport":
		return cobra.FixedCompletions([]string{"auto", "shm", "tcp", "site"}, cobra.ShellCompDirectiveNoFileComp)
	case "only":
		return listOf(check.Tests)
	case "kernel":
		if cmd.Name() == "measure" {
			return listOf(measure.BuiltIns().Names)
		}
		return nameOrFile(conflict.BuiltIns().Names)
	case "html", "csv", "json":
		return filesEnding(flag.Name)
	case "baseline":
		return filesEnding("json")
	case "rhs":
		return filesEnding("mtx", "gz")
	}
	switch value, _ := pflag.UnquoteUsage(flag); value {
	case "MACHINE":
		return nameOrFile(machineNames)
	case "FILE", "COMMAND":
		return anyFile
	case "DIR":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	}
	return cobra.NoFileCompletions
}

var anyFile = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)

func filesEnding(extensions ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(extensions, cobra.ShellCompDirectiveFilterFileExt)
}

// nameOrFile offers the names that fit. If none does, the shell offers files.
func nameOrFile(names func() []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return slices.DeleteFunc(names(), func(name string) bool { return !strings.HasPrefix(name, typed) }), cobra.ShellCompDirectiveDefault
	}
}

// listOf offers the next of several names between commas.
func listOf(names func() []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) (lists []string, _ cobra.ShellCompDirective) {
		earlier := typed[:strings.LastIndex(typed, ",")+1]
		for _, name := range names() {
			if strings.HasPrefix(earlier+name, typed) && !slices.Contains(strings.Split(earlier, ","), name) {
				lists = append(lists, earlier+name)
			}
		}
		return lists, cobra.ShellCompDirectiveNoFileComp
	}
}

func machineNames() (names []string) {
	for _, m := range machine.Builtin() {
		names = append(names, cobra.CompletionWithDesc(m.Name, m.About))
	}
	return names
}
