package launch

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/parley-mpi/parley/internal/wireup"
)

// openArchive returns nil unless the job is traced.
func (job Job) openArchive() (*wireup.Archive, error) {
	if job.Trace == "" {
		return nil, nil
	}
	var command []string
	for _, p := range job.Programs {
		command = append(append(command, ":"), p.Args...)
	}
	if file, err := os.Stat(job.Trace); err == nil && file.Mode().IsRegular() {
		for _, word := range command {
			if other, err := os.Stat(word); err == nil && os.SameFile(file, other) {
				return nil, fmt.Errorf("the trace would replace %s, which the command names", word)
			}
		}
	}
	if job.Title != nil {
		command = append(command[:1], job.Title...)
	}
	goroutines := 0
	if job.Goroutines {
		goroutines = job.Programs[0].Ranks
	}
	return wireup.NewArchive(job.Trace, command[1:], goroutines)
}

// withTraceError adds to the job's outcome what has gone wrong with its trace.
func withTraceError(f *Failure, err error) *Failure {
	switch {
	case err == nil:
		return f
	case f == nil:
		return asFailure(err)
	case errors.Is(err, wireup.ErrNoTrace): // the failure says why
		return f
	}
	return &Failure{f.Status, strings.TrimSpace(f.Reason + "\n" + err.Error())}
}
