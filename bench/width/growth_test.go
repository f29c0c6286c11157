//go:build unix

package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/parley-mpi/parley/mpi"
)

type record struct {
	Name   string
	Scores map[string]float64
}

func records(n int) (all []record) {
	for i := range n {
		all = append(all, record{strconv.Itoa(i), map[string]float64{"x": 1}})
	}
	return all
}

// The operations that only Go has, and those whose cost grows with the ranks. Each
// returns a function whose result must be n.
var growths = []struct {
	name    string
	sizes   [2]int
	ranks   int // if 0, n
	prepare func(c *mpi.Comm, n int) func() int
}{
	{"SendValue", [2]int{1, 10_000}, 2, func(c *mpi.Comm, n int) func() int {
		value := records(n)
		return func() int {
			if c.Rank() == 0 {
				check(mpi.SendValue(c, value, 1, 0))
			}
			got, _, err := mpi.RecvValue[[]record](c, 1-c.Rank(), 0)
			if check(err); c.Rank() == 1 {
				check(mpi.SendValue(c, got, 0, 0))
			}
			return len(got)
		}
	}},
	{"BcastValue", [2]int{1, 10_000}, 2, func(c *mpi.Comm, n int) func() int {
		value := records(n)
		return func() int { return len(must(mpi.BcastValue(c, value, 0))) }
	}},
	{"AllgatherValue", [2]int{1, 10_000}, 2, func(c *mpi.Comm, n int) func() int {
		value := records(n)
		return func() int { return len(must(mpi.AllgatherValue(c, value))[1]) }
	}},
	{"RecvSlice", [2]int{1, 300_001}, 2, func(c *mpi.Comm, n int) func() int {
		x := make([]int, n)
		return func() int {
			sent := mpi.Isend(c, x, 1-c.Rank(), 0)
			got, _, err := mpi.RecvSlice[int](c, 1-c.Rank(), 0)
			must(sent.Wait())
			return must(len(got), err)
		}
	}},
	{"AllgatherSlices", [2]int{1, 300_001}, 2, func(c *mpi.Comm, n int) func() int {
		x := make([]int, n)
		return func() int { return len(must(mpi.AllgatherSlices(c, x))[1]) }
	}},
	{"ExactTotal", [2]int{10, 300_001}, 2, func(c *mpi.Comm, n int) func() int {
		x := slices.Repeat([]float64{0.5}, n)
		return func() int { return int(must(mpi.ExactTotal(c, x))) }
	}},
	{"ExactSum", [2]int{10, 10_001}, 3, func(c *mpi.Comm, n int) func() int {
		x, sums := slices.Repeat([]float64{float64(n * c.Rank() % (2 * n))}, n), make([]float64, n)
		return func() int {
			check(mpi.Allreduce(c, x, sums, mpi.ExactSum))
			return int(sums[n-1])
		}
	}},
	{"Handle", [2]int{10, 10_000}, 1, func(c *mpi.Comm, n int) func() int {
		return func() (handled int) {
			h := must(mpi.Handle(c, 0, func(x []int, _ mpi.Status) error { handled += x[0]; return nil }))
			for range n {
				check(mpi.Send(c, []int{1}, 0, 0))
			}
			h.Close()
			return handled
		}
	}},
	{"Attributes", [2]int{10, 10_000}, 1, func(c *mpi.Comm, n int) func() int {
		deleted := 0
		for range n {
			key := &mpi.CommKey[int]{OnCopy: func(*mpi.Comm, int) (int, bool, error) { return 1, true, nil }}
			key.OnDelete = func(_ *mpi.Comm, value int) error { deleted += value; return nil }
			check(key.Set(c, 0))
		}
		return func() int {
			deleted = 0
			check(must(c.Dup()).Free())
			return deleted
		}
	}},
	{"Ibarriers", [2]int{10, 10_000}, 2, func(c *mpi.Comm, n int) func() int {
		pending := make([]mpi.Request, n)
		return func() int {
			for i := range pending {
				pending[i] = c.Ibarrier()
			}
			return must(n, mpi.Waitall(pending...))
		}
	}},
	{"UnevenSplit", [2]int{400, 4000}, 0, func(c *mpi.Comm, n int) func() int {
		return func() int {
			tenth := must(c.Split(c.Rank()%10, c.Rank()*c.Rank()%97))
			defer tenth.Free()
			return 10 * tenth.Size()
		}
	}},
}

// BenchmarkGrowth shows in ns/item whether an operation grows faster than its job.
func BenchmarkGrowth(b *testing.B) {
	for _, g := range growths {
		for _, n := range g.sizes {
			b.Run(fmt.Sprintf("%s/n=%d", g.name, n), func(b *testing.B) {
				check(mpi.Run(cmp.Or(g.ranks, n), func(c *mpi.Comm) error {
					op := g.prepare(c, n)
					expect(op(), n)
					if check(c.Barrier()); c.Rank() == 0 {
						b.ResetTimer()
						defer b.StopTimer()
					}
					for range b.N {
						expect(op(), n)
					}
					return c.Barrier()
				}))
				b.ReportAllocs()
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/item")
			})
		}
	}
}
