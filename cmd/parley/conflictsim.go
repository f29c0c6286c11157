package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/parley-mpi/parley/internal/conflict"
	"github.com/parley-mpi/parley/internal/conflict/cal"
	"github.com/parley-mpi/parley/internal/conflict/xmp"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/internal/report/page"
)

// usualBanks is the banks for each processor that Calahan found enough.
const usualBanks = 16

// studyFlags are those of the commands that simulate.
type studyFlags struct {
	study conflict.Study
	files report.Files
}

func addStudyFlags(set *pflag.FlagSet) *studyFlags {
	f := &studyFlags{study: conflict.NewStudy()}
	s := &f.study
	set.Uint64Var(&s.Seed, "seed", s.Seed, "the `SEED` of the processors' start times and addresses")
	set.IntVar(&s.Samples, "samples", s.Samples, "run trials until `N` processors have been measured")
	set.IntVar(&s.MaxClocks, "max-clocks", s.MaxClocks, "give up on an execution of a kernel after `N` clocks")
	set.Func("set", "change a parameter of the machine, as `NAME=VALUE`; may be repeated", func(setting string) error {
		name, text, _ := strings.Cut(setting, "=")
		value, err := strconv.Atoi(text)
		if err != nil {
			return errors.New("want a name, = and an integer, as in bank_busy=8")
		}
		return s.Machine.Set(name, value)
	})
	f.files.AddFlags(set)
	return f
}

func (f *studyFlags) show(work func(conflict.Study) (*report.Report, *page.Page, error)) error {
	err := showWork(f.files, func(progress func(float64)) (*report.Report, *page.Page, error) {
		f.study.Progress = progress
		return work(f.study)
	})
	if errors.Is(err, xmp.ErrEndless) {
		return fmt.Errorf("%w; if it is not in an endless loop, raise --max-clocks", err)
	}
	return err
}

func newSimulateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "simulate --kernel NAME|FILE [flags]",
		Short: "Run a kernel on a simulated CRAY X-MP",
		Long: `Simulate runs a copy of a kernel on each processor of a CRAY X-MP, clock by
clock. It reports how much conflicts delay the accesses and the kernel, and
which accesses are on the critical path.

A kernel is a file in a small assembly language, or one of these, whose text
"parley conflict show NAME" prints:

` + conflict.BuiltIns().Help(),
		Example: `  parley conflict simulate --kernel mul2 --processors 16 --banks 128
  parley conflict simulate --kernel mul3-backward --html stride.html
  parley conflict simulate --kernel mine.cal --set bank_busy=8 --print Y`,
		Args:                  noArguments,
		DisableFlagsInUseLine: true,
	}
	set := cmd.Flags()
	flags := addStudyFlags(set)
	kernel := set.String("kernel", "", "the built-in kernel or the file, by `NAME`")
	processors := set.Int("processors", 4, "simulate `P` processors")
	banks := set.Int("banks", 0, "simulate `B` banks (default 16 for each processor)")
	arrays := set.StringSlice("print", nil, "also print the kernel's data of this `NAME` after one execution")
	cmd.RunE = func(*cobra.Command, []string) error {
		if *kernel == "" {
			return fmt.Errorf("--kernel needs a file, or one of %s", strings.Join(conflict.BuiltIns().Names(), ", "))
		}
		if !set.Changed("banks") {
			*banks = usualBanks * *processors
		}
		program, err := conflict.Load(*kernel)
		if err != nil {
			return err
		}
		if err := flags.files.Check(*kernel); err != nil {
			return err
		}
		return flags.show(func(study conflict.Study) (*report.Report, *page.Page, error) {
			listings, err := listArrays(study, program, *arrays)
			if err != nil {
				return nil, nil, err
			}
			r, p, err := study.Simulate(program, *processors, *banks)
			if err == nil {
				p.Add("After one execution", listings...)
			}
			return r, p, err
		})
	}
	return cmd
}

// listArrays returns a table for each of the named arrays.
func listArrays(study conflict.Study, program *cal.Program, names []string) ([]page.Block, error) {
	var tables []page.Block
	for _, name := range names {
		words, err := study.Output(program, name)
		if err != nil {
			return nil, err
		}
		t := page.Table{Title: strings.ToUpper(name), Folded: true}
		for i, word := range words {
			// Words have no type, but an integer of ordinary size is no ordinary float.
			text := fmt.Sprint(math.Float64frombits(word))
			if n := int64(word); -1<<48 < n && n < 1<<48 {
				text = fmt.Sprint(n)
			}
			t.Rows = append(t.Rows, []string{strconv.Itoa(i), text})
		}
		tables = append(tables, t)
	}
	return tables, nil
}

func newTablesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tables [flags]",
		Short: "Repeat Calahan's experiments, and print his three tables beside the results",
		Example: `  parley conflict tables --html calahan.html
  parley conflict tables --set hold_all_ports=1`,
		Args:                  noArguments,
		DisableFlagsInUseLine: true,
	}
	flags := addStudyFlags(cmd.Flags())
	cmd.RunE = func(*cobra.Command, []string) error { return flags.show(conflict.Study.Tables) }
	return cmd
}

func newShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "show KERNEL|machine",
		Short:     "Print a built-in kernel, or the simulated machine's parameters",
		Example:   "  parley conflict show mul3 > mine.cal\n  parley conflict show machine",
		ValidArgs: append(conflict.BuiltIns().Names(), "machine"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("want one of %s", strings.Join(cmd.ValidArgs, ", "))
			}
			if strings.EqualFold(args[0], "machine") {
				return showMachine()
			}
			text, err := conflict.Source(args[0])
			if err == nil {
				_, err = os.Stdout.WriteString(text)
			}
			return err
		},
	}
}

func showMachine() error {
	t := page.Table{Header: []string{"name", "value", "", "meaning"}}
	machine := xmp.Standard()
	for _, p := range machine.Parameters() {
		row := []string{p.Name, strconv.Itoa(*p.Value), "", p.Meaning}
		if p.Assumed {
			row[2] = "assumed"
		}
		t.Rows = append(t.Rows, row)
	}
	p := page.Page{Title: "CRAY X-MP", Subtitle: "times are in clocks, a switch is 0 or 1, and --set changes any"}
	p.Add("", t)
	return p.WriteText(os.Stdout)
}
