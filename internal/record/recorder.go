// Package record writes down what a rank does, as the stream of package trace. It finds
// the program's line of each call, merges polls into spins, and keeps the calls of
// several goroutines apart.
package record

import (
	"hash/maphash"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/race"
	"github.com/parley-mpi/parley/internal/trace"
)

// A Recorder records one rank.
type Recorder struct {
	_ kernel.Apart

	clock  *trace.Clock
	pace   pace
	joined gauge

	first   atomic.Pointer[Thread]
	threads sync.Map // the others, by goroutine; the runtime reuses those
	order   order

	mu       sync.Mutex
	encoder  *trace.Encoder
	frozen   atomic.Bool
	dropping bool // what is written from then on

	sites  sites
	shapes shapes
	freed  freed

	_ kernel.Apart
}

// Config is what a [Recorder] needs to know of its rank.
type Config struct {
	Spool     *trace.Spool
	Simulated bool // the spool's clock is

	// Blocked reports whether a goroutine waits for transfers that it has posted.
	// Yield, if not nil, lets the rank's other goroutines run.
	Blocked func() bool
	Yield   func()
}

// New starts the record of a rank that joins its job now.
func New(c Config) *Recorder {
	r := &Recorder{clock: &c.Spool.Clock, encoder: trace.NewEncoder(c.Spool)}
	r.shapes.seed = maphash.MakeSeed()
	r.pace.start(r.clock, c.Simulated)
	r.joined, _ = r.pace.read()
	if r.order.blocked, r.order.yield = c.Blocked, c.Yield; c.Yield == nil {
		r.order.yield = runtime.Gosched
	}
	return r
}

// Thread returns the calling goroutine's part of the record, or nil if r is nil.
// A goroutine's first call of it may wait for the engine.
func (r *Recorder) Thread() *Thread {
	if r == nil {
		return nil
	}
	return r.thread()
}

func (r *Recorder) thread() *Thread {
	t, g := r.first.Load(), goroutine()
	if t == nil || t.goroutine != g {
		t = r.otherThread(g)
	}
	if race.Enabled {
		t.handover.Load()
	}
	return t
}

func (r *Recorder) otherThread(g uintptr) *Thread {
	if t, known := r.threads.Load(g); known {
		return t.(*Thread)
	}
	t := &Thread{recorder: r, goroutine: g}
	if !r.first.CompareAndSwap(nil, t) {
		r.order.share()
		r.threads.Store(g, t)
	}
	return t
}

// Leave ends the caller's call, and with it the record of a rank that leaves its job.
func (r *Recorder) Leave() {
	t := r.Thread()
	if t == nil {
		return
	}
	if t.depth > 0 {
		t.depth = 1
		t.End()
	}
	t.WriteFreed()
	r.write(func(e *trace.Encoder) {
		now := r.clock.Now()
		if g, known := r.pace.read(); known {
			e.Used(os.Getpid(), g.busy-r.joined.busy)
		}
		e.Leave(now)
		r.Freeze()
	})
}

// Freeze ends the record of a rank whose job has failed, so that its calls stay as they
// stood. Any goroutine may call it.
func (r *Recorder) Freeze() {
	if r != nil {
		r.frozen.Store(true)
		r.order.shared.Store(true)
	}
}

// lock is for threads only, since a call that is alone takes none.
func (r *Recorder) lock() {
	if r.mu.Lock(); r.frozen.Load() && !r.dropping {
		r.encoder, r.dropping = trace.NewEncoder(trace.NewSpool(make([]byte, trace.MinSpool), *r.clock, func(bool) bool { return false })), true
	}
}

func (r *Recorder) write(f func(*trace.Encoder)) {
	r.lock()
	defer r.mu.Unlock()
	f(r.encoder)
}

// Comm is [trace.Encoder.Comm].
func (t *Thread) Comm(context, channel uint64, own, remote trace.Group) (comm int32) {
	t.recorder.write(func(e *trace.Encoder) { comm = e.Comm(context, channel, own, remote) })
	return comm
}

// A Badge leads to a rank's recorder. A communicator embeds one, so that Parley's
// other packages can find that without its being part of any API.
type Badge struct{ recorder *Recorder }

// Badge returns the badge of r, which may be nil.
func (r *Recorder) Badge() Badge { return Badge{r} }

func (b Badge) wearer() *Recorder { return b.recorder }

// Of returns the recorder of a communicator's rank, or nil if that is not traced.
func Of(comm interface{ wearer() *Recorder }) *Recorder { return comm.wearer() }
