package solve

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/textproto"
	"os"
	"strconv"
	"strings"

	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/sparse/mtx"
)

// A launcher sends rank 0 the files as the parts of a MIME message. Rank 0 answers
// with the lines of the report, and then with one of two lines that start the rest.
const (
	boundary    = "parley-solve-4f1c9d27b3e85a60"
	nameHeader  = "Name"
	solvedLine  = "= solved\n"  // the solution follows, if it is wanted
	refusedLine = "= refused\n" // the reason follows
)

// Relay solves through a job that run starts, whose rank 0 calls [Serve] on the
// given input and output. The output must arrive in whole lines.
func (f *Files) Relay(run func(stdin *os.File, stdout io.Writer) error) error {
	stdin, pipe, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	// Nobody waits for the sending, since rank 0 may refuse a file before its end.
	unsent := make(chan error, 1)
	go func() {
		if err := f.send(pipe); err != nil {
			unsent <- err
		}
		pipe.Close()
	}()
	a := &answer{report: f.report}
	if err := run(stdin, a); err != nil {
		return err
	}
	switch {
	case len(unsent) > 0: // not for a broken pipe: this process still has the other end
		return <-unsent
	case a.verdict == solvedLine:
		return f.save(a.rest.Bytes())
	case a.verdict == refusedLine:
		return errors.New(strings.TrimSpace(a.rest.String()))
	}
	return errors.New("the job ended without an answer")
}

func (f *Files) send(w io.Writer) error {
	message := multipart.NewWriter(w)
	if err := message.SetBoundary(boundary); err != nil {
		return err
	}
	for _, file := range f.inputs {
		part, err := message.CreatePart(textproto.MIMEHeader{nameHeader: {strconv.Quote(file.Name())}})
		if err == nil {
			_, err = io.Copy(part, file)
		}
		if err != nil {
			return err
		}
	}
	return message.Close()
}

// An answer takes what Serve writes.
type answer struct {
	report  io.Writer
	verdict string
	rest    bytes.Buffer
}

func (a *answer) Write(p []byte) (int, error) {
	rest := p
	for line := range bytes.Lines(p) {
		if a.verdict != "" {
			break
		}
		if rest = rest[len(line):]; string(line) == solvedLine || string(line) == refusedLine {
			a.verdict = string(line)
		} else if _, err := a.report.Write(line); err != nil {
			return 0, err
		}
	}
	a.rest.Write(rest)
	return len(p), nil
}

// Serve is [Run] for the rank 0 of a [Files.Relay].
func Serve(world *mpi.Comm, in io.Reader, out io.Writer, sendSolution bool) error {
	message := multipart.NewReader(bufio.NewReaderSize(in, 1<<16), boundary)
	x, err := Run(world, Task{Report: out, Next: func() (File, error) {
		part, err := message.NextRawPart()
		if err != nil {
			return File{}, err
		}
		name, err := strconv.Unquote(part.Header.Get(nameHeader))
		return File{name, part}, err
	}})
	switch {
	case IsBreakdown(err):
		return err
	case err != nil:
		_, err = fmt.Fprintln(out, refusedLine+err.Error())
		return err
	}
	if _, err := io.WriteString(out, solvedLine); err != nil || !sendSolution {
		return err
	}
	return mtx.Write(out, x)
}
