package mpi_test

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/parley-mpi/parley/mpi"
)

func TestOneRanksFailureEndsTheRun(t *testing.T) {
	for want, fail := range map[string]func(c *mpi.Comm) error{
		"rank 1: EOF":                  func(*mpi.Comm) error { return io.EOF },
		"rank 1: panic: EOF":           func(*mpi.Comm) error { panic(io.EOF) },
		"rank 1: called Abort(256)":    func(c *mpi.Comm) error { c.Abort(256); return nil },
		"rank 1: its goroutine exited": func(*mpi.Comm) error { runtime.Goexit(); return nil },
	} {
		others := make([]error, 5)
		err := mpi.Run(len(others), func(c *mpi.Comm) error {
			switch x := make([]byte, 1<<20); c.Rank() {
			case 0:
				others[0] = mpi.Send(c, x, 1, 0)
			case 1:
				time.Sleep(5 * time.Millisecond) // until the others have parked
				others[1] = mpi.ErrAborted
				return fail(c)
			case 2:
				others[2] = c.Barrier()
			case 3:
				_, _, others[3] = mpi.Waitany(mpi.Irecv(c, x, 1, 0))
			case 4:
				_, others[4] = c.Probe(1, 0)
			}
			return others[c.Rank()]
		})
		if err == nil || !strings.HasPrefix(err.Error(), want) || errors.Is(err, io.EOF) != strings.HasSuffix(want, "EOF") {
			t.Errorf("got %v, want %s", err, want)
		}
		for rank, err := range others {
			if !errors.Is(err, mpi.ErrAborted) {
				t.Errorf("%s: rank %d got %v", want, rank, err)
			}
		}
	}
}

func TestRunLeavesNothingRunning(t *testing.T) {
	before := runtime.NumGoroutine()
	worlds := make([]*mpi.Comm, 300)
	err := mpi.Run(len(worlds), func(c *mpi.Comm) error {
		worlds[c.Rank()] = c
		mpi.Irecv(c, []int{0}, 0, 0) // never matched
		sum, err := mpi.AllreduceValue(c, 1, mpi.Sum)
		return expect(sum, len(worlds), err)
	})
	if err != nil {
		t.Fatal(err)
	}
	if err := mpi.Send(worlds[0], []int{1}, 1, 0); !errors.Is(err, mpi.ErrFinalized) {
		t.Errorf("a send after the end: %v", err)
	}
	for deadline := time.Now().Add(20 * time.Second); runtime.NumGoroutine() > before; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d goroutines are left", runtime.NumGoroutine()-before)
		}
	}
}

// The idle ranks wait outside Parley, so only the helpers can move the data.
func TestTransfersGoOnWhileRanksCompute(t *testing.T) {
	for _, direct := range []bool{true, false} {
		for _, idle := range []int{0, 1} {
			for _, shape := range [][2]int{{1, 1 << 20}, {5000, 8}} {
				count, n, finished := shape[0], shape[1], make(chan struct{})
				err := mpi.RunAs(2, false, direct, func(c *mpi.Comm) error {
					x := rank{Comm: c}.buffer(count*n, c.Rank())
					var requests []mpi.Request
					for i := range count {
						if c.Rank() == 0 {
							requests = append(requests, mpi.Isend(c, x[i*n:][:n], 1, 0))
						} else {
							requests = append(requests, mpi.Irecv(c, x[i*n:][:n], 0, 0))
						}
					}
					if c.Rank() != idle {
						defer close(finished)
					} else {
						<-finished
					}
					must(mpi.Waitall(requests...))
					holds(x, 0)
					return nil
				})
				if err != nil {
					t.Fatal(err)
				}
			}
		}
	}
}

func TestShortMessagesDoNotAllocate(t *testing.T) {
	if race {
		t.Skip("requests are tracked for the race detector")
	}
	const runs = 2000
	err := mpi.Run(2, func(c *mpi.Comm) error {
		peer, column := 1-c.Rank(), mpi.Vector(8, 1, 3)
		out, in := make([]float64, 512), make([]float64, 1024)
		calls := func() {
			for _, n := range []int{0, 1, 30, 512} {
				must(mpi.Send(c, out[:n], peer, 0))
				value(mpi.Recv(c, in, mpi.AnySource, 0))
				must(mpi.Waitall(mpi.Irecv(c, in, peer, 1), mpi.Isend(c, out[:n], peer, 1)))
				must(mpi.Allreduce(c, in[:n], in[:n], mpi.Sum))
				must(mpi.Allgather(c, out[:n], in))
				must(mpi.Bcast(c, in[:n], 1))
			}
			value(c.Sendrecv(mpi.View(out, column), peer, 2, mpi.View(in, column), peer, 2))
			value(mpi.Sendrecv(c, in[:4], peer, 3, in[:4], peer, 3))
			value(mpi.AllreduceValue(c, 1.5, mpi.Max))
			must(c.Barrier())
		}
		if c.Rank() == 1 {
			for range runs + 1 {
				calls()
			}
		} else if n := testing.AllocsPerRun(runs, calls); n != 0 {
			t.Errorf("%v allocations in each round of calls", n)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestALongSendIsTakenUpAfterAShortReceive(t *testing.T) {
	for _, crowded := range []bool{false, true} {
		sent := make(chan struct{})
		err := mpi.RunAs(2, crowded, true, func(c *mpi.Comm) error {
			long := make([]byte, 200_000)
			for range 200 {
				if must(c.Barrier()); c.Rank() == 0 {
					must(mpi.Send(c, long[:1], 1, 0))
					must(mpi.Send(c, long, 1, 1))
					sent <- struct{}{}
					continue
				}
				request := mpi.Irecv(c, long, 0, 1)
				value(mpi.Recv(c, []byte{0}, 0, 0))
				<-sent
				value(request.Wait())
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestABufferIsLeftAloneAfterAnAbort(t *testing.T) {
	out, in := bytes.Repeat([]byte{1}, 32<<20), make([]byte, 32<<20)
	for i := range 10 {
		err := mpi.Run(3, func(c *mpi.Comm) error {
			if c.Barrier() != nil {
				return nil
			}
			switch c.Rank() {
			case 0:
				return mpi.Send(c, out, 1, 0)
			case 1:
				defer clear(in)
				return errorOf(mpi.Recv(c, in, 0, 0))
			}
			time.Sleep(time.Duration(i) * 50 * time.Microsecond)
			return io.EOF
		})
		if !errors.Is(err, io.EOF) || bytes.Contains(in, []byte{1}) {
			t.Fatalf("the buffer was written after Recv had returned, or %v", err)
		}
	}
}

func TestABurstOfRequestsIsNotKept(t *testing.T) {
	err := mpi.Run(1, func(c *mpi.Comm) error {
		before, requests := liveHeap(), make([]mpi.Request, 100_000)
		for i := range requests {
			requests[i] = mpi.Irecv(c, []int{}, 0, i)
		}
		for i := range requests {
			must(mpi.Send(c, []int{}, 0, len(requests)-1-i))
		}
		must(mpi.Waitall(requests...))
		if grown := liveHeap() - before; grown > 8<<20 && !race {
			t.Errorf("%d bytes are still held", grown)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
