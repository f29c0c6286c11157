package mpi_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/mpi"
)

// sized calls a collective with blocks of n elements.
var sized = map[string]func(c *mpi.Comm, n int) error{
	"Bcast":  func(c *mpi.Comm, n int) error { return mpi.Bcast(c, make([]int64, n), 0) },
	"Reduce": func(c *mpi.Comm, n int) error { return mpi.Reduce(c, make([]int64, n), make([]int64, n), mpi.Sum, 0) },
	"Scan":   func(c *mpi.Comm, n int) error { return mpi.Scan(c, make([]int64, n), make([]int64, n), mpi.Sum) },
	"Gather": func(c *mpi.Comm, n int) error { return mpi.Gather(c, make([]int64, n), make([]int64, n*c.Size()), 0) },
	"Scatter": func(c *mpi.Comm, n int) error {
		return mpi.Scatter(c, make([]int64, n*c.Size()), make([]int64, n), 0)
	},
	"Allreduce": func(c *mpi.Comm, n int) error { return mpi.Allreduce(c, make([]int64, n), make([]int64, n), mpi.Sum) },
	"Iallreduce": func(c *mpi.Comm, n int) error {
		return errorOf(mpi.Iallreduce(c, make([]int64, n), make([]int64, n), mpi.Sum).Wait())
	},
	"Allgather": func(c *mpi.Comm, n int) error { return mpi.Allgather(c, make([]int64, n), make([]int64, n*c.Size())) },
	"Alltoall": func(c *mpi.Comm, n int) error {
		return mpi.Alltoall(c, make([]int64, n*c.Size()), make([]int64, n*c.Size()))
	},
}

// disagree has each of a few ranks in turn be the odd one out. Every rank must
// return, some with an error, and each error must name both values.
func disagree(t *testing.T, size int, crowded bool, call func(c *mpi.Comm, odd bool) error, values ...string) {
	t.Helper()
	disagreeIn(t, func(f func(*mpi.Comm) error) error { return mpi.RunAs(size, crowded, true, f) }, call, values...)
}

func disagreeIn(t *testing.T, run func(func(*mpi.Comm) error) error, call func(c *mpi.Comm, odd bool) error, values ...string) {
	t.Helper()
	err := run(func(c *mpi.Comm) error {
		for _, odd := range []int{0, c.Size() / 2, c.Size() - 1} {
			err := call(c, c.Rank() == odd)
			if err != nil {
				fails(err, mpi.ErrMismatch, append([]string{fmt.Sprintf("rank %d ", odd), ", but rank "}, values...)...)
			}
			equal(value(mpi.AllreduceValue(c, err != nil, mpi.Or)), true) // and the communicator still works
		}
		return nil
	})
	if err != nil {
		t.Errorf("%v: %v", values, err)
	}
}

func TestAnotherLengthIsAnError(t *testing.T) {
	const segment = 128 << 10
	for _, test := range []struct {
		calls       string
		size        int
		crowded     bool
		short, long int
	}{
		{"all", 2, false, 0, 1},
		{"all", 3, true, 2, 3},
		{"all", 6, false, 3, 9000},
		{"all", 2, false, 9000, 9001},
		{"Allreduce Iallreduce", 5, false, 2047, 2048},
		{"Allreduce", 4, true, 16384, 16385},
		{"Allreduce Reduce Scan", 2, false, segment, 2 * segment},
		{"Allreduce Reduce Scan", 3, false, segment, 2 * segment},
		{"Reduce", 5, false, 5*8192 - 1, 5 * 8192},
		{"Scan Exscan", 4, false, 16383, 16384},
		{"Bcast", 9, false, 9*8192 - 1, 9 * 8192},
		{"Allgather", 7, false, 8191, 8192},
		{"Gather Scatter", 17, false, 128, 129},
		{"Gather Scatter", 16, false, 1, 9000},
		{"Alltoall", 17, false, 32, 33},
	} {
		for name, call := range sized {
			if test.calls != "all" && !strings.Contains(" "+test.calls+" ", " "+name+" ") {
				continue
			}
			for _, oddIsLong := range []bool{false, true} {
				disagree(t, test.size, test.crowded, func(c *mpi.Comm, odd bool) error {
					if odd == oddIsLong {
						return call(c, test.long)
					}
					return call(c, test.short)
				}, name, fmt.Sprintf("gave %d bytes", 8*test.short), fmt.Sprintf("gave %d bytes", 8*test.long))
			}
		}
	}
}

func pick[T any](odd bool, a, b T) T {
	if odd {
		return a
	}
	return b
}

func TestOtherDisagreementsAreErrors(t *testing.T) {
	for _, size := range []int{2, 3, 8} {
		for _, n := range []int{2, 20_000} {
			disagree(t, size, false, func(c *mpi.Comm, odd bool) error {
				return mpi.Allreduce(c, make([]int64, n), make([]int64, n), pick(odd, mpi.Max, mpi.Sum))
			}, "operation Max", "operation Sum")
			disagree(t, size, false, func(c *mpi.Comm, odd bool) error {
				return c.Bcast(pick(odd, mpi.Slice(make([]float64, n)), mpi.Slice(make([]int64, n))), 0)
			}, "elements of float64", "elements of int64")
			disagree(t, size, false, func(c *mpi.Comm, odd bool) error {
				return sized[pick(odd, "Iallreduce", "Allreduce")](c, n)
			}, "called Iallreduce", "called Allreduce")
			disagree(t, size, false, func(c *mpi.Comm, odd bool) error {
				return sized[pick(odd, "Allgather", "Alltoall")](c, pick(size == 2, n, 2))
			}, "called Allgather", "called Alltoall")
		}
	}
}

func TestAnotherCountOrRootIsAnError(t *testing.T) {
	err := mpi.Run(3, func(c *mpi.Comm) error {
		err := mpi.Gatherv(c, make([]int32, 1+c.Rank()), make([]int32, 9), []int{1, 2, 4}, nil, 0)
		if c.Rank() == 0 {
			fails(err, mpi.ErrMismatch, "rank 2 sent 12 bytes, but rank 0 expected 16")
		}
		err = mpi.Reduce(c, []int{0}, []int{0}, mpi.Sum, []int{0, 2, 0}[c.Rank()])
		if c.Rank() == 0 {
			fails(err, mpi.ErrMismatch, "rank 1 gave root 2, but rank 0 gave root 0")
		}
		return c.Barrier()
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestTwoRootsAreFoundAtTheEnd(t *testing.T) {
	err := mpi.Run(2, func(c *mpi.Comm) error { return mpi.Bcast(c, []int{1}, c.Rank()) })
	fails(err, mpi.ErrMismatch, "rank 0 gave root 0", "rank 1 gave root 1")
}

func TestARankThatRefusesReleasesTheOthers(t *testing.T) {
	err := mpi.Run(4, func(c *mpi.Comm) error {
		x := make([]float64, 20_000)
		err := mpi.Allreduce(c, x, x, pick(c.Rank() == 2, mpi.BitOr, mpi.Sum))
		fails(err, pick(c.Rank() == 2, mpi.ErrOp, mpi.ErrMismatch), "BitOr is not defined on float64")
		if !errors.Is(err, mpi.ErrOp) {
			fails(err, mpi.ErrMismatch, "failed on rank 2")
		}
		return c.Barrier()
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestBadCollectiveArguments(t *testing.T) {
	err := mpi.Run(2, func(c *mpi.Comm) error {
		var nobody *mpi.Comm
		x, y := make([]int, 4), make([]int, 4)
		fails(c.Send(mpi.InPlace, 0, 0), mpi.ErrBuffer, "InPlace is not allowed here")
		fails(errorOf(c.Irecv(mpi.InPlace, 0, 0).Wait()), mpi.ErrBuffer, "InPlace")
		fails(c.Bcast(mpi.InPlace, 0), mpi.ErrBuffer, "InPlace")
		fails(c.Allreduce(mpi.Slice(x), mpi.InPlace, mpi.Sum), mpi.ErrBuffer, "InPlace")
		fails(c.Allgather(mpi.InPlace, mpi.InPlace), mpi.ErrBuffer, "InPlace")
		fails(c.Reduce(mpi.InPlace, mpi.Slice(x), mpi.Sum, 1-c.Rank()), mpi.ErrBuffer, "InPlace")
		fails(c.Gather(mpi.InPlace, mpi.Slice(x), 1-c.Rank()), mpi.ErrBuffer, "InPlace")
		fails(mpi.Bcast(c, x, mpi.Root), mpi.ErrRoot, "Root is not among")
		fails(mpi.Allgatherv(c, x[:1], y, []int{1}, nil), mpi.ErrArg, "1 counts for 2 peers")
		fails(mpi.Allgatherv(c, x[:1], y, []int{1, 1}, []int{0, -1}), mpi.ErrArg, "displacement -1")
		fails(mpi.Allgatherv(c, x[:1], y, []int{1, 1}, []int{0, 4}), mpi.ErrTruncate, "part 1 has 1 from element 4")
		fails(mpi.Allgatherv(c, x[:2], y, []int{1, 1}, nil), mpi.ErrTruncate, "sends itself 16 bytes")
		fails(mpi.ReduceScatter(c, x, y, []int{3, 3}, mpi.Sum), mpi.ErrBuffer, "holds 4 int")
		fails(c.Alltoallw(nil, nil), mpi.ErrArg, "0 buffers for 2 peers")
		fails(mpi.Scan(c, x, y, mpi.Replace), mpi.ErrOp, "only for one-sided")
		fails(mpi.Scan(c, x, y, mpi.ExactSum), mpi.ErrOp, "not defined on int")
		fails(mpi.Scan(c, x, y, mpi.MinLoc), mpi.ErrOp, "not defined on int")
		fails(mpi.Scan(c, x, y, mpi.OpFunc[int](nil, true)), mpi.ErrOp)
		fails(mpi.Scan(c, make([]int64, 4), make([]int64, 4), composeTriples), mpi.ErrOp, "not a whole number of the [3]int64")
		fails(c.NeighborAlltoall(mpi.Slice(x), mpi.Slice(y)), mpi.ErrTopology)
		fails(errorOf(mpi.Ibcast(c, x, 5).Wait()), mpi.ErrRoot, "Ibcast")
		fails(errorOf(nobody.Ibarrier().Wait()), mpi.ErrComm, "Ibarrier")
		fails(errorOf(mpi.GatherSlices(nobody, x, 0)), mpi.ErrComm, "GatherSlices")
		fails(errorOf(mpi.BcastValue(nobody, x, 0)), mpi.ErrComm, "BcastValue")
		fails(errorOf(mpi.AllgatherSlices(c, []string{""})), mpi.ErrType, "AllgatherSlices")
		return c.Barrier()
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestOtherCountsWithTheSameSumAreAnError(t *testing.T) {
	for _, crowded := range []bool{false, true} {
		for _, call := range []func(c *mpi.Comm, counts []int) error{
			func(c *mpi.Comm, counts []int) error {
				return mpi.Allgatherv(c, make([]int, counts[c.Rank()]), make([]int, 8), counts, nil)
			},
			func(c *mpi.Comm, counts []int) error {
				return mpi.ReduceScatter(c, make([]int, 8), make([]int, 3), counts, mpi.Sum)
			},
		} {
			err := mpi.RunAs(4, crowded, true, func(c *mpi.Comm) error {
				fails(call(c, pick(c.Rank() == 3, []int{2, 1, 3, 2}, []int{1, 2, 3, 2})), mpi.ErrMismatch, "rank 3 ")
				return c.Barrier()
			})
			if err != nil {
				t.Error(err)
			}
		}
	}
}

func TestTwoRootsOnAFreedCommunicator(t *testing.T) {
	err := mpi.Run(2, func(c *mpi.Comm) error {
		d := value(c.Dup())
		must(mpi.Bcast(d, []int{1}, c.Rank()))
		return d.Free()
	})
	fails(err, mpi.ErrMismatch, "called Bcast, root ", "has not taken its message")
}

func TestARankThatRefusesReleasesANeighbourWithManyEdges(t *testing.T) {
	onRanks(t, 2, func(c *mpi.Comm) {
		edges := slices.Repeat([]int{1 - c.Rank()}, 5)
		d := value(c.DistGraphCreateAdjacent(edges, nil, edges, nil, false))
		err := d.NeighborAlltoall(mpi.Slice(make([]int, 5+c.Rank())), mpi.Slice(make([]int, 5)))
		fails(err, pick(c.Rank() == 1, mpi.ErrBuffer, mpi.ErrMismatch), "cannot be shared equally")
		must(d.Barrier())
	})
}

func TestAWrongLeaderLeavesTheCommunicatorUsable(t *testing.T) {
	onRanks(t, 4, func(c *mpi.Comm) {
		half := value(c.Split(c.Rank()/2, 0))
		_, err := half.IntercommCreate(pick(c.Rank() == 1, 9, 0), c, 2-c.Rank()/2*2, 0)
		equal(errors.Is(err, mpi.ErrRank), c.Rank() == 1)
		equal(value(mpi.AllreduceValue(half, 1, mpi.Sum)), 2)
	})
}

func TestCartSubOfOtherDimensionsFailsEverywhere(t *testing.T) {
	onRanks(t, 4, func(c *mpi.Comm) {
		grid := value(c.CartCreate([]int{2, 2}, nil, false))
		fails(errorOf(grid.CartSub(c.Rank() == 0, c.Rank() != 0)), mpi.ErrMismatch, "different topologies")
	})
}

func TestFailedCollectivesUseUpNoCredit(t *testing.T) {
	err := impatient.Run(2, func(c *mpi.Comm) error {
		for i := range 10_000 {
			root := i % 2
			if err := mpi.Bcast(c, make([]int, 1+c.Rank()), root); c.Rank() != root {
				fails(err, mpi.ErrMismatch)
			}
		}
		must(c.Barrier())
		must(mpi.Send(c, []int{1}, 1-c.Rank(), 0))
		return errorOf(mpi.Recv(c, []int{0}, 1-c.Rank(), 0))
	})
	if err != nil {
		t.Error(err)
	}
}
