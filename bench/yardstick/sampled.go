//go:build unix

package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/parley-mpi/parley/mpi"
)

// The cases whose calls are timed one by one.

// tail returns half of one round trip.
func (r *runner) tail(n int) float64 {
	start := r.world.Wtime()
	r.echo(n)
	return (r.world.Wtime() - start) / 2
}

// overlap returns the time that rank 0 loses to a receive which it starts before
// 200 µs of computing: in its calls, and whenever it is kept from reading the clock.
func (r *runner) overlap(n int) float64 {
	must(r.world.Barrier())
	if r.rank == 1 {
		must(mpi.Send(r.world, r.out[:n], 0, 0))
		return 0
	}
	start := time.Now()
	request := mpi.Irecv(r.world, r.in[:n], 1, 0)
	last := time.Since(start)
	lost := last
	for last.Seconds() < 200e-6*r.stretch {
		now := time.Since(start)
		if now-last > time.Microsecond {
			lost += now - last
		}
		last = now
	}
	received(request.Wait())
	return (lost + time.Since(start) - last).Seconds()
}

// sample makes each batch a quantile of what so many calls of op return on rank 0.
func (r *runner) sample(name string, op func(int) float64, bytes, calls int, quantile float64) {
	if !r.wanted(name) {
		return
	}
	n, seconds, before := bytes/8, make([]float64, calls), 0.0
	for batch := -1; batch < batches; batch++ {
		r.verified++
		for i := range n {
			r.out[i] = r.value(r.rank, i)
		}
		for i := range seconds {
			seconds[i] = op(n)
		}
		for i := 0; r.rank == 0 && i < n; i++ {
			if r.in[i] != r.value(1, i) {
				panic(fmt.Sprintf("wrong data in %s at element %d", name, i))
			}
		}
		after := r.timer.CoreDistance()
		if slices.Sort(seconds); r.rank == 0 && batch >= 0 {
			fmt.Printf("%s 2 %d %.1f %.0f %.0f\n", name, bytes, seconds[int(quantile*float64(calls))]*1e9, before, after)
		}
		before = after
	}
}
