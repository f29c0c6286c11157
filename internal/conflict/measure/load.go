package measure

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/parley-mpi/parley/internal/bench/node"
	"github.com/parley-mpi/parley/internal/hostmem"
	"github.com/parley-mpi/parley/internal/kernel/huge"
	"github.com/parley-mpi/parley/internal/launch"
	"github.com/parley-mpi/parley/internal/report/page"
)

const (
	lineWords = 8 // in a cache line
	// burstWords is what a thread of the load moves between two looks at the clock.
	burstWords = 32 << 10
	// idle is the strength of a load that sleeps.
	idle = -1
	// settle is how long a change of the load takes to reach the caches.
	settle = 3 * time.Millisecond
)

// sizes returns the bytes of the latency probe's buffer, and of that of each thread of the load.
// Both are far beyond the caches. It fails if there is not room for them and as much again.
func sizes(threads int) (probe, part int, err error) {
	const least = 256 << 20
	cache := node.LastCache()
	probe, part = max(cache.Beyond(1), least), max(cache.Beyond(threads), least/threads)
	available, err := hostmem.Available()
	if needed := probe + threads*part; err == nil && available < 2*needed {
		err = fmt.Errorf("the load and the probe of latency take %s, which is over half of the %s of memory that is available",
			page.Quantity(float64(needed), "B"), page.Quantity(float64(available), "B"))
	}
	return probe, part, err
}

// A load is a thread on each of some CPUs, which reads and writes a large buffer of its own.
type load struct {
	strength atomic.Int64
	orders   []chan struct{} // wake the threads; closing them ends the threads
	threads  sync.WaitGroup
}

func startLoad(cpus []int, bytes int) (*load, error) {
	l := new(load)
	l.strength.Store(idle)
	started := make(chan error)
	for _, cpu := range cpus {
		orders := make(chan struct{}, 1)
		l.orders = append(l.orders, orders)
		l.threads.Go(func() {
			err := launch.OnCPUs([]int{cpu}, func() error {
				buffer := huge.Make[float64]((bytes/8/burstWords + 1) * burstWords)
				dirty(buffer)
				started <- nil
				for range orders {
					l.work(buffer)
				}
				return nil
			})
			if err != nil {
				started <- err
			}
		})
	}
	var err error
	for range cpus {
		err = errors.Join(err, <-started)
	}
	if err != nil {
		l.stop()
		return nil, err
	}
	return l, nil
}

// work alternates bursts of traffic with spinning, until the load is set to idle.
func (l *load) work(buffer []float64) {
	for at := 0; ; at = (at + burstWords) % len(buffer) {
		strength := time.Duration(l.strength.Load())
		for strength == 0 {
			strength = time.Duration(l.strength.Load())
		}
		if strength == idle {
			return
		}
		start := time.Now()
		dirty(buffer[at:][:burstWords])
		for period := time.Since(start) * 100 / strength; time.Since(start) < period; {
		}
	}
}

// dirty changes a word of each cache line, which makes memory deliver the line and later take it back.
func dirty(buffer []float64) {
	for i := 0; i < len(buffer); i += lineWords {
		buffer[i]++
	}
}

// set changes the strength, and returns when the change has taken effect.
func (l *load) set(strength int) {
	l.strength.Store(int64(strength))
	for _, orders := range l.orders {
		select {
		case orders <- struct{}{}:
		default:
		}
	}
	for start := time.Now(); time.Since(start) < settle; { // a core that sleeps would start its run cold
	}
}

func (l *load) stop() {
	l.strength.Store(idle)
	for _, orders := range l.orders {
		close(orders)
	}
	l.threads.Wait()
}
