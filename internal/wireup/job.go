// Package wireup tells a process which rank of which job it is, and keeps it
// in touch with the others until it finalizes.
//
// A rank calls [Join], which connects it to the [Server] of its machine. That
// hands out shared memory and watches the ranks. The servers are connected to
// the job's [Hub], which makes the key and knows where every rank is.
//
// Under parley run, the launcher runs these and acts on the servers' events.
// Under any other, the ranks do so themselves, as a meeting describes.
package wireup

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/parley-mpi/parley/internal/transport/site"
)

// The most ranks on one machine, and in a job of several machines.
const (
	MaxRanks    = 4096
	MaxJobRanks = 1 << 16
)

// TimeoutStatus is the exit status of a job that ran out of time, as in
// timeout(1).
const TimeoutStatus = 124

// A Job is one process's view of the job that it belongs to.
type Job struct {
	// Rank and Size place this process in the job. With Goroutines, Rank is 0
	// and Size is the number of goroutine ranks.
	Rank, Size int
	// Goroutines says that this one process runs all the ranks.
	Goroutines bool
	// Hosts gives each rank's host: a set of ranks that share Memory. They are
	// numbered from 0 in the order of their lowest ranks. It is nil if there
	// is just one, and so is Network.
	Hosts   []int32
	Network *Network
	// Site, if not nil, joins the hosts in place of Network. InPlace is as in [Settings].
	Site    site.Library
	InPlace bool
	// Cores is the number of cores that the ranks of this machine share, and
	// Neighbours the number of those ranks.
	Cores, Neighbours int
	// Crowded says that some machine has more ranks than cores. It is the same
	// on every rank.
	Crowded bool
	// Memory is a file that the ranks of this host share. It starts empty and
	// cannot shrink. It is nil if the rank is alone there or Goroutines is
	// set. The caller may close it.
	Memory *os.File
	// Strict, DeadlockTimeout and ProfileDir are as in [Settings]. The
	// directory exists.
	Strict          bool
	DeadlockTimeout time.Duration
	ProfileDir      string
	Simulation      Simulation
	// Trace is nil unless the job is traced.
	Trace *Recording

	failure             int // if not 0, the exit status if the job fails
	onTimeout           atomic.Pointer[func() string]
	onEnd               atomic.Pointer[func() error]
	prepared, adjourned sync.Once
	store               store        // of another launcher, if it has one
	steward             *steward     // if this rank leads its machine
	finishTrace         func() error // of a job with a Site, if it is traced
	exiting             sync.Mutex   // never released

	mu       sync.Mutex  // guards the fields below; Abort never releases it
	link     *link       // nil if the process is alone, and after Leave
	deadline *time.Timer // nil without a time limit
}

// Join joins the job that the environment describes. With no launcher, the job
// is this process alone. Under parley run it waits for a rank of each host at
// most, and under another launcher for all ranks.
//
// Join removes the rank's identity from the environment, so that a child
// process is not taken for the rank. A rank can join only once. From its
// admission until Leave, the process exits if the job fails or its server
// vanishes.
func Join() (*Job, error) { return JoinFailingWith(0) }

// JoinFailingWith is Join for a program whose exit statuses have their own meanings.
// If the job fails, the process exits with the given one, unless that is 0.
func JoinFailingWith(status int) (*Job, error) {
	settings, err := ReadSettings()
	if err != nil {
		return nil, err
	}
	if err := settings.Check(); err != nil {
		return nil, err
	}
	id, err := takeIdentity(settings)
	if err != nil {
		return nil, err
	}
	// A child that is a job of its own would overwrite this one's profiles and trace.
	if err := errors.Join(settings.PrepareProfileDir(), os.Unsetenv(envProfileDir), os.Unsetenv(envTrace)); err != nil {
		return nil, err
	}
	id.failure = status
	return joinAs(id, settings)
}

func joinAs(id identity, settings Settings) (*Job, error) {
	j := &Job{
		Rank: id.rank, Size: id.size, Goroutines: id.goroutines, Site: id.site, InPlace: settings.InPlace,
		Strict: settings.Strict, DeadlockTimeout: settings.DeadlockTimeout, ProfileDir: settings.ProfileDir, failure: id.failure,
		Simulation: settings.Simulation,
	}
	if err := j.join(id, settings); err != nil {
		return nil, fmt.Errorf("rank %d cannot join its job: %w", id.rank, err)
	}
	if settings.Timeout > 0 {
		j.deadline = time.AfterFunc(settings.Timeout, func() {
			cause := fmt.Sprintf("timed out after %v\n", settings.Timeout)
			if describe := j.onTimeout.Load(); describe != nil {
				cause += (*describe)()
			}
			j.Abort(id.rank, TimeoutStatus, cause)
		})
	}
	return j, nil
}

func (j *Job) join(id identity, settings Settings) error {
	var err error
	switch {
	case id.site != nil:
		if err := j.joinSite(id, settings); err != nil {
			j.Abort(noRank, 1, err.Error())
		}
		return nil
	case id.meeting != nil:
		err = j.meet(id, settings)
	case id.socket != "":
		err = j.callLauncher(id, settings)
	case id.processes() > 1:
		return fmt.Errorf("%s is %d, but neither %s nor %s gives its rank: start the job with parley run", envSize, id.size, envRank, envIndex)
	default:
		j.Cores = UsableCores()
		j.countGoroutines()
		j.Trace, err = settings.Record(j.Size)
		return err
	}
	if err != nil {
		return err
	}
	if err := j.settle(j.link, settings); err != nil {
		j.Abort(j.Rank, 1, err.Error()) // so that what every rank finds is said once
	}
	return nil
}

func (j *Job) callLauncher(id identity, settings Settings) error {
	conn, err := dialSocket(id.socket)
	if err != nil {
		return fmt.Errorf("no launcher answers at %s=%s: %w", envSocket, id.socket, err)
	}
	j.link, err = j.greet(conn, settings, settings.terms(id.processes()))
	return err
}

// countGoroutines is for a job whose one process has all the ranks.
func (j *Job) countGoroutines() { j.Neighbours, j.Crowded = j.Size, j.Size > j.Cores }

// OnTimeout has the text that describe returns follow the cause, on a new line,
// should a job without a launcher run out of time. A launcher sends SIGQUIT.
func (j *Job) OnTimeout(describe func() string) { j.onTimeout.Store(&describe) }

// OnEnd has f called once, by the first of Leave, Abort and PrepareExit. The
// others wait for it.
func (j *Job) OnEnd(f func() error) { j.onEnd.Store(new(sync.OnceValue(f))) }

func (j *Job) end() (err error) {
	if f := j.onEnd.Load(); f != nil {
		err = (*f)()
	}
	return errors.Join(err, j.Trace.Close())
}

// PrepareExit is for a process that is about to exit in mid-job. It calls the
// function given to OnEnd, and prints any error.
func (j *Job) PrepareExit() {
	j.prepared.Do(func() {
		if err := j.end(); err != nil {
			complain(err)
		}
	})
}

// Leave records that the rank has finalized, so that its exit is no failure.
// A rank that runs a server waits for all others to leave. Later calls do nothing.
func (j *Job) Leave() error {
	if err := j.end(); err != nil {
		j.onEnd.Store(nil) // the caller reports it
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.deadline != nil {
		j.deadline.Stop()
	}
	if j.link != nil {
		j.link.finish(message{header: header{Kind: kindLeave}})
		j.link = nil
		if status := j.adjourn(0); status != 0 {
			j.exit(status)
		}
	}
	if j.Site != nil {
		j.Site.Close()
		if j.Site = nil; j.finishTrace != nil {
			return j.finishTrace()
		}
	}
	return nil
}

// Abort ends the whole job in the name of the given rank, and never returns.
// The cause, which may have several lines, is printed once however many ranks
// abort. The exit status is the low byte of status, or 1 if that is 0.
func (j *Job) Abort(rank, status int, cause string) {
	j.mu.Lock()
	j.PrepareExit()
	status = failureStatus(status)
	if j.Site != nil {
		j.Site.Abort(status, describeAbort(rank, cause))
	} else if j.link != nil {
		j.link.finish(abortMessage(rank, status, cause))
	} else {
		complain(describeAbort(rank, cause))
	}
	j.exit(status)
}

// exit ends the process of a job that has failed.
func (j *Job) exit(status int) {
	j.exiting.Lock()
	j.PrepareExit()
	os.Exit(j.adjourn(cmp.Or(j.failure, status)))
}

// UsableCores returns the number of cores that this process can keep busy,
// given its CPU affinity and its cgroup's quota. Like the Go runtime, it
// rounds a quota up, and to at least 2.
func UsableCores() int {
	current := runtime.GOMAXPROCS(0)
	runtime.SetDefaultGOMAXPROCS()
	cores := runtime.GOMAXPROCS(0)
	if cores != current {
		runtime.GOMAXPROCS(current)
	}
	return cores
}
