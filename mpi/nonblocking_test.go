package mpi_test

import (
	"context"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parley-mpi/parley/mpi"
)

func TestACollectiveGoesOnWhileARankComputes(t *testing.T) {
	var finished atomic.Int32
	onRanks(t, 4, func(c *mpi.Comm) {
		x := table(300_000, func(i int) int64 { return element(c.Rank(), i) })
		request := mpi.Iallreduce(c, x, x, mpi.Sum)
		for start := time.Now(); c.Rank() == 0 && finished.Load() < 3; time.Sleep(time.Millisecond) {
			equal(time.Since(start) < time.Minute, true)
		}
		value(request.Wait())
		finished.Add(1)
		equalSlices(x, table(len(x), sums(c)))
	})
}

func TestACancelledCollectiveFinishesAlone(t *testing.T) {
	cancelled := make(chan struct{})
	onRanks(t, 3, func(c *mpi.Comm) {
		x := table(20_000, func(i int) int64 { return element(c.Rank(), i) })
		if c.Rank() == 0 {
			ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
			defer cancel()
			fails(mpi.Allreduce(c.WithContext(ctx), x, x, mpi.Sum), context.DeadlineExceeded, "Allreduce")
			fails(errorOf(mpi.AllgatherSlices(c.WithContext(ctx), x)), context.DeadlineExceeded, "AllgatherSlices")
			holds(x, 0)
			clear(x)
			close(cancelled)
		} else {
			<-cancelled
			must(mpi.Allreduce(c, x, x, mpi.Sum))
			equalSlices(x, table(len(x), sums(c)))
			fails(errorOf(mpi.AllgatherSlices(c, x)), mpi.ErrMismatch, "failed on rank 0", "deadline")
		}
		equal(value(mpi.AllreduceValue(c, 1, mpi.Sum)), 3)
		equal(slices.Max(x) == 0, c.Rank() == 0)
	})
}

func TestCollectivesAreObservedOnce(t *testing.T) {
	onRanks(t, 2, func(c *mpi.Comm) {
		var seen []mpi.Call
		c.Intercept(func(call mpi.Call) func(error) {
			seen = append(seen, mpi.Call{Name: call.Name, Peer: call.Peer, Bytes: call.Bytes})
			return nil
		})
		x := make([]int32, 2)
		must(mpi.Bcast(c, x, 1))
		must(c.Allgather(mpi.InPlace, mpi.Slice(x)))
		value(mpi.AllreduceValue(c, int16(1), mpi.Sum))
		value(mpi.BcastValue(c, "x", 0))
		request := c.Ibarrier()
		c.Intercept(nil)
		value(request.Wait())
		equalSlices(seen, []mpi.Call{
			{Name: "Bcast", Peer: 1, Bytes: 8}, {Name: "Allgather", Peer: mpi.Undefined, Bytes: 8},
			{Name: "Allreduce", Peer: mpi.Undefined, Bytes: 2}, {Name: "BcastValue"}, {Name: "Ibarrier", Peer: mpi.Undefined},
		})
	})
}

func TestRepeatedCollectivesDoNotAllocate(t *testing.T) {
	if race {
		t.Skip("requests are tracked for the race detector")
	}
	const runs = 500
	onRanks(t, 2, func(c *mpi.Comm) {
		x, y := make([]float64, 8), make([]float64, 8)
		calls := func() {
			must(mpi.Waitall(mpi.Iallreduce(c, x, y, mpi.Sum), c.Ibarrier()))
			must(mpi.Alltoallv(c, x, []int{4, 4}, nil, y, []int{4, 4}, []int{4, 0}))
			must(mpi.Alltoall(c, x, x))
			must(mpi.Scan(c, x, y, mpi.Sum))
		}
		if c.Rank() == 0 {
			equal(testing.AllocsPerRun(runs, calls), 0)
			return
		}
		for range runs + 1 {
			calls()
		}
	})
}

// hugeVariable turns on a test that needs 7 GiB of memory.
const hugeVariable = "HUGE_MESSAGES"

func init() { programs["Huge"] = program{run: hugeMessages} }

func TestMessagesOfOverTwoGiB(t *testing.T) {
	if os.Getenv(hugeVariable) == "" {
		t.Skipf("set %s=1 to run it", hugeVariable)
	}
	t.Run("processes", func(t *testing.T) { spawn(t, 2, "Huge/processes") })
	t.Run("goroutines", func(t *testing.T) { onRanks(t, 2, func(c *mpi.Comm) { hugeMessages(rank{Comm: c}) }) })
}

func hugeMessages(r rank) {
	const n = 1<<31 + 4099
	c, me := r.Comm, r.Rank()
	all := make([]byte, (2-me)*n) // rank 0 has room to gather in place
	x := all[:n]
	// Each byte depends on its place, with a period that no power of two divides.
	pattern := func(seed int) []byte {
		p := make([]byte, 1_000_003)
		for i := range p {
			p[i] = byte(seed + i + i>>8 + i>>16)
		}
		return p
	}
	fill := func(seed int) {
		for at, p := 0, pattern(seed); at < n; at += len(p) {
			copy(x[at:], p)
		}
	}
	check := func(x []byte, seed int) {
		p := pattern(seed)
		for chunk := range slices.Chunk(x, len(p)) {
			equal(string(chunk) == string(p[:len(chunk)]), true)
		}
	}
	if fill(me); me == 0 {
		must(mpi.Send(c, x, 1, 0))
	} else {
		equal(value(mpi.Recv(c, x, 0, 0)).Count, n)
	}
	check(x, 0)
	fill(2 + me)
	must(mpi.Bcast(c, x, 1))
	check(x, 3)
	fill(4 + me)
	if must(mpi.Gather(c, x, all, 0)); me == 0 {
		check(all[:n], 4)
		check(all[n:], 5)
	}
}

func TestCollectivesOutnumberTheTasksThatAreKept(t *testing.T) {
	const n = 40
	must(mpi.Run(3, func(c *mpi.Comm) error {
		for round := range 3 {
			requests, sums := make([]mpi.Request, n), make([][]int, n)
			for i := range requests {
				sums[i] = slices.Repeat([]int{i}, 1+(i+round)%20)
				requests[i] = mpi.Iallreduce(c, sums[i], sums[i], mpi.Sum)
			}
			must(mpi.Waitall(requests...))
			for i, sum := range sums {
				equalSlices(sum, slices.Repeat([]int{3 * i}, len(sum)))
			}
		}
		return nil
	}))
}
