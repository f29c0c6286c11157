package launch

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

// promptDelay is how long half a line waits for its other half when somebody
// may be waiting to read it.
const promptDelay = 100 * time.Millisecond

// An output carries what the processes write to the job's destinations.
type output struct {
	stdout, stderr *sink // the same sink if both lead to one file
	errs           chan error

	label    bool
	alone    bool // there is one process, so no line can be split by another
	keyboard bool // rank 0 reads from a terminal

	pipes  []*os.File
	relays sync.WaitGroup
	cut    bool
}

func newOutput(job Job, processes int) *output {
	o := &output{errs: make(chan error, 2), label: job.Label, alone: processes == 1, keyboard: isTerminal(job.Stdin)}
	o.stdout = newSink(job.Stdout, o.errs)
	o.stderr = o.stdout
	if !os.SameFile(stat(job.Stdout), stat(job.Stderr)) {
		o.stderr = newSink(job.Stderr, o.errs)
	}
	return o
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && f != nil && term.IsTerminal(int(f.Fd()))
}

// stat returns nil unless w is an open file.
func stat(w io.Writer) fs.FileInfo {
	f, ok := w.(*os.File)
	if !ok {
		return nil
	}
	info, _ := f.Stat()
	return info
}

func (o *output) pipesPerProcess() int {
	if o.stderr == o.stdout {
		return 1
	}
	return 2
}

// connect returns the files for a rank to write to, which the caller closes.
// One pipe serves for both if it can, which keeps their order.
func (o *output) connect(rank int) (stdout, stderr *os.File, err error) {
	if stdout, err = o.relay(rank, o.stdout); err != nil || o.stderr == o.stdout {
		return stdout, stdout, err
	}
	if stderr, err = o.relay(rank, o.stderr); err != nil {
		stdout.Close()
	}
	return stdout, stderr, err
}

func (o *output) relay(rank int, to *sink) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	lines := &lineWriter{sink: to, patience: o.patience(rank, to.w)}
	if o.label {
		lines.label = fmt.Sprintf("[%d] ", rank)
	}
	o.pipes = append(o.pipes, r)
	o.relays.Go(func() {
		defer r.Close()
		if _, err := io.Copy(lines, r); errors.Is(err, os.ErrDeadlineExceeded) {
			_, _ = lines.Write(readBuffered(r))
		}
		lines.flush()
	})
	return w, nil
}

// patience returns how long to hold back half a line from rank to w. Showing it
// early lets another rank split the line, which is worth it only for a person.
func (o *output) patience(rank int, w io.Writer) time.Duration {
	info := stat(w)
	piped := info != nil && !info.Mode().IsRegular() // as in "| tee log"
	switch {
	case o.alone:
		return 0
	case isTerminal(w), rank == 0 && o.keyboard && piped:
		return promptDelay
	default:
		return forever
	}
}

// done returns a channel that is closed when all output has been written.
func (o *output) done() <-chan struct{} {
	done := make(chan struct{})
	go func() {
		o.relays.Wait()
		close(done)
	}()
	return done
}

// cutOff ends the relays with what their pipes hold now. A daemon that has left
// its rank's process group could keep a pipe open for ever.
func (o *output) cutOff() {
	if o.cut {
		return
	}
	o.cut = true
	for _, pipe := range o.pipes {
		_ = pipe.SetReadDeadline(time.Now()) // fails if the relay has ended
	}
}
