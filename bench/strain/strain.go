// Strain times ranks 0 and 1 under conditions that the yardstick's twin in C
// cannot share: several sending goroutines, and a busy collector. Further ranks
// greet those two and then stay idle, which shows what they add to a poll.
//
//	parley run -n 2 go run ./bench/strain
package main

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/parley-mpi/parley/mpi"
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func received(_ mpi.Status, err error) { must(err) }

// rate returns the messages a second that so many goroutines of rank 0 send.
func rate(pair *mpi.Comm, senders int) float64 {
	const total = 1 << 20
	must(pair.Barrier())
	start := time.Now()
	var wg sync.WaitGroup
	for tag := range senders * (1 - pair.Rank()) {
		wg.Go(func() {
			for x := []int{0}; x[0] < total/senders; x[0]++ {
				must(mpi.Send(pair, x, 1, tag))
			}
		})
	}
	next, x := make([]int, senders), []int{0}
	for range total * pair.Rank() {
		status, err := mpi.Recv(pair, x, 0, mpi.AnyTag)
		if must(err); x[0] != next[status.Tag] {
			panic("a message is out of order")
		}
		next[status.Tag]++
	}
	wg.Wait()
	must(pair.Barrier())
	return total / time.Since(start).Seconds()
}

// echo returns the sorted one-way times of round trips. Rank 1 receives into a new
// buffer each time if fresh is set, and so keeps its collector busy.
func echo(pair *mpi.Comm, words, trips int, fresh bool) []time.Duration {
	times, x := make([]time.Duration, trips), make([]int, words)
	for i := range times {
		if pair.Rank() == 1 {
			if fresh {
				x = make([]int, words)
			}
			received(mpi.Recv(pair, x, 0, 0))
			x[0], x[words-1] = x[words-1], x[0]
			must(mpi.Send(pair, x, 0, 0))
			continue
		}
		x[0], x[words-1] = -i, i
		start := time.Now()
		must(mpi.Send(pair, x, 1, 0))
		received(mpi.Recv(pair, x, mpi.AnySource, 0))
		if times[i] = time.Since(start) / 2; x[0] != i {
			panic("wrong reply")
		}
	}
	slices.Sort(times)
	return times
}

func measure(pair *mpi.Comm) {
	report := func(format string, args ...any) {
		if pair.Rank() == 0 {
			fmt.Printf(format+"\n", args...)
		}
	}
	quantiles := func(what string, t []time.Duration) {
		report("%s: median %v, 99.9%% %v, longest %v", what, t[len(t)/2], t[len(t)*999/1000], t[len(t)-1])
	}
	quantiles("echo of 8 B from any source", echo(pair, 1, 200_000, false))

	var one, eight []float64
	for range 5 {
		one, eight = append(one, rate(pair, 1)), append(eight, rate(pair, 8))
	}
	slices.Sort(one)
	slices.Sort(eight)
	report("million messages a second: %.1f from one goroutine, %.1f from eight", one[2]/1e6, eight[2]/1e6)

	quantiles("echo of 128 KiB", echo(pair, 16<<10, 20_000, false))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	times := echo(pair, 16<<10, 20_000, true)
	runtime.ReadMemStats(&after)
	cycles, err := mpi.BcastValue(pair, after.NumGC-before.NumGC, 1)
	must(err)
	quantiles(fmt.Sprintf("the same with new buffers, and %d collections", cycles), times)
}

func main() {
	mpi.Main(func(world *mpi.Comm) error {
		for busy := range 2 {
			must(mpi.Send(world, []byte{}, busy, 0))
		}
		for i := 0; i < world.Size() && world.Rank() < 2; i++ {
			received(mpi.Recv(world, []byte{}, i, 0))
		}
		pair, err := world.Split(min(world.Rank()/2, 1), 0)
		if err == nil && world.Rank() < 2 {
			measure(pair)
		}
		return err
	})
}
