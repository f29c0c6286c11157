// Package record writes down what a rank does, as the stream of package trace. It finds
// the program's line of each call, merges polls into spins, and keeps the calls of
// several goroutines apart.
package record

import (
	"hash/maphash"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/trace"
)

// A Recorder records one rank.
type Recorder struct {
	_ kernel.Apart

	clock *trace.Clock
	pace  pace

	first   atomic.Pointer[Thread]
	threads sync.Map // the others, by goroutine; the runtime reuses those
	order   order

	mu      sync.Mutex
	encoder *trace.Encoder // nil once the record is closed

	sites  sites
	shapes shapes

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
	g := goroutine()
	if t := r.first.Load(); t != nil && t.goroutine == g {
		return t
	}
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
	if t := r.Thread(); t != nil {
		if t.depth > 0 {
			t.depth = 1
			t.End()
		}
		r.write(func(e *trace.Encoder) {
			t.spin.flush(e, &t.stream)
			e.Leave(r.clock.Now())
			r.encoder = nil
		})
	}
}

// Freeze ends the record of a rank whose job has failed, so that its calls stay
// as they stood.
func (r *Recorder) Freeze() {
	if r != nil {
		r.write(func(*trace.Encoder) { r.encoder = nil })
	}
}

// write calls f, unless the record is closed.
func (r *Recorder) write(f func(*trace.Encoder)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.encoder != nil {
		f(r.encoder)
	}
}

// Comm is [trace.Encoder.Comm].
func (r *Recorder) Comm(context, channel uint64, own, remote trace.Group) (comm int32) {
	r.write(func(e *trace.Encoder) { comm = e.Comm(context, channel, own, remote) })
	return comm
}

// Freed is [trace.Encoder.Freed]. It may be called with the engine's lock held.
func (r *Recorder) Freed(v trace.Verb, slot, peer, tag, bytes int64) {
	r.write(func(e *trace.Encoder) { e.Freed(v, slot, peer, tag, bytes) })
}

// A Badge leads to a rank's recorder. A communicator embeds one, so that Parley's
// other packages can find that without its being part of any API.
type Badge struct{ recorder *Recorder }

// Badge returns the badge of r, which may be nil.
func (r *Recorder) Badge() Badge { return Badge{r} }

func (b Badge) wearer() *Recorder { return b.recorder }

// Of returns the recorder of a communicator's rank, or nil if that is not traced.
func Of(comm interface{ wearer() *Recorder }) *Recorder { return comm.wearer() }
