package mpitest

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/parley-mpi/parley/mpi"
)

// These are the exit statuses of a job whose rank has already said why it ends.
const (
	skipStatus  = 77
	fatalStatus = 78
)

// A job passes on to the test what its ranks report, for as long as it lasts.
// Once one rank has ended it, the others' complaints are only echoes.
type job struct {
	testing.TB

	mu             sync.Mutex
	failed, silent bool
	echoes         []string // complaints of an aborted job, which may be another
}

func (j *job) silence() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.silent = true
}

// end reports whether a rank has failed, given the job's own error.
func (j *job) end(err error) (failed bool) {
	j.Helper()
	if j.silence(); err != nil {
		return j.failed
	}
	for _, text := range j.echoes {
		j.Logf("%s", text)
		j.Fail()
	}
	return j.failed || len(j.echoes) > 0
}

// body returns f as the function of a rank.
func (j *job) body(f func(testing.TB, *mpi.Comm)) func(*mpi.Comm) error {
	return func(world *mpi.Comm) error {
		returned := false
		defer func() {
			if !returned {
				j.silence()
			}
		}()
		f(&rank{TB: j.TB, job: j, world: world}, world)
		returned = true
		return nil
	}
}

// A rank is the testing.TB of one.
type rank struct {
	testing.TB
	job   *job
	world *mpi.Comm
}

// stop ends the job, and the calling goroutine, which may be any of the rank's.
func (r *rank) stop(status int) {
	r.job.silence()
	r.world.Abort(status)
}

func (r *rank) report(fail bool, text string) {
	r.Helper()
	r.job.mu.Lock()
	defer r.job.mu.Unlock()
	switch text = fmt.Sprintf("rank %d: %s", r.world.Rank(), strings.TrimSuffix(text, "\n")); {
	case r.job.silent:
	case !fail:
		r.TB.Logf("%s", text)
	case strings.Contains(text, mpi.ErrAborted.Error()):
		r.job.echoes = append(r.job.echoes, text)
	default:
		r.job.failed = true
		r.TB.Logf("%s", text)
		r.TB.Fail()
	}
}

func (r *rank) Log(args ...any)   { r.Helper(); r.report(false, fmt.Sprintln(args...)) }
func (r *rank) Error(args ...any) { r.Helper(); r.report(true, fmt.Sprintln(args...)) }
func (r *rank) Fatal(args ...any) { r.Helper(); r.Error(args...); r.stop(fatalStatus) }
func (r *rank) Skip(args ...any)  { r.Helper(); r.Log(args...); r.stop(skipStatus) }

func (r *rank) Logf(format string, args ...any) { r.Helper(); r.Log(fmt.Sprintf(format, args...)) }
func (r *rank) Errorf(format string, args ...any) {
	r.Helper()
	r.Error(fmt.Sprintf(format, args...))
}
func (r *rank) Fatalf(format string, args ...any) {
	r.Helper()
	r.Fatal(fmt.Sprintf(format, args...))
}
func (r *rank) Skipf(format string, args ...any) { r.Helper(); r.Skip(fmt.Sprintf(format, args...)) }

func (r *rank) Fail()    { r.Helper(); r.Error("failed") }
func (r *rank) FailNow() { r.Helper(); r.Fatal("failed") }
func (r *rank) SkipNow() { r.stop(skipStatus) }
