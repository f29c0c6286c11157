package mpi_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/trace"
	"github.com/parley-mpi/parley/mpi"
)

// tracing has the jobs of a test traced, and returns what reads the last one's trace.
func tracing(t testing.TB) (read func() *trace.Trace) {
	path := filepath.Join(t.TempDir(), "job.trace")
	t.Setenv("PARLEY_TRACE", path)
	return func() *trace.Trace {
		t.Helper()
		job, err := trace.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		return job
	}
}

// traced returns the audited trace of a program that leaves nothing unfinished.
func traced(t *testing.T, ranks int, program func(c *mpi.Comm)) *trace.Trace {
	t.Helper()
	read := tracing(t)
	if err := mpi.Run(ranks, func(c *mpi.Comm) error { program(c); return nil }); err != nil {
		t.Fatal(err)
	}
	job := read()
	if err := audit(job); err != nil {
		t.Fatal(err)
	}
	return job
}

// audit checks that every receive took a message of its length that had been sent by
// then, that every meeting has all its members, and that each thread's calls are in turn.
func audit(job *trace.Trace) error {
	const skew = 10 * time.Microsecond
	absent := make(map[int32]int)
	for rank := range job.Ranks {
		r, free := &job.Ranks[rank], make(map[int32]time.Duration)
		if !r.Finished {
			return fmt.Errorf("rank %d has not finished", rank)
		}
		for _, c := range r.Calls {
			if c.Open || c.Begin < free[c.Thread] || c.End < c.Begin || c.End > r.End {
				return fmt.Errorf("rank %d's %v is out of turn: %+v", rank, job.Sites[c.Site], c)
			}
			free[c.Thread] = c.End
		}
		for i := range r.Events {
			e := &r.Events[i]
			if e.Kind == trace.Collective {
				if _, seen := absent[e.Link]; !seen {
					absent[e.Link] = len(job.Comms[e.Comm].Ranks) + len(job.Comms[e.Comm].Others)
				}
				absent[e.Link]--
			}
			taken := e
			if e.Kind == trace.Done && r.Events[e.Link].Kind == trace.Receive {
				taken = &r.Events[e.Link]
			} else if e.Kind != trace.Probe {
				continue
			}
			if taken.Mode&trace.Failed != 0 {
				continue
			}
			site := job.Sites[r.Calls[taken.Call].Site]
			if taken.Link == trace.None {
				return fmt.Errorf("rank %d's %v has no send: %+v", rank, site, *taken)
			}
			sender := &job.Ranks[taken.Peer]
			if send := &sender.Events[taken.Link]; send.Bytes != taken.Bytes || sender.Time(send) > r.Time(e)+skew {
				return fmt.Errorf("rank %d's %v, %+v at %v, has the send %+v at %v", rank, site, *taken, r.Time(e), *send, sender.Time(send))
			}
		}
	}
	for meeting, n := range absent {
		if n != 0 {
			return fmt.Errorf("meeting %d lacks %d members", meeting, n)
		}
	}
	return nil
}

// story words a rank's calls before Finalize, one to a line, with a bar between steps.
// It leaves out vain polls, and steps without events.
func story(job *trace.Trace, rank int) string {
	r := &job.Ranks[rank]
	steps := make([][]string, len(r.Calls))
	for _, e := range r.Events {
		word := [...]string{"send", "recv", "", "done", "probe", "put", "get", "flush"}[e.Kind]
		switch e.Kind {
		case trace.Collective:
			word = fmt.Sprintf("%s:%d", job.Shapes[e.Tag].Operation, e.Bytes)
		case trace.Done:
		default:
			word += fmt.Sprintf("%d:%d", e.Peer, e.Bytes)
		}
		for i, mode := range []string{"synchronous", "buffered", "failed", "implied"} {
			if e.Mode>>i&1 != 0 {
				word += "," + mode
			}
		}
		steps[e.Call] = append(steps[e.Call], word)
	}
	var text strings.Builder
	between := ""
	for i, c := range r.Calls {
		name := job.Sites[c.Site].Call
		if name == "Finalize" {
			break
		}
		if !c.Continued && (c.Polls == 0 || steps[i] != nil) {
			text.WriteString("\n" + name)
			between = " "
		}
		if steps[i] != nil {
			text.WriteString(between + strings.Join(steps[i], " "))
			between = " | "
		}
	}
	return text.String()
}

func tells(t *testing.T, job *trace.Trace, rank int, want string) {
	t.Helper()
	if got := story(job, rank); got != strings.ReplaceAll(want, "\t", "") {
		t.Errorf("rank %d did%s\nand not%s", rank, got, want)
	}
}

func TestTracesOfConformance(t *testing.T) {
	read := tracing(t)
	for _, name := range slices.Sorted(maps.Keys(programs)) {
		sizes := programs[name].sizes
		if len(sizes) == 0 || name == "FloodIsBounded" || name == "Subgroups" { // one is slow, and the other makes ranks disagree
			continue
		} else if race && name != "RandomPrograms" && name != "FilePointers" { // which use several goroutines
			continue
		}
		t.Run(name, func(t *testing.T) {
			runProgram(t, name, "goroutines", sizes[min(1, len(sizes)-1)])
			if err := audit(read()); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestTraceOfMessages(t *testing.T) {
	job := traced(t, 2, func(c *mpi.Comm) {
		x, room := make([]byte, 20), make([]byte, 100)
		if c.Rank() == 1 {
			for n := 1; n <= 10; n++ {
				value(mpi.Recv(c, room, 0, n))
			}
			for n := 1; n <= 11; n++ {
				must(mpi.Send(c, x[:n], 0, n))
			}
			return
		}
		must(mpi.Send(c, x[:1], 1, 1))
		must(c.Ssend(mpi.Slice(x[:2]), 1, 2))
		must(c.Bsend(mpi.Slice(x[:3]), 1, 3))
		must(mpi.Waitall(mpi.Isend(c, x[:4], 1, 4), c.Issend(mpi.Slice(x[:5]), 1, 5), mpi.Isend(c, x, mpi.ProcNull, 0)))
		mpi.Isend(c, x[:6], 1, 6).Free()
		p := value(c.SendInit(mpi.Slice(x[:7]), 1, 7))
		must(p.Start())
		value(p.Wait())
		must(c.Rsend(mpi.Slice(x[:8]), 1, 8))
		both := c.Isendrecv(mpi.Slice(x[:9]), 1, 9, mpi.Slice(room[50:]), 1, 1)
		value(mpi.Sendrecv(c, x[:10], 1, 10, room[:50], 1, 2))
		value(both.Wait())
		value(mpi.Recv(c, room, mpi.AnySource, mpi.AnyTag))
		fails(errorOf(mpi.Recv(c, room[:1], 1, 4)), mpi.ErrTruncate)
		value(c.Probe(mpi.AnySource, 5))
		mpi.Irecv(c, room[90:], mpi.AnySource, 5).Free()
		m := value(c.Mprobe(1, mpi.AnyTag))
		_, _, err := mpi.RecvSlice[byte](c, 1, 7)
		must(err)
		value(m.Recv(mpi.Slice(room[:50])))
		never := mpi.Irecv(c, room[:50], 1, 99)
		never.Cancel()
		fails(errorOf(never.Wait()), mpi.ErrCancelled)
		for r, done := mpi.Irecv(c, room[:50], 1, 8), false; !done; {
			_, done, _ = r.Test()
		}
		r := mpi.Irecv(c, room[:50], 1, 9)
		for done := false; !done; {
			_, done, _ = r.Peek()
		}
		value(r.Wait())
		for m = nil; m == nil; {
			m = value(c.Improbe(1, 10))
		}
		value(m.Irecv(mpi.Slice(room[:50])).Wait())
		value(mpi.Recv(c.WithContext(t.Context()), room[:50], 1, 11))
	})
	tells(t, job, 0, `
		Send send1:1 done
		Ssend send1:2,synchronous done
		Bsend send1:3,buffered done
		Isend send1:4
		Issend send1:5,synchronous
		Isend
		Waitall done done
		Isend send1:6
		Start send1:7
		Wait done
		Rsend send1:8 done
		Isendrecv send1:9 recv1:1
		Sendrecv send1:10 recv1:2 done done
		Wait done done
		Recv recv1:3 done
		Recv recv1:4 done
		Probe probe1:5
		Irecv recv1:5
		Mprobe probe1:6 | recv1:6
		RecvSlice recv1:7 done
		Mrecv done
		Irecv recv1:0,failed
		Cancel
		Wait done
		Irecv recv1:8
		Test done
		Irecv recv1:9
		Peek done
		Wait
		Improbe probe1:10 | recv1:10
		Imrecv
		Wait done
		Recv recv1:11 done`)
}

func TestTraceOfCollectives(t *testing.T) {
	job := traced(t, 2, func(c *mpi.Comm) {
		x, y := make([]float64, 4), make([]float64, 4)
		must(mpi.Bcast(c, x, 1))
		must(mpi.Allreduce(c, x, x, mpi.Sum))
		value(mpi.AllreduceValue(c, 1, mpi.Sum))
		must(mpi.Allgatherv(c, x[:1+c.Rank()], y, []int{1, 2}, nil))
		fails(mpi.Bcast(c, x, 2), mpi.ErrRoot)
		value(c.Ibarrier().Wait())
		p := value(c.CollectiveInit(func(c *mpi.Comm) mpi.Request { return mpi.Ialltoall(c, x, y) }))
		must(p.Start())
		value(p.Wait())
		line := value(c.CartCreate([]int{2}, []bool{false}, false))
		must(line.NeighborAlltoall(mpi.Slice(x), mpi.Slice(y)))
		_, dup := c.Idup()
		value(dup.Wait())
		value(c.CreateGroup(c.Group(), 7))
		inter := value(c.Self().IntercommCreate(0, c, 1-c.Rank(), 0))
		must(mpi.Bcast(inter, x, []int{mpi.Root, 0}[c.Rank()]))
	})
	tells(t, job, 0, `
		Bcast Bcast:32 done
		Allreduce Allreduce:32 done
		Allreduce Allreduce:8 done
		Allgatherv Allgatherv:24 done
		Bcast Bcast:0,failed done
		Ibarrier Barrier:0
		Wait done
		CollectiveInit Bcast:8 done
		Start Alltoall:16
		Wait done
		CartCreate Allreduce:32 done
		NeighborAlltoall NeighborAlltoall:0 done
		Idup Bcast:16
		Wait done
		CreateGroup Bcast:16 done
		IntercommCreate send1:16 recv1:16 done done | send1:4 recv1:4 done done | Bcast:16 done | Bcast:4 done
		Bcast Bcast:32 done`)
	var got []string
	for _, e := range job.Ranks[0].Events {
		if e.Kind == trace.Collective {
			got = append(got, fmt.Sprint(job.Comms[e.Comm], e.Peer, job.Shapes[e.Tag]))
		}
	}
	for _, want := range []string{
		"{[0 1] []} 1 {Bcast 0 0 false false [] [] [] [] [] false}",
		"{[0 1] []} 0 {Allreduce 16 0 true false [] [] [] [] [] false}",
		"{[0 1] []} 0 {Allreduce 16 0 false true [] [] [] [] [] false}",
		"{[0 1] []} 0 {Allgatherv 0 0 false false [0 8 24] [8] [8 16] [] [] false}",
		"{[0 1] []} 0 {NeighborAlltoall 0 0 false false [] [16 16] [0 16] [-1 1] [-1 1] true}",
		"{[0] [1]} -1 {Bcast 0 0 false false [] [] [] [] [] false}",
	} {
		if !slices.Contains(got, want) {
			t.Errorf("%s is not among\n%s", want, strings.Join(got, "\n"))
		}
	}
}

func TestTraceOfWindows(t *testing.T) {
	job := traced(t, 2, func(c *mpi.Comm) {
		_, w, err := mpi.WinAllocate[int64](c, 8)
		must(err)
		x, other := make([]int64, 2), 1-c.Rank()
		peer := value(c.Group().Incl(other))
		must(errors.Join(
			w.Fence(0), mpi.Put(w, x, other, 0), w.Fence(mpi.ModeNoSucceed),
			w.Lock(mpi.LockExclusive, other, 0), mpi.Get(w, x, other, 0), w.Flush(other), w.Unlock(other),
			w.LockAll(0), mpi.Accumulate(w, x[:1], other, 2, mpi.Sum), w.FlushLocalAll(), w.UnlockAll(),
			w.Post(peer, 0), w.Start(peer, 0), w.Complete(), w.Wait(), w.Free(),
		))
	})
	_, got, _ := strings.Cut(story(job, 0), "\nFence")
	if want := strings.ReplaceAll(` flush-1:0 | Barrier:0 done
		Put put1:16
		Fence flush-1:0 | Barrier:0 done
		Lock get1:0 flush1:0,buffered
		Get get1:16
		Flush flush1:0
		Unlock put1:0 flush1:0
		LockAll get0:0 get1:0 flush-1:0,buffered
		Accumulate put1:8
		FlushLocalAll flush-1:0,buffered
		UnlockAll put0:0 put1:0 flush-1:0
		Post recv1:0 | send1:0
		WinStart recv1:0 done
		Complete flush-1:0 | send1:0 done
		WinWait done done
		WinFree Barrier:0 done`, "\t", ""); got != want {
		t.Errorf("rank 0 did%s\nand not%s", got, want)
	}
}

func TestTraceOfFiles(t *testing.T) {
	name := filepath.Join(t.TempDir(), "data")
	job := traced(t, 2, func(c *mpi.Comm) {
		f, x := value(c.OpenFile(name, mpi.ModeReadWrite|mpi.ModeCreate)), make([]byte, 1<<20)
		value(f.WriteAt(c.Rank()*len(x), mpi.Slice(x)))
		value(f.WriteAtAll(c.Rank()*len(x), mpi.Slice(x)))
		value(f.IwriteAtAll(c.Rank()*len(x), mpi.Slice(x)).Wait())
		must(f.Close())
	})
	r := &job.Ranks[0]
	meets := make([]bool, len(r.Calls))
	for _, e := range r.Events {
		meets[e.Call] = true
	}
	steps := make(map[string]string)
	for i, c := range r.Calls {
		if call := job.Sites[c.Site].Call; meets[i] {
			steps[call] += "m"
		} else {
			steps[call] += "."
		}
	}
	// The time at the disk is a step of its own, before the ranks meet to agree on errors.
	if steps["WriteAt"] != "." || !strings.Contains(steps["WriteAtAll"], ".m") || !strings.Contains(steps["IwriteAtAll"], ".m") {
		t.Errorf("the steps are %v", steps)
	}
}

func TestTraceOfGoroutines(t *testing.T) {
	const workers, each = 4, 300
	job := traced(t, 2, func(c *mpi.Comm) {
		var all sync.WaitGroup
		for w := range workers {
			all.Go(func() { // all use one envelope, so only the order tells the messages apart
				x := make([]byte, workers*each)
				for i := range each {
					switch {
					case c.Rank() == 0 && i%2 == 0:
						must(mpi.Send(c, x[:w*each+i], 1, 0))
					case c.Rank() == 0:
						value(c.Issend(mpi.Slice(x[:w*each+i]), 1, 0).Wait())
					case i%3 == 0:
						value(mpi.Recv(c, x, 0, 0))
					case i%3 == 1:
						value(mpi.Irecv(c, x, mpi.AnySource, 0).Wait())
					default:
						value(value(c.Mprobe(0, 0)).Recv(mpi.Slice(x)))
					}
				}
			})
		}
		all.Wait()
	})
	taken := 0
	for _, e := range job.Ranks[0].Events {
		if e.Kind == trace.Send && e.Link != trace.None {
			taken++
		}
	}
	if taken != workers*each {
		t.Errorf("%d messages were received, not %d", taken, workers*each)
	}
}

func TestTraceOfHandler(t *testing.T) {
	job := traced(t, 2, func(c *mpi.Comm) {
		if c.Rank() == 0 {
			value(mpi.Sendrecv(c, []int64{1}, 1, 1, []int64{0}, 1, 2))
			must(c.Barrier())
			return
		}
		h := value(mpi.Handle(c, 1, func(x []int64, _ mpi.Status) error { return mpi.Send(c, x, 0, 2) }))
		must(c.Barrier())
		h.Close()
	})
	var got []string
	for r, i := &job.Ranks[1], 0; i < len(r.Events); i++ {
		if call := job.Sites[r.Calls[r.Events[i].Call].Site].Call; call == "Handle" || call == "Send" {
			got = append(got, fmt.Sprint(call, r.Events[i].Kind))
		}
	}
	if want := []string{"Handle1", "Handle3", "Send0", "Send3", "Handle1", "Handle3"}; !slices.Equal(got[:len(want)], want) {
		t.Errorf("the handler did %v, not %v", got, want)
	}
}

func TestTraceHasTheProgramsLines(t *testing.T) {
	var line int
	inlined := func(c *mpi.Comm) error { return mpi.Bcast(c, []int{0}, 0) }
	job := traced(t, 1, func(c *mpi.Comm) {
		_, _, line, _ = runtime.Caller(0)
		must(inlined(c))
		value(mpi.BcastValue(c, "", 0))
	})
	lines := make(map[string]int)
	for _, c := range job.Ranks[0].Calls {
		if s := job.Sites[c.Site]; filepath.Base(s.File) == "record_test.go" && strings.Contains(s.Function, t.Name()) {
			lines[s.Call] = s.Line
		}
	}
	if want := map[string]int{"Bcast": line - 2, "BcastValue": line + 2}; !maps.Equal(lines, want) {
		t.Errorf("the lines are %v, not %v", lines, want)
	}
}

func TestTraceOfASimulationHasComputationInItsPlace(t *testing.T) {
	read := tracing(t)
	simulate(t, mpi.Options{Simulation: mpi.Simulation{Machine: "hlan", CPUSpeed: 1}}, 1, func(c *mpi.Comm) {
		for x := 0; x < 2e7; x++ {
			runtime.KeepAlive(x)
		}
		must(mpi.Waitall(mpi.Irecv[int](c, nil, 0, 0), mpi.Isend[int](c, nil, 0, 0)))
	})
	if r := read().Ranks[0]; r.Calls[0].Begin == r.Start {
		t.Errorf("the Irecv begins before the computation that leads to it: %+v", r.Calls)
	}
}

func TestTraceOfDeadlock(t *testing.T) {
	read := tracing(t)
	err := mpi.Options{Strict: true}.Run(2, func(c *mpi.Comm) error {
		if c.Rank() == 0 {
			return errorOf(mpi.Recv(c, []byte{0}, mpi.AnySource, 3))
		}
		return errorOf(mpi.Irecv(c, []byte{0}, 0, 4).Wait())
	})
	fails(err, mpi.ErrDeadlock)
	job := read()
	tells(t, job, 0, "\nRecv recv-1:0")
	tells(t, job, 1, "\nIrecv recv0:0\nWait")
	for _, r := range job.Ranks {
		if r.Finished || !r.Calls[len(r.Calls)-1].Open {
			t.Errorf("a rank's last call has ended: %+v", r)
		}
	}
}

func TestTraceLeavesTheInterceptorAlone(t *testing.T) {
	var seen []string
	name := filepath.Join(t.TempDir(), "data")
	program := func(c *mpi.Comm) {
		c.Intercept(func(call mpi.Call) func(error) { seen = append(seen, call.Name); return nil })
		must(value(c.OpenFile(name, mpi.ModeReadWrite|mpi.ModeCreate)).Close())
		r := value(c.CreateGroup(c.Group(), 0)).Ibarrier()
		_, _, err := r.Peek()
		must(errors.Join(err, errorOf(r.Wait()), os.Remove(name)))
	}
	must(mpi.Run(1, func(c *mpi.Comm) error { program(c); return nil }))
	untraced := slices.Clone(seen)
	seen = nil
	if traced(t, 1, program); !slices.Equal(seen, untraced) {
		t.Errorf("it saw %v, and without a trace %v", seen, untraced)
	}
}

// BenchmarkTracing has a rank talk to itself, so that the difference between its two
// cases is the whole cost of recording.
func BenchmarkTracing(b *testing.B) {
	x, y := []int64{0}, []int64{0}
	for _, test := range []struct {
		name  string
		calls int
		run   func(c *mpi.Comm)
	}{
		{"Send,Recv", 2, func(c *mpi.Comm) { must(mpi.Send(c, x, 0, 0)); value(mpi.Recv(c, y, 0, 0)) }},
		{"Irecv,Isend,Waitall", 3, func(c *mpi.Comm) { must(mpi.Waitall(mpi.Irecv(c, y, 0, 0), mpi.Isend(c, x, 0, 0))) }},
		{"Sendrecv", 1, func(c *mpi.Comm) { value(mpi.Sendrecv(c, x, 0, 0, y, 0, 0)) }},
		{"Allreduce", 1, func(c *mpi.Comm) { must(mpi.Allreduce(c, x, y, mpi.Sum)) }},
		{"Iprobe", 1, func(c *mpi.Comm) { _, _, _ = c.Iprobe(0, 0) }},
	} {
		for _, way := range []string{"untraced", "traced"} {
			b.Run(test.name+"/"+way, func(b *testing.B) {
				if b.ReportAllocs(); way == "traced" {
					b.Setenv("PARLEY_TRACE", os.DevNull) // the disk's time is a launcher's
				}
				must(mpi.Run(1, func(c *mpi.Comm) error {
					for b.Loop() {
						test.run(c)
					}
					return nil
				}))
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*test.calls), "ns/call")
			})
		}
	}
}
