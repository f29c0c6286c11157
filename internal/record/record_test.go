package record

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/trace"
)

// A rig is a rank whose clock, and whose time on the processor, the test advances.
type rig struct {
	*Thread
	now, busy time.Duration
	comm      int32
}

// recorded returns the trace of a rank that does what program says.
func recorded(t *testing.T, program func(r *rig)) *trace.Trace {
	path := filepath.Join(t.TempDir(), "job.trace")
	w, err := trace.NewWriter(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := w.Begin(trace.Header{Machines: []trace.Machine{{Cores: 1}}, Placement: []int32{0}}); err != nil {
		t.Fatal(err)
	}
	w.Put(trace.Simulation{Machine: "rig"}.Piece())
	r, memory := new(rig), make([]byte, trace.SpoolMemory(1))
	c := trace.NewCollector(w, 0, []int{0}, memory, trace.NewClock())
	recorder := New(Config{Spool: trace.NewSpool(memory, trace.ClockOf(func() int64 { return int64(r.now) }), func(bool) bool { c.DrainAll(); return true })})
	recorder.pace.read = func() (gauge, bool) { return gauge{r.now, r.busy}, true }
	r.Thread = recorder.Thread()
	r.comm = r.Comm(0, 0, trace.Group{Size: 1}, trace.Group{})
	program(r)
	if c.Close(); w.Close(true) != nil {
		t.Fatal("the trace was not written")
	}
	job, err := trace.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func (r *rig) compute(d time.Duration) { r.now, r.busy = r.now+d, r.busy+d }

func (r *rig) sleep(d time.Duration) { r.now, r.busy = r.now+d, r.busy+10*time.Microsecond }

// poll takes 100 ns.
func (r *rig) poll(finds bool) {
	r.Begin("Iprobe", Polling)
	if r.compute(100); finds {
		r.Finish(trace.VerbProbe, int64(r.comm), 0, 0, 0)
	}
	r.End()
}

func TestSpins(t *testing.T) {
	const µs = time.Microsecond
	polls := func(n int, between func(r *rig), finds bool) func(r *rig) {
		return func(r *rig) {
			for range n {
				r.poll(false)
				between(r)
			}
			if finds {
				r.poll(true)
			}
		}
	}
	nothing := func(r *rig) { r.compute(100) }
	for _, c := range []struct {
		name    string
		program func(r *rig)
		want    []string // each call's span and vain polls
	}{
		{"quick", polls(1_000_000, nothing, true), []string{"0s 200.0001ms 1000000"}},
		{"at once", polls(0, nil, true), []string{"0s 100ns 0"}},
		{"computing", polls(3, func(r *rig) { r.compute(50 * µs) }, true), []string{"0s 100ns 1", "50.1µs 50.2µs 1", "100.2µs 100.3µs 1", "150.3µs 150.4µs 0"}},
		// Nothing tells what the first gap was.
		{"sleeping", polls(10, func(r *rig) { r.sleep(100 * µs) }, true), []string{"0s 100ns 1", "100.1µs 1.0011ms 9"}},
		{"computing and sleeping", polls(2, func(r *rig) { r.compute(500 * µs); r.sleep(5000 * µs) }, true), []string{"0s 100ns 1", "5.5001ms 5.5002ms 1", "11.0002ms 11.0003ms 0"}},
		{"losing the core", func(r *rig) {
			polls(10_000, nothing, false)(r)
			r.sleep(4000 * µs)
			r.poll(true)
		}, []string{"0s 6.0001ms 10000"}},
		{"given up", func(r *rig) {
			polls(3, nothing, false)(r)
			r.Begin("Wait", Waiting)
			r.End()
			r.poll(true)
		}, []string{"0s 500ns 3", "600ns 600ns 0", "600ns 700ns 0"}},
		{"killed", polls(6000, nothing, false), []string{"0s 1.0003ms 5002 open"}},
	} {
		var got []string
		for _, call := range recorded(t, c.program).Ranks[0].Calls {
			if got = append(got, fmt.Sprint(call.Begin, call.End, call.Polls)); call.Open {
				got[len(got)-1] += " open"
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestMemoryIsBounded(t *testing.T) {
	heap := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	const n = 100_000
	job := recorded(t, func(r *rig) {
		before := heap()
		for i := range n {
			r.Begin("Alltoallv", Starting)
			comm, shape := r.Comm(uint64(i), 0, trace.Group{Size: 1}, trace.Group{}), r.Shape(&trace.Shape{Operation: "Alltoallv", Ins: []int{i}})
			r.Start(trace.VerbCollective, comm, 0, int64(shape), 0, 0)
			r.End()
		}
		if grown := heap() - before; grown > 4*n {
			t.Errorf("the heap has grown by %d bytes", grown)
		}
	})
	if e := job.Ranks[0].Events[2*n-2]; len(job.Comms) != n || job.Shapes[e.Tag].Ins[0] != n-1 {
		t.Errorf("there are %d communicators, and the last shape is %v", len(job.Comms), job.Shapes[e.Tag])
	}
}
