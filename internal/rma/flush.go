package rma

import (
	"cmp"
	"runtime"
)

// Flush returns when the caller's accesses to t are complete, there too unless
// local is set. Those that took no messages already are.
func (t *Target) Flush(local bool) error {
	if t.Settled() {
		return nil
	}
	return t.settle(local)
}

// Settled reports whether Flush has nothing to do.
func (t *Target) Settled() bool { return !t.pending.any.Load() }

// Flush is [Target.Flush] for all targets.
func (w *Window) Flush(local bool) (err error) {
	if w.courier.used.Load() {
		for i := range w.Targets {
			err = cmp.Or(err, w.Targets[i].Flush(local))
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

// MemoryBarrier is the part of Sync that can be inlined. It reports whether the time
// has come to relax.
func (w *Window) MemoryBarrier() (relax bool) {
	const relaxEvery = 1024
	syncs := w.syncs.Add(1) // on amd64, a full fence
	if runtime.GOARCH != "amd64" {
		syncs = w.syncs.Load() // and elsewhere, with this
	}
	return syncs%relaxEvery == 0
}
