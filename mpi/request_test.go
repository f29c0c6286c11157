package mpi_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/mpi"
)

func TestPeekLeavesARequestActive(t *testing.T) {
	run(1, func(world *mpi.Comm) error {
		r := mpi.Irecv(world, make([]int, 1), 0, mpi.AnyTag)
		_, done, _ := r.Peek()
		equal(done, false)
		must(mpi.Send(world, []int{1, 2}, 0, 7))
		for range 2 {
			status, done, err := r.Peek()
			equal(done, true)
			equal(status.Tag, 7)
			fails(err, mpi.ErrTruncate)
		}
		fails(errorOf(r.Wait()), mpi.ErrTruncate)
		return nil
	})
}

func TestRefusalIsOnlyForWhatCouldNotStart(t *testing.T) {
	run(1, func(world *mpi.Comm) error {
		r := mpi.Isend(world, []int{1}, 1, 0)
		fails(r.Refusal(), mpi.ErrRank)
		must(errorOf(r.Wait()))
		r = mpi.Irecv(world, []int{1}, mpi.ProcNull, 0)
		must(r.Refusal())
		equal(value(r.Wait()).Source, mpi.ProcNull)
		return nil
	})
}

func TestCompleteAppendsOutcomes(t *testing.T) {
	run(1, func(world *mpi.Comm) error {
		work, complete := world.Grequest()
		requests := []mpi.Request{work, {}, mpi.Irecv(world, make([]int, 3), 0, 5)}
		must(mpi.Send(world, []int{1, 2}, 0, 5))
		outcomes, done, _ := mpi.Complete(mpi.All, false, nil, requests)
		equal(done || len(outcomes) > 0, false)
		outcomes, _, _ = mpi.Complete(mpi.Any, true, outcomes, requests)
		complete(9, errRefused)
		complete(1, nil)
		outcomes, _, err := mpi.Complete(mpi.Some, true, outcomes, requests)
		fails(err, errRefused)
		equalSlices(outcomes, []mpi.Completion{{Index: 2, Status: mpi.Status{Tag: 5, Count: 2}}, {Status: mpi.Status{Count: 9}, Err: errRefused}})
		return nil
	})
}

func TestIsendrecvShiftsInPlace(t *testing.T) {
	for _, n := range []int{1, 100_000} {
		run(3, func(world *mpi.Comm) error {
			x, left, right := make([]int, n), world.Rank()-1, world.Rank()+1
			x[n-1] = world.Rank()
			want := mpi.Status{Source: left, Tag: 4, Count: n}
			if left < 0 {
				left, want = mpi.ProcNull, mpi.Status{Source: mpi.ProcNull, Tag: mpi.AnyTag}
			} else if right == world.Size() {
				right = mpi.ProcNull
			}
			equal(value(world.Isendrecv(mpi.Slice(x), right, 4, mpi.Slice(x), left, mpi.AnyTag).Wait()), want)
			equal(x[n-1], max(world.Rank()-1, 0))
			fails(errorOf(world.Isendrecv(mpi.Slice(x), 3, 0, mpi.Slice(x), 0, 0).Wait()), mpi.ErrRank)
			return nil
		})
	}
}

func TestPersistentCollectivesStartInAnyOrder(t *testing.T) {
	run(3, func(world *mpi.Comm) error {
		ring := value(world.CartCreate([]int{3}, []bool{true}, false))
		own, sum, around := []int{0}, []int{0}, []int{0, 0}
		both := []*mpi.Persistent{
			value(ring.CollectiveInit(func(c *mpi.Comm) mpi.Request { return mpi.Iallreduce(c, own, sum, mpi.Sum) })),
			value(ring.CollectiveInit(func(c *mpi.Comm) mpi.Request { return c.IneighborAllgather(mpi.Slice(own), mpi.Slice(around)) })),
		}
		sources, destinations := ring.Degrees()
		equal(sources+destinations, 4)
		must(ring.Free())
		for i, r := 0, world.Rank(); i < 3; i++ {
			own[0] = 10*i + r
			must(mpi.Startall(both[r%2], both[1-r%2]))
			must(mpi.Waitall(both[0].Request(), both[1].Request()))
			equal(sum[0], 30*i+3)
			equalSlices(around, []int{10*i + (r+2)%3, 10*i + (r+1)%3})
		}
		return nil
	})
}

func TestACommunicatorsBufferIsItsOwn(t *testing.T) {
	run(1, func(world *mpi.Comm) error {
		c, long := value(world.Dup()), make([]byte, 1<<20)
		must(errors.Join(world.BufferAttach(1), c.AttachBuffer(len(long)+mpi.BsendOverhead)))
		fails(c.AttachBuffer(1), mpi.ErrBuffer)
		fails(world.Bsend(mpi.Slice(long), 0, 0), mpi.ErrBuffer)
		must(c.Bsend(mpi.Slice(long), 0, 0))
		must(errorOf(world.BufferIflush().Wait()))
		flushed := c.IflushBuffer()
		_, done, _ := flushed.Test()
		equal(done, false)
		must(errorOf(mpi.Recv(c, long, 0, 0)))
		must(errorOf(flushed.Wait()))
		equal(value(c.DetachBuffer()), len(long)+mpi.BsendOverhead)
		fails(c.Bsend(mpi.Slice(long), 0, 0), mpi.ErrBuffer)
		return nil
	})
}

func TestALocatorNamesThePlaceOfALeak(t *testing.T) {
	err := mpi.Options{Strict: true}.Run(1, func(world *mpi.Comm) error {
		place := "a.c:1"
		world.SetLocator(func() (string, string) { return "MPI_Irecv", place })
		mpi.Irecv(world, []int{0}, 0, 0)
		place = "a.c:2"
		equal(world.Strict(), true)
		return nil
	})
	fails(err, mpi.ErrLeak, "MPI_Irecv at a.c:1")
}

func TestWaitsomeCollectsAllThatHaveArrived(t *testing.T) {
	err := mpi.Run(1, func(world *mpi.Comm) error {
		requests := make([]mpi.Request, 3)
		for tag := range requests {
			requests[tag] = mpi.Irecv(world, []int{0}, 0, tag)
		}
		for tag := range requests {
			equal(mpi.Send(world, []int{tag}, 0, tag), nil)
		}
		equal(len(value(mpi.Waitsome(requests...))), len(requests))
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestALocatorHidesTheLinesOfTheBinding(t *testing.T) {
	ended := make(chan struct{})
	defer close(ended)
	err := mpi.Options{Strict: true}.Run(2, func(world *mpi.Comm) error {
		if world.SetLocator(func() (string, string) { return "MPI_Barrier", "a.c:1" }); world.Rank() == 1 {
			<-ended
		}
		return world.Barrier()
	})
	fails(err, mpi.ErrDeadlock, "MPI_Barrier at a.c:1")
	if strings.Contains(err.Error(), ".go:") {
		t.Error(err)
	}
}

func TestWaitanyFindsEachOfManyOnce(t *testing.T) {
	const n = 50
	must(mpi.Run(1, func(c *mpi.Comm) error {
		for _, step := range []int{1, 7, n - 1} {
			requests, got := make([]mpi.Request, n), make([]int, n)
			for i := range requests {
				requests[i] = mpi.Irecv(c, got[i:i+1], 0, i)
			}
			for k := range n {
				_, _, done, err := mpi.Testany(requests...)
				equal(value(done, err), false)
				want := k * step % n
				must(mpi.Send(c, []int{k}, 0, want))
				i, status, err := mpi.Waitany(requests...)
				equal([3]int{value(i, err), status.Tag, got[i]}, [3]int{want, want, k})
			}
			i, _, err := mpi.Waitany(requests...)
			equal(value(i, err), -1)
		}
		_, _, err := mpi.Complete(mpi.Some+1, true, nil, nil)
		fails(err, mpi.ErrArg, "goal")
		return nil
	}))
}
