package mpi

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/deadlock"
	"github.com/parley-mpi/parley/internal/wireup"
)

// Main runs f as this process's part of the job that its environment describes,
// or as a job of one rank if there is no launcher. It returns when every rank's
// f has returned nil. An error or a panic in any rank ends all the job's
// processes, with a message and a non-zero status.
func Main(f func(world *Comm) error) { Options{}.Main(f) }

// Main is [Main] with these options.
func (o Options) Main(f func(world *Comm) error) {
	job, err := wireup.Join()
	if err != nil {
		fmt.Fprintln(os.Stderr, "parley:", err)
		os.Exit(1)
	}
	members, err := o.join(job)
	if err != nil {
		job.Abort(job.Rank, 1, err.Error())
	}
	each(members, func(m *member) {
		labelGoroutine(job, m.rank)
		m.perform(f)
	})
}

// join starts the ranks that this process runs. The last of them to finalize
// leaves the job.
func (o Options) join(job *wireup.Job) ([]*member, error) {
	if err := startProfiling(job); err != nil {
		return nil, err
	}
	if job.ProfileDir != "" {
		endOnSignal(job)
	}
	conclude, unasked := func() {}, o.Simulation.Machine == ""
	o = o.with(wireup.Settings{Strict: job.Strict, DeadlockTimeout: job.DeadlockTimeout, Simulation: job.Simulation})
	seats, err := o.seatsIn(job)
	if err != nil {
		return nil, err
	}
	if seats[0].sim != nil && unasked {
		conclude = announce(&seats[0])
	}
	var (
		left atomic.Int64
		stop func()
	)
	for i := range seats {
		if job.Trace != nil {
			seats[i].spool = job.Trace.Spools[i]
		}
		seats[i].abort = func(f *failure) { job.Abort(f.rank, f.status, f.cause.Error()) }
		seats[i].leave = func() error {
			if left.Add(1) < int64(len(seats)) {
				return nil
			}
			stop()
			conclude()
			return job.Leave()
		}
	}
	seats[0].describeSimulation(job.Trace)
	members, watchdog := takeSeats(seats, o)
	job.OnTimeout(func() string { return deadlock.Report(watchdog.Pictures()) })
	stopReporting := reportOnQuit(watchdog, job.PrepareExit)
	stop = func() {
		stopReporting()
		watchdog.Stop()
	}
	return members, nil
}

// seatsIn returns the seats of the ranks that this process runs.
func (o Options) seatsIn(job *wireup.Job) ([]seat, error) {
	switch simulated := o.Simulation.Machine != ""; {
	case simulated && !job.Goroutines && job.Size > 1:
		return nil, errors.New("a simulation runs in one process, and this job has several: start it with parley run --simulate")
	case simulated:
		return o.Simulation.seats(job.Size)
	case job.Goroutines:
		return goroutineSeats(job.Size), nil
	}
	s, err := processSeat(job)
	return []seat{s}, err
}

// Init joins the job as [Main] does, for a program that keeps its own flow of
// control, and so cannot be run as goroutines. It may be called once.
func Init() (world *Comm, err error) {
	job, err := wireup.Join()
	if err == nil && job.Simulation.Machine != "" {
		err = errUnsimulable
	} else if err == nil && job.Goroutines && job.Size > 1 {
		err = errors.New("only a program that calls mpi.Main can run as goroutines")
	}
	var members []*member
	if err == nil {
		members, err = Options{}.join(job)
	}
	if err != nil {
		return nil, world.failed("Init", err)
	}
	members[0].goroutine.Store(int64(deadlock.Self()))
	return members[0].world, nil
}

// Abort ends the whole job, whichever communicator it is called on, and does
// not return. The job's exit status is the low byte of status, or 1 if that is
// 0. Under [Run] it ends the calling goroutine, and Run returns an error whose
// method ExitStatus() int gives the status.
func (c *Comm) Abort(status int) {
	c.member.abort(&failure{rank: c.member.rank, status: status, cause: fmt.Errorf("called Abort(%d)", status)})
	runtime.Goexit()
}

// A failure is the reason why a job has ended.
type failure struct {
	rank, status int
	cause        error
}

// wholeJob is the rank of a failure that is no one rank's.
const wholeJob = -1

func (f *failure) Error() string {
	if f.rank == wholeJob {
		return f.cause.Error()
	}
	return fmt.Sprintf("rank %d: %v", f.rank, f.cause)
}

func (f *failure) ExitStatus() int { return f.status }

func (f *failure) Unwrap() error { return f.cause }

// perform runs f and finalizes, or aborts the job.
func (m *member) perform(f func(*Comm) error) {
	m.goroutine.Store(int64(deadlock.Self()))
	m.guard(func() error {
		if m.sim != nil {
			m.sim.Leave()
		}
		if err := f(m.world); err != nil || m.finalized.Load() {
			return err
		}
		return m.finalize()
	})
}

// guard runs f, and aborts the job unless it returns nil.
func (m *member) guard(f func() error) {
	outcome := &failure{rank: m.rank, status: 1, cause: errors.New("its goroutine exited without returning")}
	defer func() {
		if v := recover(); v != nil {
			outcome.status, outcome.cause = 2, panicked(v) // Go's own status for a panic
		}
		if outcome.cause != nil {
			m.abort(outcome)
		}
	}()
	outcome.cause = f()
}

func panicked(v any) error {
	if err, ok := v.(error); ok {
		return fmt.Errorf("panic: %w\n\n%s", err, debug.Stack())
	}
	return fmt.Errorf("panic: %v\n\n%s", v, debug.Stack())
}
