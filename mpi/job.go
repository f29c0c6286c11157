package mpi

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/parley-mpi/parley/internal/transport/shm"
	"github.com/parley-mpi/parley/internal/wireup"
)

// Main runs f as this process's part of the job that its environment describes,
// or as a job of one rank if there is no launcher. It returns when every rank's
// f has returned nil. An error or a panic in any rank ends all the job's
// processes, with a message and a non-zero status.
func Main(f func(world *Comm) error) {
	job, err := wireup.Join()
	if err != nil {
		fmt.Fprintln(os.Stderr, "parley:", err)
		os.Exit(1)
	}
	abort := aborter(job)
	if job.Goroutines {
		_ = runSeats(goroutineSeats(job.Size), f, abort) // a failure never gets this far
		if err := job.Leave(); err != nil {
			abort(&failure{status: 1, cause: err})
		}
		return
	}
	s, err := processSeat(job)
	if err != nil {
		abort(&failure{rank: job.Rank, status: 1, cause: err})
	}
	s.take().member.perform(f)
}

// Init joins the job as [Main] does, for a program that keeps its own flow of
// control, and so cannot be run as goroutines. It may be called once.
func Init() (world *Comm, err error) {
	job, err := wireup.Join()
	if err == nil && job.Goroutines && job.Size > 1 {
		err = errors.New("only a program that calls mpi.Main can run as goroutines")
	}
	var s seat
	if err == nil {
		s, err = processSeat(job)
	}
	if err != nil {
		return nil, world.failed("Init", err)
	}
	return s.take(), nil
}

// Finalize leaves the job that [Init] joined, once every rank has called it.
// A rank that exits without it fails the job.
func Finalize(world *Comm) error {
	if world == nil {
		return world.failed("Finalize", world.check())
	}
	return world.member.finalize()
}

// Abort ends the whole job, whichever communicator it is called on, and does
// not return. The job's exit status is the low byte of status, or 1 if that is
// 0. Under [Run] it ends the calling goroutine, and Run returns an error.
func (c *Comm) Abort(status int) {
	c.member.abort(&failure{rank: c.member.rank, status: status, cause: fmt.Errorf("called Abort(%d)", status)})
	runtime.Goexit()
}

// A failure is the reason why a job has ended.
type failure struct {
	rank, status int
	cause        error
}

func (f *failure) Error() string { return fmt.Sprintf("rank %d: %v", f.rank, f.cause) }
func (f *failure) Unwrap() error { return f.cause }

func aborter(job *wireup.Job) func(*failure) {
	return func(f *failure) { job.Abort(f.rank, f.status, f.cause.Error()) }
}

func processSeat(job *wireup.Job) (s seat, err error) {
	s = seat{rank: job.Rank, size: job.Size, crowded: job.Size > job.Cores, abort: aborter(job), leave: job.Leave}
	if job.Size == 1 {
		s.endpoint = shm.NewHeap(1)[0]
	} else if s.endpoint, s.arena, err = shm.Attach(job.Memory, job.Rank, job.Size); err != nil {
		return s, err
	}
	// The ranks share the cores, unless the user has said otherwise. With one
	// P, the engine's helper would have to wait for the program's preemption.
	procs := runtime.GOMAXPROCS(0)
	if job.Size > 1 && os.Getenv("GOMAXPROCS") == "" {
		procs = min(procs, job.Cores/job.Size)
	}
	if procs = max(procs, 2); procs != runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(procs)
	}
	return s, nil
}

// perform runs f and finalizes, or aborts the job.
func (m *member) perform(f func(*Comm) error) {
	outcome := &failure{rank: m.rank, status: 1, cause: errors.New("its goroutine exited without returning")}
	defer func() {
		if v := recover(); v != nil {
			outcome.status, outcome.cause = 2, panicked(v) // Go's own status for a panic
		}
		if outcome.cause != nil {
			m.abort(outcome)
		}
	}()
	if outcome.cause = f(m.world); outcome.cause == nil && !m.finalized.Load() {
		outcome.cause = m.finalize()
	}
}

func panicked(v any) error {
	if err, ok := v.(error); ok {
		return fmt.Errorf("panic: %w\n\n%s", err, debug.Stack())
	}
	return fmt.Errorf("panic: %v\n\n%s", v, debug.Stack())
}
