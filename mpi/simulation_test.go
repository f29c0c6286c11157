package mpi_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/machine"
	"github.com/parley-mpi/parley/mpi"
)

// pairs is a machine with two ranks to a host, whose eager limits are below Parley's own.
const pairs = `{"profile": 1, "name": "pairs", "ranks_per_host": 2, "flop_rate": 1e9,
	"network": {"latency": "10us", "bandwidth": "1GB/s", "overhead": "1us", "eager_bytes": 4096},
	"memory": {"latency": "1us", "bandwidth": "10GB/s", "overhead": "0.1us", "eager_bytes": 8192}}`

func declared(machine string) mpi.Options {
	return mpi.Options{Simulation: mpi.Simulation{Machine: machine, FlopRate: 1e6, Declared: true}, DeadlockTimeout: time.Nanosecond}
}

// simulate returns the time at which each rank's f returned.
func simulate(t *testing.T, o mpi.Options, n int, f func(c *mpi.Comm)) []float64 {
	t.Helper()
	ends := make([]float64, n)
	if err := o.Run(n, func(c *mpi.Comm) error {
		f(c)
		ends[c.Rank()] = c.Wtime()
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return ends
}

func wantTime(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-9*want) {
		t.Errorf("%s took %v s, want %v", what, got, want)
	}
}

func TestSimulatedEcho(t *testing.T) {
	for _, m := range machine.Builtin() {
		if m.RanksPerHost != 1 || m.Network.Rate != 0 || m.Network.Gamma != 0 {
			continue
		}
		for _, size := range []int{0, 100, 101, 5000, 64 << 10, 300_000} {
			trips := 2
			if m.Name == "ipsc860" {
				trips = 20 // enough to use up the credit of a real job
			}
			ends := simulate(t, declared(m.Name), 2, func(c *mpi.Comm) {
				message := make([]byte, size)
				for i := range 2 * trips {
					if i%2 == c.Rank() {
						must(mpi.Send(c, message, 1-c.Rank(), 0))
					} else {
						value(mpi.Recv(c, message, 1-c.Rank(), 0))
					}
				}
			})
			wantTime(t, fmt.Sprintf("on %s, a message of %d bytes", m.Name, size), ends[0]/float64(2*trips), m.Network.Time(int64(size)))
		}
	}
}

func TestSimulationRepeats(t *testing.T) {
	run := func(disturb func()) (order []int, ends []float64) {
		ends = simulate(t, declared("ethernet"), 6, func(c *mpi.Comm) {
			for round := range 10 {
				c.Compute(float64(1000*(c.Rank()%3)), disturb)
				if c.Rank() > 0 {
					must(mpi.Send(c, make([]int64, round*c.Rank()), 0, 0))
					continue
				}
				for range c.Size() - 1 {
					order = append(order, value(mpi.Recv(c, make([]int64, 100), mpi.AnySource, 0)).Source)
				}
			}
			value(mpi.AllreduceValue(c, 1, mpi.Sum))
		})
		return order, ends
	}
	order, ends := run(nil)
	otherOrder, otherEnds := run(runtime.Gosched)
	if !slices.Equal(order, otherOrder) || !slices.Equal(ends, otherEnds) {
		t.Errorf("one run gave %v and %v, and another %v and %v", order, ends, otherOrder, otherEnds)
	}
}

func TestSimulatedLoopsEnd(t *testing.T) {
	for name, wait := range map[string]func(c *mpi.Comm){
		"Test": func(c *mpi.Comm) {
			for r := mpi.Irecv(c, []byte{}, 0, 0); !value(mpi.Testall(r)); {
			}
		},
		"Iprobe": func(c *mpi.Comm) {
			for found := false; !found; {
				_, found, _ = c.Iprobe(0, 0)
			}
			value(mpi.Recv(c, []byte{}, 0, 0))
		},
	} {
		ends := simulate(t, declared("ipsc860"), 2, func(c *mpi.Comm) {
			if c.Rank() == 1 {
				wait(c)
				return
			}
			c.Compute(1e6, nil)
			must(mpi.Send(c, []byte{}, 1, 0))
		})
		wantTime(t, "a loop of "+name, ends[1], 1+74e-6)
	}
	ends := simulate(t, declared("ipsc860"), 2, func(c *mpi.Comm) {
		for c.Wtime() < 0.5 {
		}
	})
	if ends[0] > 0.501 {
		t.Errorf("a loop on Wtime went on until %v s, want 0.5", ends[0])
	}
}

func TestSimulatedOverlap(t *testing.T) {
	const broadcast = 3 * 0.36 // down three levels, at 0.36 s for each megabyte
	ends := simulate(t, declared("ipsc860"), 8, func(c *mpi.Comm) {
		r := mpi.Ibcast(c, make([]byte, 1e6), 0)
		c.Compute(2e6, nil)
		value(r.Wait())
	})
	if end := slices.Max(ends); end <= 2 || end > 2+broadcast/2 {
		t.Errorf("a broadcast beside 2 s of computation ended after %v s", end)
	}
}

func TestSimulatedMessagesAreTakenInAsTheyCome(t *testing.T) {
	ends := simulate(t, declared("ipsc860"), 3, func(c *mpi.Comm) {
		if c.Rank() == 0 {
			must(mpi.Waitall(mpi.Irecv(c, []byte{}, 2, 0), mpi.Irecv(c, []byte{}, 1, 0)))
			return
		}
		c.Compute(1e6*float64(c.Rank()), nil)
		must(mpi.Send(c, []byte{}, 0, 0))
	})
	wantTime(t, "a wait for two messages", ends[0], 2+74e-6)
}

func TestSimulatedSendsAreBufferedIfNeedBe(t *testing.T) {
	simulate(t, declared("ipsc860"), 2, func(c *mpi.Comm) {
		message := slices.Repeat([]int{c.Rank()}, 1000)
		must(mpi.Send(c, message, 1-c.Rank(), 0))
		clear(message)
		if value(mpi.Recv(c, message, 1-c.Rank(), 0)); message[999] != 1-c.Rank() {
			t.Errorf("rank %d got %d", c.Rank(), message[999])
		}
	})
}

func TestSimulatedRanksMayBlockElsewhere(t *testing.T) {
	for _, o := range []mpi.Options{declared("hlan"), {Simulation: mpi.Simulation{Machine: "hlan"}}} {
		o.DeadlockTimeout = 0
		baton := make(chan int)
		simulate(t, o, 2, func(c *mpi.Comm) {
			peer := 1 - c.Rank()
			if c.Rank() == 0 {
				must(mpi.Send(c, []int{<-baton}, 1, 0))
			} else {
				time.Sleep(time.Millisecond)
				baton <- 7
				<-mpi.Irecv(c, []int{0}, 0, 0).Done()
			}
			var workers sync.WaitGroup
			for tag := 1; tag < 4; tag++ {
				workers.Go(func() {
					got := []int{0}
					if value(mpi.Sendrecv(c, []int{tag}, peer, tag, got, peer, tag)); got[0] != tag {
						t.Errorf("tag %d brought %d", tag, got[0])
					}
				})
			}
			workers.Wait()
			ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
			defer cancel()
			if _, err := mpi.Recv(c.WithContext(ctx), []int{0}, peer, 9); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("a receive with a deadline gave %v", err)
			}
		})
	}
}

func TestSimulatedRankMaySpinOnMemory(t *testing.T) {
	var flag atomic.Bool
	simulate(t, mpi.Options{Simulation: mpi.Simulation{Machine: "hlan"}}, 2, func(c *mpi.Comm) {
		if c.Rank() == 1 {
			flag.Store(true)
		}
		for must(c.Self().Barrier()); !flag.Load(); {
		}
	})
}

func TestMeasuredComputation(t *testing.T) {
	// Each rank computes alone, so its time is within the real time that it saw pass.
	simulate(t, mpi.Options{Simulation: mpi.Simulation{Machine: "hlan", CPUSpeed: 0.01}}, 8, func(c *mpi.Comm) {
		must(c.Barrier())
		began, start := time.Now(), c.Wtime()
		for x := 0; x < 5e6; x++ {
			runtime.KeepAlive(x)
		}
		if simulated := c.Wtime() - start; simulated < 100*10e-6 || simulated > 101*time.Since(began).Seconds() {
			t.Errorf("a loop took %v s on a processor 100 times slower, and at most %v here", simulated, time.Since(began))
		}
	})
}

func TestComputationBeforeTheFirstCallCounts(t *testing.T) {
	ends := simulate(t, mpi.Options{Simulation: mpi.Simulation{Machine: "hlan", CPUSpeed: 1}}, 2, func(*mpi.Comm) {
		for x := 0; x < 2e7; x++ {
			runtime.KeepAlive(x)
		}
	})
	if slices.Min(ends) == 0 {
		t.Errorf("the ranks computed until %v s", ends)
	}
}

func TestSimulatedFailures(t *testing.T) {
	wait := func(c *mpi.Comm) error {
		_, err := mpi.Recv(c, []int{0}, mpi.AnySource, 5)
		return err
	}
	for want, culprit := range map[string]func(*mpi.Comm) error{
		"with tag 5":  wait,
		"out of luck": func(*mpi.Comm) error { return errors.New("out of luck") },
		"panic: lost": func(*mpi.Comm) error { panic("lost") },
		"Abort(3)":    func(c *mpi.Comm) error { c.Abort(3); return nil },
	} {
		err := declared("ethernet").Run(3, func(c *mpi.Comm) error {
			if c.Compute(1e6, nil); c.Rank() == 1 {
				return culprit(c)
			}
			return wait(c)
		})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	for _, s := range []mpi.Simulation{{Machine: "vax"}, {Machine: `{"profile": 1}`}, {Machine: "hlan", FlopRate: math.NaN()}, {Machine: "hlan", CPUSpeed: -1}} {
		if err := (mpi.Options{Simulation: s}).Run(1, wait); !errors.Is(err, mpi.ErrArg) {
			t.Errorf("%+v gave %v", s, err)
		}
	}
}

func TestSimulatedAllreduceOnManyRanks(t *testing.T) {
	const ranks, doublings = 1024, 10
	ends := simulate(t, declared("ipsc860"), ranks, func(c *mpi.Comm) {
		if sum := value(mpi.AllreduceValue(c, c.Rank(), mpi.Sum)); sum != ranks*(ranks-1)/2 {
			t.Errorf("the sum is %d", sum)
		}
	})
	wantTime(t, "an Allreduce", slices.Max(ends), doublings*(74e-6+8*0.35e-6))
}

func TestSplitOfManyRanks(t *testing.T) {
	const ranks = 520
	colors := []func(rank int) int{
		func(rank int) int { return rank % 7 },
		func(rank int) int { return []int{0, mpi.Undefined, 1}[rank/259] },
		func(rank int) int { return rank * rank % 5 },
	}
	simulate(t, declared("ipsc860"), ranks, func(c *mpi.Comm) {
		for i, color := range colors {
			d, size, above := value(c.Split(color(c.Rank()), -c.Rank())), 0, 0
			if color(c.Rank()) == mpi.Undefined {
				if d != nil {
					t.Errorf("split %d: rank %d has no color, and a communicator", i, c.Rank())
				}
				continue
			}
			for rank := range ranks {
				if color(rank) != color(c.Rank()) {
					continue
				}
				if size++; rank > c.Rank() {
					above++
				}
			}
			if met := value(mpi.AllreduceValue(d, 1, mpi.Sum)); met != size || d.Rank() != above {
				t.Errorf("split %d: rank %d is %d of %d, want %d of %d", i, c.Rank(), d.Rank(), met, above, size)
			}
		}
		if _, err := c.Split(-77*(c.Rank()/519), 0); !errors.Is(err, mpi.ErrArg) {
			t.Errorf("another rank's wrong color gave %v", err)
		}
	})
}

func ExampleSimulation() {
	hypercube := mpi.Simulation{Machine: "ipsc860", FlopRate: 10e6, Declared: true}
	err := mpi.Options{Simulation: hypercube}.Run(64, func(world *mpi.Comm) error {
		sum, err := mpi.AllreduceValue(world, 1.0, mpi.Sum)
		if world.Rank() == 0 {
			fmt.Printf("%g ranks met in %.0f µs\n", sum, 1e6*world.Wtime())
		}
		return err
	})
	if err != nil {
		fmt.Println(err)
	}
	// Output: 64 ranks met in 461 µs
}

func ExampleComm_Compute() {
	slow := mpi.Simulation{Machine: "ethernet", FlopRate: 1e6, Declared: true}
	err := mpi.Options{Simulation: slow}.Run(1, func(world *mpi.Comm) error {
		x, norm := slices.Repeat([]float64{2}, 250_000), 0.0
		world.Compute(2*float64(len(x)), func() {
			for _, v := range x {
				norm += v * v
			}
		})
		fmt.Println(math.Sqrt(norm), "after", world.Wtime(), "s")
		return nil
	})
	if err != nil {
		fmt.Println(err)
	}
	// Output: 1000 after 0.5 s
}
