package launch

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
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

// sinks returns where a process's streams lead. One serves for both if it can,
// which keeps their order.
func (o *output) sinks() []*sink { return slices.Compact([]*sink{o.stdout, o.stderr}) }

// outlets returns a writer for each stream of each of the ranks.
func (o *output) outlets(ranks []int) [][]io.WriteCloser {
	outlets := make([][]io.WriteCloser, len(ranks))
	for i, rank := range ranks {
		for _, to := range o.sinks() {
			lines := &lineWriter{sink: to, patience: o.patience(rank, to.w)}
			if o.label {
				lines.label = fmt.Sprintf("[%d] ", rank)
			}
			outlets[i] = append(outlets[i], lines)
		}
	}
	return outlets
}

// notice writes a line of the launcher's own.
func (o *output) notice(text string) { fmt.Fprintln(&lineWriter{sink: o.stderr}, "parley:", text) }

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
