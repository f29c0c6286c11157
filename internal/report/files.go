package report

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/moby/sys/atomicwriter"
	"github.com/spf13/pflag"

	"github.com/parley-mpi/parley/internal/report/page"
)

const (
	fileMode = 0o644
	stdio    = "-" // as a path
)

// Files says where results are saved. An empty path saves nothing, and "-" is standard output.
type Files struct {
	JSON, CSV, HTML string
	Perfetto        string // only for a trace
}

// An output is one of the Files.
type output struct {
	flag, what string
	path       *string
}

func (f *Files) perfetto() output {
	return output{"perfetto", "the calls and messages, for ui.perfetto.dev,", &f.Perfetto}
}

func (f *Files) outputs() []output {
	return []output{{"json", "the results as JSON", &f.JSON}, {"csv", "the results as CSV", &f.CSV}, {"html", "a report with charts", &f.HTML}}
}

// AddFlags adds --json, --csv and --html to a command.
func (f *Files) AddFlags(set *pflag.FlagSet) {
	for _, o := range f.outputs() {
		o.addFlag(set)
	}
}

// AddPerfettoFlag adds --perfetto to a command.
func (f *Files) AddPerfettoFlag(set *pflag.FlagSet) { f.perfetto().addFlag(set) }

func (o output) addFlag(set *pflag.FlagSet) {
	set.Func(o.flag, "also write "+o.what+" to `FILE`; - is standard output", func(path string) error {
		if path == "" {
			return fmt.Errorf("--%s needs a file name, or - for standard output", o.flag)
		}
		*o.path = path
		return nil
	})
}

// Check returns the error that saving would meet, and leaves the files as they are. It refuses to
// overwrite one of the command's inputs.
func (f Files) Check(inputs ...string) error {
	var earlier []output
	for _, o := range append(f.outputs(), f.perfetto()) {
		path := *o.path
		if path == "" {
			continue
		}
		if i := slices.IndexFunc(earlier, func(e output) bool { return SamePath(*e.path, path) }); i >= 0 {
			return fmt.Errorf("--%s and --%s are both %q", earlier[i].flag, o.flag, path)
		}
		earlier = append(earlier, o)
		if path == stdio {
			continue
		}
		if slices.ContainsFunc(inputs, func(input string) bool { return SamePath(input, path) }) {
			return fmt.Errorf("--%s would overwrite the input %q", o.flag, path)
		}
		file, err := atomicwriter.New(path, fileMode)
		if err == nil {
			err = file.Close() // with nothing written, this discards the temporary file
		}
		if err != nil {
			return saveError(path, err)
		}
	}
	return nil
}

// SamePath reports whether two paths name one file, which need not exist.
func SamePath(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return filepath.Clean(a) == filepath.Clean(b) || errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Terminal returns where text for the user belongs: stdout, unless one of the files takes that.
func (f Files) Terminal(stdout, stderr io.Writer) io.Writer {
	if slices.Contains([]string{f.JSON, f.CSV, f.HTML, f.Perfetto}, stdio) {
		return stderr
	}
	return stdout
}

// Data is what JSON and CSV are written from: a [*Report] or a [*Comparison].
type Data interface {
	writeCSV(io.Writer) error
}

// Save writes data as JSON and CSV, and p as HTML. Each file is written whole or not at all, and
// if one fails the others are still written.
func (f Files) Save(stdout io.Writer, data Data, p *page.Page) error {
	var errs []error
	var piped bytes.Buffer
	save := func(path string, write func(io.Writer) error) {
		if path == "" {
			return
		}
		var text bytes.Buffer
		err := write(&text)
		if err == nil && path == stdio {
			piped = text
		} else if err == nil {
			err = atomicwriter.WriteFile(path, text.Bytes(), fileMode)
		}
		if err != nil {
			errs = append(errs, saveError(path, err))
		}
	}
	save(f.JSON, func(w io.Writer) error { return writeJSON(w, data) })
	save(f.CSV, data.writeCSV)
	save(f.HTML, p.WriteHTML)
	// Standard output comes last, since writing to a closed pipe ends the process.
	_, err := piped.WriteTo(stdout)
	return errors.Join(append(errs, err)...)
}

// Show saves the files, and prints p.
func (f Files) Show(stdout, stderr io.Writer, data Data, p *page.Page) error {
	return errors.Join(f.Save(stdout, data, p), p.WriteText(f.Terminal(stdout, stderr)))
}

func saveError(path string, err error) error {
	return fmt.Errorf("cannot save results as %q: %w", path, err)
}
