package mpi

import (
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/parley-mpi/parley/internal/transport/shm"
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
func Run(n int, f func(world *Comm) error) error {
	if n < 1 || n > maxGoroutineRanks {
		return (*Comm)(nil).failed("Run", fmt.Errorf("%w: a job has 1 to %d ranks, not %d", ErrArg, maxGoroutineRanks, n))
	}
	return runSeats(goroutineSeats(n), f, nil)
}

func goroutineSeats(n int) []seat {
	seats, crowded := make([]seat, n), n > min(runtime.GOMAXPROCS(0), runtime.NumCPU())
	for rank, endpoint := range shm.NewHeap(n) {
		seats[rank] = seat{rank: rank, size: n, endpoint: endpoint, goroutines: true, crowded: crowded}
	}
	return seats
}

// runSeats runs f in each seat. The first failure goes to exit, if there is one.
func runSeats(seats []seat, f func(*Comm) error, exit func(*failure)) error {
	var (
		worlds = make([]*Comm, len(seats))
		first  *failure
		once   sync.Once
		ended  = make(chan struct{})
		end    = sync.OnceFunc(func() { close(ended) })
	)
	abort := func(cause *failure) {
		once.Do(func() {
			if first = cause; exit != nil {
				exit(cause)
			}
			for _, world := range worlds {
				world.engine.Halt()
			}
			for _, world := range worlds {
				world.engine.Stop(fmt.Errorf("%w by rank %d", ErrAborted, cause.rank))
			}
			time.AfterFunc(straggling, end)
		})
	}
	for rank, s := range seats {
		s.abort = abort
		worlds[rank] = s.take()
	}
	var ranks sync.WaitGroup
	for _, world := range worlds {
		ranks.Go(func() { world.member.perform(f) })
	}
	go func() {
		ranks.Wait()
		end()
	}()
	<-ended
	if once.Do(func() {}); first != nil {
		return first
	}
	return nil
}
