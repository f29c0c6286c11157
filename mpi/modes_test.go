package mpi_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parley-mpi/parley/mpi"
)

func init() {
	conform("SendModes", sendModes, 2)
	conform("Persistent", persistent, 1, 3)
	conform("Cancel", cancel, 1, 2)
	conform("MatchedProbes", matchedProbes, 2)
	conform("UnknownLength", unknownLength, 2)
	conform("Select", selecting, 2)
	conform("Contexts", contexts, 2)
	conform("Handlers", handlers, 1, 4)
}

func isDone(r mpi.Request) bool {
	_, done, err := r.Test()
	return value(done, err)
}

func sendModes(r rank) {
	c, peer := r.Comm, 1-r.Rank()
	for _, n := range append(lengths, 0) {
		out, in := r.buffer(n, c.Rank()), r.buffer(n, 9)
		receive := func(tag int) {
			clear(in)
			equal(value(mpi.Recv(c, in, peer, tag)).Count, n)
			holds(in, peer)
		}
		request := c.Issend(mpi.Slice(out), peer, 1)
		value(c.Probe(peer, 1))
		must(c.Barrier())
		equal(isDone(request), false) // it has arrived, but not been matched
		must(c.Barrier())
		receive(1)
		value(request.Wait())

		// Both ranks send first, and reuse the buffer.
		scratch := slices.Clone(out)
		must(c.Bsend(mpi.Slice(scratch), peer, 2))
		equal(isDone(c.Ibsend(mpi.Slice(scratch), peer, 3)), true)
		clear(scratch)
		receive(3)
		receive(2)

		request = mpi.Irecv(c, in, peer, 4)
		must(c.Barrier())
		must(c.Rsend(mpi.Slice(out), peer, 4))
		equal(value(request.Wait()).Count, n)

		request = mpi.Irecv(c, in, peer, 5)
		must(c.Ssend(mpi.Slice(out), peer, 5))
		value(request.Wait())

		equal(value(c.SendrecvReplace(mpi.Slice(out), peer, 6, peer, 6)).Count, n)
		holds(out, peer)
	}

	long := r.buffer(100_000, c.Rank())
	equal(value(c.BufferDetach()), 0)
	must(c.BufferAttach(8*len(long) + mpi.BsendOverhead))
	fails(c.BufferAttach(1), mpi.ErrBuffer, "attached")
	must(c.Bsend(mpi.Slice(long), peer, 7))
	fails(c.Bsend(mpi.Slice(long[:1]), peer, 7), mpi.ErrBuffer, "Bsend", "needs 520 bytes")
	must(c.Barrier())
	request := mpi.Irecv(c, long, peer, 7)
	equal(value(c.BufferDetach()), 8*len(long)+mpi.BsendOverhead)
	value(request.Wait())
	holds(long, peer)
}

func persistent(r rank) {
	c := r.Comm
	left, right := (c.Rank()+c.Size()-1)%c.Size(), (c.Rank()+1)%c.Size()
	for _, initSend := range []func(mpi.Buffer, int, int) (*mpi.Persistent, error){c.SendInit, c.SsendInit, c.BsendInit, c.RsendInit} {
		out, in := []int{0}, []int{0}
		send, receive := value(initSend(mpi.Slice(out), right, 0)), value(c.RecvInit(mpi.Slice(in), mpi.AnySource, 0))
		equal(value(receive.Wait()), mpi.Status{})
		for round := range 3 {
			must(receive.Start())
			fails(receive.Start(), mpi.ErrRequest, "Start", "not been waited for")
			must(c.Barrier())
			out[0] = 10*round + c.Rank()
			must(mpi.Startall(send))
			equal(value(receive.Wait()).Source, left)
			must(mpi.Waitall(send.Request(), receive.Request()))
			equal(in[0], 10*round+left)
		}
		fails(errorOf(initSend(mpi.Slice(out), -1, 0)), mpi.ErrRank, "Init")
	}
}

func cancel(r rank) {
	c, peer := r.Comm, r.Size()-1-r.Rank()
	for _, n := range lengths {
		out, in := r.buffer(n, c.Rank()), r.buffer(n, 9)
		receives := []mpi.Request{mpi.Irecv(c, in[:n/2], peer, 1), mpi.Irecv(c, in[n/2:], mpi.AnySource, 2)}
		sends := []mpi.Request{c.Issend(mpi.Slice(in[:0]), peer, 3), c.Issend(mpi.Slice(out), peer, 3)}
		for _, request := range append(receives, sends[0]) {
			request.Cancel()
			fails(errorOf(request.Wait()), mpi.ErrCancelled)
			request.Cancel() // which now does nothing
		}
		must(c.Barrier())
		holds(in, 9)

		// The second send is what is left, and it is too late to cancel it.
		receive := mpi.Irecv(c, in, peer, mpi.AnyTag)
		<-receive.Done()
		must(c.Barrier())
		receive.Cancel()
		sends[1].Cancel()
		equal(value(receive.Wait()), mpi.Status{Source: peer, Tag: 3, Count: n})
		value(sends[1].Wait())
		holds(in, peer)

		// A freed send arrives all the same.
		freed := mpi.Isend(c, out, peer, 4)
		freed.Free()
		equal(value(freed.Wait()), mpi.Status{})
		equal(value(mpi.Recv(c, in, peer, 4)).Count, n)
		must(c.Barrier())
	}
}

func matchedProbes(r rank) {
	c := r.Comm
	if c.Rank() == 0 {
		for round := range 4 {
			for _, n := range lengths {
				must(mpi.Send(c, r.buffer(n, n), 1, round))
			}
		}
		return
	}
	var receivers sync.WaitGroup
	for i := range 4 * len(lengths) {
		receivers.Go(func() {
			m := value(c.Mprobe(0, mpi.AnyTag))
			x := make([]int64, m.Count/8)
			if i%2 == 0 {
				equal(value(m.Recv(mpi.Slice(x))).Count, len(x))
			} else {
				equal(value(m.Irecv(mpi.Slice(x)).Wait()).Tag, m.Tag)
			}
			holds(x, len(x))
			fails(errorOf(m.Recv(mpi.Slice(x))), mpi.ErrArg, "received before")
		})
	}
	receivers.Wait()
	equal(value(c.Improbe(0, mpi.AnyTag)), nil)
	equal(value(value(c.Mprobe(mpi.ProcNull, 0)).Recv(mpi.Buffer{})).Source, mpi.ProcNull)
}

func unknownLength(r rank) {
	c, peer := r.Comm, 1-r.Rank()
	var reused []int64
	for _, n := range append(lengths, 0, 7) {
		request := mpi.IrecvSlice(c, &reused, mpi.AnySource, 1)
		must(mpi.Send(c, r.buffer(n, n), peer, 1))
		equal(value(request.Wait()).Count, n)
		equal(len(reused), n)
		holds(reused, n)

		request = mpi.Isend(c, reused, peer, 2)
		got, status, err := mpi.RecvSlice[int64](c, peer, mpi.AnyTag)
		equal(value(status, err), mpi.Status{Source: peer, Tag: 2, Count: n})
		equalSlices(got, reused)
		value(request.Wait())
		must(c.Barrier())
	}
	must(mpi.Send(c, []float32{1}, peer, 3))
	_, _, err := mpi.RecvSlice[int32](c, peer, 3)
	fails(err, mpi.ErrType, "RecvSlice", "float32")
}

func selecting(r rank) {
	c := r.Comm
	<-mpi.Request{}.Done()
	for _, n := range lengths {
		x := r.buffer(n, c.Rank())
		if c.Rank() == 0 {
			must(c.Barrier())
			request := mpi.Isend(c, x, 1, 0)
			<-request.Done()
			equal(isDone(request), true)
			continue
		}
		request := mpi.Irecv(c, x, 0, 0)
		select {
		case <-request.Done():
			panic("done before the send")
		case <-time.After(2 * time.Millisecond):
		}
		must(c.Barrier())
		<-request.Done()
		equal(value(request.Wait()).Count, n)
		holds(x, 0)
	}
}

func contexts(r rank) {
	peer := 1 - r.Rank()
	briefly := func() *mpi.Comm {
		ctx, stop := context.WithTimeout(context.Background(), 3*time.Millisecond)
		time.AfterFunc(time.Second, stop)
		return r.WithContext(ctx)
	}
	x := r.buffer(100_000, r.Rank())
	fails(errorOf(mpi.Recv(briefly(), x, peer, 1)), context.DeadlineExceeded, "Recv", "tag 1")
	fails(mpi.Send(briefly(), x, peer, 2), context.DeadlineExceeded, "Send")
	fails(errorOf(mpi.Sendrecv(briefly(), x, peer, 2, x, peer, 1)), context.DeadlineExceeded)
	fails(errorOf(briefly().Probe(peer, 1)), context.DeadlineExceeded)
	fails(errorOf(briefly().Mprobe(peer, 1)), context.DeadlineExceeded)
	holds(x, r.Rank())

	in := make([]int64, len(x))
	request := mpi.Irecv(briefly(), in, peer, 1)
	fails(errorOf(request.Wait()), context.DeadlineExceeded)
	_, _, err := mpi.Waitany(request)
	fails(err, context.DeadlineExceeded)
	must(r.Barrier())

	// Nothing was left behind, but the request is still active.
	equal(value(r.Improbe(peer, 2)), nil)
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	must(mpi.Send(r.WithContext(ctx), x, peer, 1))
	<-request.Done()
	equal(value(request.Wait()).Count, len(x))
	holds(in, peer)
}

// handlers passes a count round the ranks, none of which calls MPI meanwhile.
func handlers(r rank) {
	c, next, last := r.Comm, (r.Rank()+1)%r.Size(), make(chan struct{})
	h := value(mpi.Handle(c, 1, func(message []int64, _ mpi.Status) error {
		holds(message, len(message))
		if len(message) <= r.Size() {
			close(last)
		}
		if len(message) == 1 {
			return nil
		}
		return mpi.Send(c, r.buffer(len(message)-1, len(message)-1), next, 1)
	}))
	if c.Rank() == 0 {
		must(mpi.Send(c, r.buffer(50, 50), next, 1))
	}
	<-last
	h.Close()
	h.Close()
	must(c.Barrier())
	must(mpi.Send(c, []int64{7}, next, 1))
	equal(value(mpi.Recv(c, []int64{0}, mpi.AnySource, 1)).Count, 1)
}

func TestSendsAreCancelledInAnyOrder(t *testing.T) {
	const n = 20_000
	must(mpi.Run(1, func(c *mpi.Comm) error {
		var sends []mpi.Request
		for round := range 2 { // the second comes after the first cancellations
			for i := range n {
				sends = append(sends, c.Issend(mpi.Slice([]int{round*n + i}), 0, 0))
			}
			for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(n / 2) {
				sends[round*n+2*i].Cancel()
				fails(errorOf(sends[round*n+2*i].Wait()), mpi.ErrCancelled)
			}
		}
		for i, x := 1, []int{0}; i < 2*n; i += 2 {
			value(mpi.Recv(c, x, 0, 0))
			equal(x[0], i)
		}
		return mpi.Waitall(sends...)
	}))
}

func TestACrowdOfMatchedProbesMissesNothing(t *testing.T) {
	const n = 2000
	must(impatient.Run(1, func(c *mpi.Comm) error {
		var probers sync.WaitGroup
		var sum atomic.Int64
		for i := range n {
			probers.Go(func() {
				ctx, stop := context.WithTimeout(context.Background(), time.Duration(i)*10*time.Microsecond)
				defer stop()
				source, x := []int{0, mpi.AnySource}[i%2], []int64{0}
				m, err := c.WithContext(ctx).Mprobe(source, 0)
				if err != nil {
					m = value(c.Mprobe(source, 0))
				}
				value(m.Recv(mpi.Slice(x)))
				sum.Add(x[0])
			})
		}
		for i := range int64(n) {
			must(c.Ssend(mpi.Slice([]int64{i}), 0, 0))
		}
		probers.Wait()
		equal(sum.Load(), n*(n-1)/2)
		return nil
	}))
}

func TestACancelledDetachLeavesTheBufferAttached(t *testing.T) {
	must(mpi.Options{Strict: true}.Run(1, func(c *mpi.Comm) error {
		ctx, stop := context.WithCancel(context.Background())
		stop()
		x := make([]byte, 1<<17)
		must(c.BufferAttach(1 << 20))
		must(c.Bsend(mpi.Slice(x), 0, 0))
		fails(errorOf(c.WithContext(ctx).BufferDetach()), context.Canceled, "BufferDetach")
		value(mpi.Recv(c, x, 0, 0))
		equal(value(c.BufferDetach()), 1<<20)
		return nil
	}))
}

func TestHandlersFinishTheirWorkBeforeTheJobEnds(t *testing.T) {
	var calls atomic.Int64
	err := mpi.Options{Shuffle: 1}.Run(5, func(c *mpi.Comm) error {
		value(mpi.Handle(c, 0, func(depth []int, _ mpi.Status) (err error) {
			calls.Add(1)
			for i := 0; i < 2 && depth[0] > 0; i++ {
				err = errors.Join(err, mpi.Send(c, []int{depth[0] - 1}, (c.Rank()+2*i)%5, 0))
			}
			return err
		}))
		return mpi.Send(c, []int{5}, 0, 0)
	})
	if want := int64(5 * 63); err != nil || calls.Load() != want {
		t.Errorf("%d calls, want %d; error %v", calls.Load(), want, err)
	}
}

func TestAHandlersErrorEndsTheJob(t *testing.T) {
	broken := errors.New("broken")
	err := mpi.Run(1, func(c *mpi.Comm) error {
		value(mpi.Handle(c, 3, func([]int, mpi.Status) error { return broken }))
		return mpi.Send(c, []int{1}, 0, 3)
	})
	if !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

func TestTheInterceptorSeesEachCallOnce(t *testing.T) {
	var seen []string
	err := mpi.Run(1, func(c *mpi.Comm) error {
		c.Intercept(func(call mpi.Call) func(error) {
			return func(err error) { seen = append(seen, fmt.Sprint(call.Name, " ", call.Bytes, " ", err != nil)) }
		})
		x, d := make([]int32, 2), value(c.Dup())
		must(mpi.Send(d, x, 0, 1))
		value(d.Probe(0, 1))
		value(mpi.Recv(d, x, 0, 1))
		must(mpi.Waitall(mpi.Irecv(c, x[:1], 0, 0), c.Issend(mpi.Slice(x[1:]), 0, 0)))
		value(mpi.Sendrecv(c, x, 0, 0, x, 0, 0))
		value(mpi.AllreduceValue(c, 1.0, mpi.Sum))
		fails(c.Bsend(mpi.Slice(x), 1, 0), mpi.ErrRank)
		return nil
	})
	want := []string{
		"Dup 0 false", "Send 8 false", "Probe 0 false", "Recv 8 false", "Irecv 4 false", "Issend 4 false", "Waitall 0 false",
		"Sendrecv 8 false", "Allreduce 8 false", "Bsend 8 true", "Finalize 0 false",
	}
	if err != nil || !slices.Equal(seen, want) {
		t.Errorf("error %v; saw\n%q, want\n%q", err, seen, want)
	}
}
