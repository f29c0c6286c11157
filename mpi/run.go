package mpi

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/transport/shm"
	"github.com/parley-mpi/parley/internal/wireup"
)

// maxGoroutineRanks is the size of the largest job that Run accepts.
const maxGoroutineRanks = 1 << 16

// straggling is how long a failed Run waits for ranks that are busy elsewhere.
const straggling = 2 * time.Second

// Run runs f on n ranks, each a goroutine, and returns when all have. N is at
// most 65,536.
//
// If a rank returns an error, panics or aborts, the calls of the others fail
// with [ErrAborted], and Run returns the first rank's error. It abandons ranks
// that have not returned two seconds later.
func Run(n int, f func(world *Comm) error) error { return Options{}.Run(n, f) }

// Run is [Run] with these options.
func (o Options) Run(n int, f func(world *Comm) error) error {
	if n < 1 || n > maxGoroutineRanks {
		return localError("Run", fmt.Errorf("%w: a job has 1 to %d ranks, not %d", ErrArg, maxGoroutineRanks, n))
	}
	settings, err := wireup.ReadSettings()
	if err != nil {
		return localError("Run", err)
	}
	simulation := o.with(settings).Simulation
	if simulation.Machine == "" {
		return o.runSeats(goroutineSeats(n), f)
	}
	seats, err := simulation.seats(n)
	if err != nil {
		return localError("Run", err)
	}
	return o.runSeats(seats, f)
}

func goroutineSeats(n int) []seat {
	return seatsOnCores(n, min(runtime.GOMAXPROCS(0), runtime.NumCPU()))
}

func seatsOnCores(n, cores int) []seat {
	seats, turns := make([]seat, n), make([]engine.Turns, min(n, cores))
	cache := engine.CoreCache()
	for rank, endpoint := range shm.NewHeap(n) {
		seats[rank] = seat{rank: rank, size: n, endpoint: endpoint, goroutines: true, crowded: n > cores, cache: cache}
		if n > cores {
			crowd := endpoint.Crowd(cores)
			seats[rank].crowd, seats[rank].turns = crowd, &turns[crowd.Core]
		}
	}
	return seats
}

func (o Options) runSeats(seats []seat, f func(*Comm) error) error {
	settings, err := wireup.ReadSettings()
	if err != nil {
		return localError("Run", err)
	}
	recording, err := settings.Record(len(seats))
	if err != nil {
		return localError("Run", err)
	}
	var (
		members []*member
		seated  = make(chan struct{})
		first   *failure
		once    sync.Once
		ended   = make(chan struct{})
		end     = sync.OnceFunc(func() { close(ended) })
	)
	abort := func(cause *failure) {
		once.Do(func() {
			<-seated
			first = cause
			stopAll(members, cause.rank)
			time.AfterFunc(straggling, end)
		})
	}
	for i := range seats {
		if seats[i].abort = abort; recording != nil {
			seats[i].spool = recording.Spools[i]
		}
	}
	seats[0].describeSimulation(recording)
	members, watchdog := takeSeats(seats, o.with(settings))
	defer watchdog.Stop()
	close(seated)

	go func() {
		defer end()
		each(members, func(m *member) { m.perform(f) })
	}()
	<-ended
	once.Do(func() {})
	if err = localError("Run", recording.Close()); first != nil && err != nil {
		return errors.Join(first, err)
	} else if first != nil {
		return first
	}
	return err
}

// stopAll fails the calls of every rank.
func stopAll(members []*member, culprit int) {
	err := ErrAborted
	if culprit != wholeJob {
		err = fmt.Errorf("%w by rank %d", ErrAborted, culprit)
	}
	for _, m := range members {
		m.recorder.Freeze()
		m.engine.Halt()
	}
	for _, m := range members {
		m.engine.Stop(err)
	}
}
