package mpi_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"github.com/parley-mpi/parley/mpi"
)

func init() {
	conform("Statuses", statuses, 3)
	conform("Probes", probes, 2)
	conform("Completion", completion, 2)
	conform("Layouts", layouts, 1, 2)
	conform("EveryThreshold", everyThreshold, 2)
	conform("Truncation", truncation, 2)
	conform("WrongType", wrongType, 2)
	conform("FloodIsBounded", floodIsBounded, 3)
	conform("ReceivedLastFirst", receivedLastFirst, 2)
}

// lengths are counts of 8-byte elements that each take another protocol.
var lengths = []int{1, 30, 5000, 200_000}

func statuses(r rank) {
	c := r.Comm
	type particle struct {
		Position [3]float64
		Charge   int8
	}
	sent := []particle{{[3]float64{1, 2, 3}, -1}, {Charge: 2}}
	if c.Rank() > 0 {
		must(mpi.Send(c, sent[:c.Rank()], 0, mpi.MaxTag-c.Rank()))
	}
	for i := 1; c.Rank() == 0 && i < c.Size(); i++ {
		got := make([]particle, 5)
		s := value(mpi.Recv(c, got, mpi.AnySource, mpi.AnyTag))
		equal(s, mpi.Status{Source: s.Source, Tag: mpi.MaxTag - s.Source, Count: s.Source})
		equalSlices(got, append(slices.Clone(sent[:s.Count]), make([]particle, 5-s.Count)...))
	}
	must(c.Barrier())

	// A shift along a line, in place.
	for _, n := range lengths {
		neighbours := []int{mpi.ProcNull, 0, 1, 2, mpi.ProcNull}[c.Rank():]
		x := r.buffer(n, c.Rank())
		s := value(mpi.Sendrecv(c, x, neighbours[2], 4, x, neighbours[0], 4))
		if holds(x, max(c.Rank()-1, 0)); c.Rank() == 0 {
			equal(s, mpi.Status{Source: mpi.ProcNull, Tag: mpi.AnyTag})
		} else {
			equal(s, mpi.Status{Source: c.Rank() - 1, Tag: 4, Count: n})
		}
	}
	must(mpi.Send(c, sent, mpi.ProcNull, 0))
	equal(value(mpi.Recv(c, sent, mpi.ProcNull, 0)).Source, mpi.ProcNull)
	equal(value(mpi.Irecv(c, sent, mpi.ProcNull, 0).Wait()).Source, mpi.ProcNull)
	equal(value(mpi.Isend(c, sent, mpi.ProcNull, 0).Wait()), mpi.Status{})
}

func probes(r rank) {
	c := r.Comm
	for tag, n := range lengths {
		if c.Rank() == 0 {
			must(mpi.Send(c, r.buffer(n, tag), 1, tag))
			continue
		}
		want := mpi.Status{Tag: tag, Count: n}
		equal(value(mpi.Probe[int64](c, mpi.AnySource, mpi.AnyTag)), want)
		equal(value(c.Probe(0, tag)).Count, 8*n)
		fails(errorOf(mpi.Probe[float32](c, 0, tag)), mpi.ErrType, "Probe", "int64", "float32")
		s, found, err := mpi.Iprobe[int64](c, 0, mpi.AnyTag)
		equal(value(s, err), want)
		equal(found, true)
		x := r.buffer(s.Count, 99)
		equal(value(mpi.Recv(c, x, s.Source, s.Tag)), want)
		holds(x, tag)
		_, found, err = c.Iprobe(0, tag)
		equal(value(found, err), false)
	}
}

func completion(r rank) {
	c := r.Comm
	if c.Rank() == 1 { // answers each tag that it is told
		for tag := []int{0}; ; must(mpi.Send(c, tag, 0, tag[0])) {
			if value(mpi.Recv(c, tag, 0, 0)).Count == 0 {
				return
			}
		}
	}
	got, requests := make([]int, 6), make([]mpi.Request, 7) // the last stays zero
	for i := range got {
		requests[i] = mpi.Irecv(c, got[i:i+1], 1, i)
	}
	ask := func(tag int) { must(mpi.Send(c, []int{tag}, 1, 0)) }
	status := func(tag int) mpi.Status { return mpi.Status{Source: 1, Tag: tag, Count: 1} }

	i, _, done, err := mpi.Testany(requests...)
	equal(fmt.Sprint(i, done, err), "-1 false <nil>")
	equal(len(value(mpi.Testsome(requests...))), 0)

	ask(3)
	i, s, err := mpi.Waitany(requests...)
	equal(value(i, err), 3)
	equal(s, status(3))
	equal(value(requests[3].Wait()), mpi.Status{})

	ask(4)
	ask(1)
	ask(5)
	for done = false; !done; must(err) {
		s, done, err = requests[5].Test()
	}
	equal(s, status(5))
	equal(value(mpi.Testall(requests...)), false) // and it collects nothing
	equalSlices(value(mpi.Waitsome(requests...)), []mpi.Completion{{Index: 1, Status: status(1)}, {Index: 4, Status: status(4)}})

	// A collected request stays inactive when its memory is used again.
	fresh := mpi.Irecv(c, []int{0}, 1, 9)
	must(mpi.Waitall(requests[1], requests[3], requests[4], requests[5]))

	ask(0)
	ask(2)
	for !value(mpi.Testall(requests...)) {
		runtime.Gosched()
	}
	equalSlices(got, []int{0, 1, 2, 3, 4, 5})
	i, _, err = mpi.Waitany(requests...)
	equal(value(i, err), -1)

	// Of several goroutines that wait for one request, one gets its status.
	statuses := make(chan mpi.Status)
	for range 3 {
		go func() { statuses <- value(fresh.Wait()) }()
	}
	ask(9)
	equal((<-statuses).Tag+(<-statuses).Tag+(<-statuses).Tag, 9)
	must(mpi.Send(c, []int{}, 1, 0))
}

func layouts(r rank) {
	c, peer := r.Comm, r.Size()-1-r.Rank()
	for _, n := range lengths {
		// Each shape is a block length and a stride, for 6n elements.
		shapes := [][2]int{{6 * n, 6 * n}, {1, 2}, {3, 5}, {2 * n, 2*n + 1}}
		for i, from := range shapes {
			to := shapes[(i+n)%len(shapes)]
			at := func(shape [2]int, i int) int { return i/shape[0]*shape[1] + i%shape[0] }
			view := func(x []int64, shape [2]int) mpi.Buffer {
				return mpi.View(x, mpi.Vector(6*n/shape[0], shape[0], shape[1]))
			}
			out, in := r.buffer(12*n, c.Rank()), r.buffer(12*n, 7)
			want := slices.Clone(in)
			for i := range 6 * n {
				want[at(to, i)] = element(peer, at(from, i))
			}
			equal(value(c.Sendrecv(view(out, from), peer, 0, view(in, to), peer, 0)).Count, 6*n)
			equalSlices(in, want)
			must(mpi.Free(c, out))
			must(mpi.Free(c, in))
		}
	}
}

// everyThreshold sends sizes round each power of two and each whole number of
// cache lines less a header, since every limit inside is one of those.
func everyThreshold(r rank) {
	var sizes []int
	for n := range 600 {
		sizes = append(sizes, n)
	}
	for n := 1 << 10; n <= 4<<20; n *= 2 {
		for _, edge := range []int{n - 32, n, n + n/2} {
			sizes = append(sizes, edge-1, edge, edge+1)
		}
	}
	c, peer, most := r.Comm, 1-r.Rank(), slices.Max(sizes)+1
	noise := func(rank int) []byte {
		b := make([]byte, most+64)
		if r.way.made {
			b = mpi.Make[byte](c, len(b))
		}
		value(rand.NewChaCha8([32]byte{byte(rank)}).Read(b))
		return b
	}
	out, want, in := noise(c.Rank()), noise(peer), noise(2)
	for i, n := range sizes {
		at := i % 64
		check := func(s mpi.Status, err error) {
			equal(value(s, err).Count, n)
			if !bytes.Equal(in[:n], want[at:][:n]) || in[n] != 0 {
				panic(fmt.Sprintf("a message of %d bytes is damaged", n))
			}
			clear(in[:n])
		}
		in[n] = 0
		check(mpi.Sendrecv(c, out[at:][:n], peer, 0, in[:n+1], peer, 0))
		sending := mpi.Isend(c, out[at:][:n], peer, 1)
		value(c.Probe(peer, 1)) // so that the message is there first
		check(mpi.Recv(c, in[:n], peer, 1))
		value(sending.Wait())
		for sender := range 2 {
			if sender == c.Rank() {
				must(mpi.Send(c, out[at:][:n], peer, 2))
			} else {
				check(mpi.Recv(c, in[:n], peer, 2))
			}
		}
	}
}

// refuse has rank 1 receive messages of each length, before and after they have
// arrived, and checks that both ranks can go on.
func refuse(r rank, receive func(n int) mpi.Request, check func(n int, s mpi.Status, err error)) {
	for _, n := range lengths {
		for _, early := range []bool{false, true} {
			if r.Rank() == 0 {
				must(r.Barrier())
				must(mpi.Send(r.Comm, r.buffer(n, 1), 1, 5))
				continue
			}
			if early {
				must(r.Barrier())
				value(r.Probe(0, 5))
			}
			request := receive(n)
			if !early {
				must(r.Barrier())
			}
			s, err := request.Wait()
			check(n, s, err)
		}
	}
}

func truncation(r rank) {
	var x []int64
	refuse(r, func(n int) mpi.Request {
		x = r.buffer(n, 2)
		return mpi.Irecv(r.Comm, x[:n/2], mpi.AnySource, mpi.AnyTag)
	}, func(n int, s mpi.Status, err error) {
		fails(err, mpi.ErrTruncate, "Irecv on rank 1 (peer 0, tag 5)", fmt.Sprintf("holds %d int64, but the message has %d", n/2, n))
		equal(s, mpi.Status{Tag: 5, Count: n / 2})
		equalSlices(x, append(r.buffer(n/2, 1), r.buffer(n, 2)[n/2:]...))
	})
}

func wrongType(r rank) {
	var x []float64
	refuse(r, func(n int) mpi.Request {
		x = make([]float64, n)
		return mpi.Irecv(r.Comm, x, 0, 5)
	}, func(n int, _ mpi.Status, err error) {
		fails(err, mpi.ErrType, "Irecv on rank 1 (peer 0, tag 5)", "holds int64, not float64")
		equalSlices(x, make([]float64, n))
	})

	c, peer := r.Comm, 1-r.Rank()
	for _, n := range []int{0, 6, 7} {
		must(mpi.Send(c, make([]float32, n), peer, 0))
	}
	equal(value(mpi.Recv(c, []bool{true}, peer, 0)).Count, 0) // nothing has no type
	equal(value(mpi.Recv(c, make([][3]float32, 3), peer, 0)).Count, 2)
	fails(errorOf(mpi.Recv(c, make([][3]float32, 3), peer, 0)), mpi.ErrType, "28 bytes", "[3]float32")
}

// floodIsBounded has rank 1 send messages without end to rank 0, which waits
// for rank 2.
func floodIsBounded(r rank) {
	c, x, count := r.Comm, make([]int64, 128), 2_000_000
	if race {
		count = 50_000
	}
	bound := 8 << 20
	if r.way.simulated {
		count, bound = min(count, 150_000), 100<<20
	}
	switch c.Rank() {
	case 0:
		before := liveHeap()
		value(mpi.Recv(c, x, 2, 0))
		if grown := liveHeap() - before; grown > bound {
			panic(fmt.Sprintf("the heap grew by %d bytes", grown))
		}
		for i := range count {
			value(mpi.Recv(c, x, 1, 0))
			equal(x[127], int64(i))
		}
	case 1:
		for i := range count {
			x[127] = int64(i)
			must(mpi.Send(c, x, 0, 0))
		}
	case 2:
		time.Sleep(200 * time.Millisecond) // enough to send hundreds of megabytes
		must(mpi.Send(c, x, 0, 0))
	}
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func receivedLastFirst(r rank) {
	const count, n = 10_000, 128
	x := r.buffer(count*n, r.Rank())
	var requests []mpi.Request
	for i := range count {
		if r.Rank() == 0 {
			requests = append(requests, mpi.Isend(r.Comm, x[i*n:][:n], 1, i))
		} else {
			value(mpi.Recv(r.Comm, x[(count-1-i)*n:][:n], 0, count-1-i))
		}
	}
	must(mpi.Waitall(requests...))
	holds(x, 0)
}
