package main

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/google/shlex"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/parley-mpi/parley/internal/bench"
	"github.com/parley-mpi/parley/internal/manual"
)

// execute runs a command that starts no job, in this process.
func execute(args ...string) (string, error) {
	var out strings.Builder
	root := newRootCommand()
	root.SetArgs(args)
	root.SetOut(&out)
	root.SetErr(io.Discard)
	err := root.Execute()
	return out.String(), err
}

var (
	operator = regexp.MustCompile(`\s(?:&&|\|\|?|&|[12]?>>?|<)\s|[<$]\(|\)|;\s`)
	// parleyAt matches what may stand before parley's arguments in a command.
	parleyAt = regexp.MustCompile(`^\s*(?:\$ )?(?:\w+=\S*\s+)*(?:(?:srun|mpiexec|mpirun|sudo|time)\s(?:.*?\s)?)?(?:(?:\S*/)?parley|go run \S*/cmd/parley)\s`)
)

// parleyCommands returns the arguments of each parley in a shell script.
func parleyCommands(script string) (commands []string) {
	for line := range strings.Lines(strings.ReplaceAll(script, "\\\n", " ")) {
		line, _, _ = strings.Cut(line, " # ")
		for _, command := range operator.Split(line, -1) {
			if start := parleyAt.FindString(command); start != "" {
				commands = append(commands, strings.TrimSpace(command[len(start):]))
			}
		}
	}
	return commands
}

// resolve returns the command that arguments name, if its flags and named values all exist.
// A word in capitals stands for any value, and the last flag may lack one.
func resolve(arguments string) (*cobra.Command, error) {
	args, err := shlex.Split(arguments)
	if err != nil {
		return nil, err
	}
	cmd, args, err := newRootCommand().Find(args)
	if err != nil {
		return nil, err
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	err = cmd.Flags().ParseAll(args, func(*pflag.Flag, string) error { return nil })
	if _, lacksValue := errors.AsType[*pflag.ValueRequiredError](err); err != nil && !lacksValue {
		return nil, err
	}
	args = slices.DeleteFunc(cmd.Flags().Args(), func(arg string) bool { return arg == strings.ToUpper(arg) })
	if cmd.Name() == "bench" {
		cmd.ValidArgs = bench.Names()
	}
	if err := cobra.OnlyValidArgs(cmd, args); err != nil {
		return nil, err
	}
	if i := slices.Index(cmd.Flags().Args(), "parley"); i >= 0 { // as the program of another
		if _, err := resolve(strings.Join(cmd.Flags().Args()[i+1:], " ")); err != nil {
			return nil, err
		}
	}
	return cmd, noOtherCommand(cmd, args)
}

func TestWrongCommandLinesAreFound(t *testing.T) {
	for script, valid := range map[string]bool{
		"parley run -n 4 ./solver --steps 100":        true,
		"parley bench TEST --size":                    true,
		"parley race":                                 false,
		"$ parley conflict draw":                      false,
		"A=b srun -N2 parley bench --slow":            false,
		"make && go run ./cmd/parley bench ping":      false,
		"parley conflict measure parley run --fast x": false,
	} {
		commands := parleyCommands(script)
		if len(commands) != 1 {
			t.Errorf("%s: found %q", script, commands)
		} else if _, err := resolve(commands[0]); (err == nil) != valid {
			t.Errorf("%s: %v", script, err)
		}
	}
}

func TestEachCommandHasHelpWithAnExample(t *testing.T) {
	walk(newRootCommand(), func(cmd *cobra.Command) {
		if cmd.Hidden {
			return
		}
		help, err := execute(append(strings.Fields(cmd.CommandPath())[1:], "--help")...)
		if err != nil || cmd.Short == "" || !strings.Contains(help, "Examples:\n"+cmd.Example) {
			t.Errorf("%s needs a summary and an example (%v):\n%s", cmd.CommandPath(), err, help)
		}
		shown := false
		for _, arguments := range parleyCommands(cmd.Example) {
			if used, err := resolve(arguments); err != nil {
				t.Errorf("the help of %s has parley %s: %v", cmd.CommandPath(), arguments, err)
			} else if strings.HasPrefix(used.CommandPath(), cmd.CommandPath()) {
				shown = true
			}
		}
		if !shown {
			t.Errorf("no example of %s uses it", cmd.CommandPath())
		}
	})
}

func TestTheDocsUseCommandsAndFlagsThatExist(t *testing.T) {
	for _, page := range manual.Pages(t) {
		scripts := page.Spans
		for _, b := range page.Blocks {
			if b.Language == "sh" || strings.HasPrefix(b.Text, "$ ") {
				scripts = append(scripts, b.Text)
			}
		}
		for _, arguments := range parleyCommands(strings.Join(scripts, "\n")) {
			if _, err := resolve(arguments); err != nil {
				t.Errorf("%s has parley %s: %v", page.Path, arguments, err)
			}
		}
	}
}

func TestMistakesGetASuggestion(t *testing.T) {
	for arguments, want := range map[string]string{
		"bnch":                            "did you mean bench?",
		"bnch --quick":                    "did you mean bench?",
		"help rnu":                        "did you mean run?",
		"conflict simulat":                "did you mean simulate?",
		"completion bahs":                 "did you mean bash?",
		"agnet":                           "see parley --help", // agent is hidden
		"--vesrion":                       "did you mean --version?",
		"bench --quik":                    "did you mean --quick?",
		"bench -quick":                    "did you mean --quick?",
		"run --transprot=tcp true":        "did you mean --transport?",
		"run -np 4 true":                  "did you mean -n?",
		"run --np 4 true":                 "did you mean -n?",
		"run --banana true":               "see parley run --help",
		"bench ehco":                      "did you mean echo?",
		"check --basline good.json":       "did you mean --baseline?",
		"conflict simulate --kernel mlu2": "did you mean mul2?",
	} {
		if _, err := execute(strings.Fields(arguments)...); err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("parley %s: got %v, want %q", arguments, err, want)
		}
	}
}

func TestVersionNamesTheBuild(t *testing.T) {
	tools := fmt.Sprintf("%s, %s/%s)", runtime.Version(), runtime.GOOS, runtime.GOARCH)
	got := describeBuild(&debug.BuildInfo{Main: debug.Module{Version: "v1.2.3+dirty"}, Settings: []debug.BuildSetting{
		{Key: "vcs", Value: "git"}, {Key: "vcs.revision", Value: "0123456789abcdef"}, {Key: "vcs.time", Value: "2027-01-02T03:04:05Z"},
	}})
	if want := "v1.2.3+dirty (commit 0123456789ab, 2027-01-02T03:04:05Z, " + tools; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	command, _ := execute("version")
	if flag, _ := execute("--version"); command != flag || !strings.HasSuffix(command, tools+"\n") {
		t.Errorf("the command prints %q, and the flag %q", command, flag)
	}
}
