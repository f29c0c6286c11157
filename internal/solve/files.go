package solve

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/moby/sys/atomicwriter"

	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/sparse/mtx"
)

const fileMode = 0o644

// Files are the user's side of a task.
type Files struct {
	inputs []*os.File
	output string
	report io.Writer
}

// OpenFiles opens the matrix and perhaps the right-hand sides, and checks that the
// output, unless it is "", can be written. The name "-" is standard input or output.
func OpenFiles(inputs []string, output string) (_ *Files, err error) {
	f := &Files{output: output, report: os.Stdout}
	defer func() {
		if err != nil {
			f.Close()
		}
	}()
	if len(inputs) == 2 && inputs[0] == "-" && inputs[1] == "-" {
		return nil, errors.New("only one file can come from standard input")
	}
	existing, _ := os.Stat(output)
	for _, name := range inputs {
		file := os.Stdin
		if name != "-" {
			if file, err = os.Open(name); err != nil {
				return nil, err
			}
		}
		f.inputs = append(f.inputs, file)
		switch info, err := file.Stat(); {
		case err != nil:
			return nil, err
		case info.IsDir():
			return nil, fmt.Errorf("%s is a directory", name)
		case os.SameFile(info, existing):
			return nil, fmt.Errorf("the output would replace the input %s", name)
		}
	}
	switch output {
	case "":
	case "-":
		f.report = os.Stderr
	default:
		trial, err := atomicwriter.New(output, fileMode)
		if err == nil {
			err = trial.Close() // with nothing written, this discards the temporary file
		}
		if err != nil {
			return nil, fmt.Errorf("cannot write %q: %w", output, err)
		}
	}
	return f, nil
}

// Close closes the inputs.
func (f *Files) Close() {
	for _, file := range f.inputs {
		file.Close()
	}
}

// Solve is [Run] for a rank 0 that has the files.
func (f *Files) Solve(world *mpi.Comm) error {
	rest := f.inputs
	x, err := Run(world, Task{Report: f.report, Next: func() (File, error) {
		if len(rest) == 0 {
			return File{}, io.EOF
		}
		file := rest[0]
		rest = rest[1:]
		return File{file.Name(), file}, nil
	}})
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if f.output != "" {
		_ = mtx.Write(&text, x) // a buffer takes everything
	}
	return f.save(text.Bytes())
}

// save writes the solution, whole or not at all.
func (f *Files) save(text []byte) (err error) {
	where := "written to " + f.output
	switch f.output {
	case "":
		where = "not written; -o FILE saves it"
	case "-":
		_, err = os.Stdout.Write(text)
		where = "written to standard output"
	default:
		err = atomicwriter.WriteFile(f.output, text, fileMode)
	}
	if err != nil {
		return fmt.Errorf("cannot write %q: %w", f.output, err)
	}
	say(f.report, "x", where)
	return nil
}
