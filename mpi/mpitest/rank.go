package mpitest

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/parley-mpi/parley/mpi"
)

// These end a job whose rank has already said why.
var (
	errFatal   = errors.New("the test has failed")
	errSkipped = errors.New("the test was skipped")
)

// A job passes on to the test what its ranks report, for as long as it lasts.
// Once one rank has ended it, the others' complaints are only echoes.
type job struct {
	testing.TB

	mu             sync.Mutex
	failed, silent bool
}

// end reports whether a rank has failed.
func (j *job) end() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.silent = true
	return j.failed
}

// body returns f as the function of a rank.
func (j *job) body(f func(testing.TB, *mpi.Comm)) func(*mpi.Comm) error {
	return func(world *mpi.Comm) error {
		r := &rank{TB: j.TB, job: j, world: world}
		defer func() {
			if r.verdict == nil && !r.returned { // a panic
				j.end()
			}
		}()
		r.run(f)
		return r.verdict
	}
}

// A rank is the testing.TB of one.
type rank struct {
	testing.TB
	job      *job
	world    *mpi.Comm
	verdict  error
	returned bool
}

// run calls f, and returns also if f calls FailNow or SkipNow.
func (r *rank) run(f func(testing.TB, *mpi.Comm)) {
	defer func() {
		if r.verdict != nil {
			_ = recover() // the value is the verdict
		}
	}()
	f(r, r.world)
	r.returned = true
}

func (r *rank) stop(verdict error) {
	r.job.end()
	r.verdict = verdict
	panic(verdict)
}

func (r *rank) report(fail bool, text string) {
	r.TB.Helper()
	r.job.mu.Lock()
	defer r.job.mu.Unlock()
	if r.job.silent || strings.Contains(text, mpi.ErrAborted.Error()) {
		return
	}
	if r.TB.Logf("rank %d: %s", r.world.Rank(), strings.TrimSuffix(text, "\n")); fail {
		r.job.failed = true
		r.TB.Fail()
	}
}

func (r *rank) Log(args ...any)   { r.TB.Helper(); r.report(false, fmt.Sprintln(args...)) }
func (r *rank) Error(args ...any) { r.TB.Helper(); r.report(true, fmt.Sprintln(args...)) }
func (r *rank) Fatal(args ...any) { r.TB.Helper(); r.Error(args...); r.stop(errFatal) }
func (r *rank) Skip(args ...any)  { r.TB.Helper(); r.Log(args...); r.stop(errSkipped) }

func (r *rank) Logf(format string, args ...any) { r.TB.Helper(); r.Log(fmt.Sprintf(format, args...)) }
func (r *rank) Errorf(format string, args ...any) {
	r.TB.Helper()
	r.Error(fmt.Sprintf(format, args...))
}
func (r *rank) Fatalf(format string, args ...any) {
	r.TB.Helper()
	r.Fatal(fmt.Sprintf(format, args...))
}
func (r *rank) Skipf(format string, args ...any) { r.TB.Helper(); r.Skip(fmt.Sprintf(format, args...)) }

func (r *rank) Fail()    { r.TB.Helper(); r.Error("failed") }
func (r *rank) FailNow() { r.TB.Helper(); r.Fatal("failed") }
func (r *rank) SkipNow() { r.stop(errSkipped) }
