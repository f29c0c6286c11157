package rma

import (
	"cmp"
	"runtime"

	"github.com/parley-mpi/parley/internal/kernel"
)

// Flush returns when the caller's accesses to t are complete, there too unless
// local is set. Those that took no messages already are.
func (t *Target) Flush(local bool) error {
	if t.Settled() {
		return nil
	}
	return settle(t.window.Targets[t.rank:][:1], completionOf(local))
}

// Settled reports whether Flush has nothing to do.
func (t *Target) Settled() bool { return !t.unsettled.Load() }

// Flush is [Target.Flush] for all targets.
func (w *Window) Flush(local bool) error {
	if !w.courier.used.Load() {
		return nil
	}
	return settle(w.Targets, completionOf(local))
}

// A completion says how far settle goes.
type completion uint8

const (
	atOrigin completion = iota
	atTarget
	andUnlock // of each target whose lock takes messages
)

func completionOf(local bool) completion {
	if local {
		return atOrigin
	}
	return atTarget
}

// settle completes what messages have left incomplete, in one round trip however
// many targets there are.
func settle(targets []Target, c completion) (err error) {
	courier := &targets[0].window.courier
	courier.Lock()
	defer courier.Unlock()
	for i := range targets {
		switch t := &targets[i]; {
		case c == andUnlock && t.control == nil:
			err = cmp.Or(err, t.pose(order{kind: unlockOrder}))
		case t.Settled():
		case c != atOrigin && t.mail.written:
			err = cmp.Or(err, t.pose(order{kind: flushOrder}))
		default:
			err = cmp.Or(err, t.ship())
		}
	}
	for i := range targets {
		if t := &targets[i]; !t.Settled() || c == andUnlock && t.control == nil {
			err = cmp.Or(err, t.collect())
			t.mail.written, t.mail.located = t.mail.written && c == atOrigin, Extent{}
			t.unsettled.Store(t.mail.written)
		}
	}
	return err
}

// Fence completes the accesses of all ranks, given a barrier among them.
func (w *Window) Fence(barrier func() error) error {
	flushed := w.Flush(false)
	if err := barrier(); err != nil {
		return err
	}
	w.drain()
	if w.shortCalls.Load() > 0 {
		w.shortCalls.Store(0)
	}
	return flushed
}

// Sync orders the caller's loads and stores. Programs poll memory with it, so
// now and then it lets other ranks run, and notices if the job has ended.
func (w *Window) Sync() error {
	if w.MemoryBarrier() {
		return w.Engine.Relax()
	}
	return nil
}

const relaxEvery = 1024

// SkipSync counts a Sync that the caller does without, unless it is one that must
// relax. It is no barrier, so goroutines may lose some of each other's counts.
func (w *Window) SkipSync() bool {
	syncs := w.syncs.Load() + 1
	if syncs%relaxEvery == 0 {
		return false
	}
	kernel.StoreRelease(&w.syncs, syncs)
	return true
}

// MemoryBarrier is the part of Sync that can be inlined. It reports whether the time
// has come to relax.
func (w *Window) MemoryBarrier() (relax bool) {
	syncs := w.syncs.Add(1) // on amd64, a full fence
	if runtime.GOARCH != "amd64" {
		syncs = w.syncs.Load() // and elsewhere, with this
	}
	return syncs%relaxEvery == 0
}
