package mpi

import (
	"cmp"
	"fmt"

	"github.com/parley-mpi/parley/internal/race"
	"github.com/parley-mpi/parley/internal/record"
	"github.com/parley-mpi/parley/internal/trace"
)

// A LockType says whom else a lock admits.
type LockType int

// The types of lock.
const (
	LockExclusive LockType = iota + 1 // nobody
	LockShared                        // other holders of shared locks
)

// Lock begins an epoch of accesses to one target, which takes no part. It waits
// for conflicting locks to be released. A rank locks its own part to protect its
// loads and stores. It may lock several targets, but each only once.
func (w *Win) Lock(lock LockType, target int, assert Assert) (err error) {
	if w.observed() {
		defer w.comm.observe("Lock", target, Undefined, 0).end(&err)
	}
	err = w.transition(func() error {
		if lock != LockExclusive && lock != LockShared {
			return fmt.Errorf("%w: %d", ErrLockType, lock)
		} else if target == ProcNull {
			return assert.check()
		}
		if err := cmp.Or(assert.check(), checkRank(target, len(w.parts)), w.expect(noEpoch, afterFence, locking)); err != nil {
			return err
		}
		if !w.parts[target].state.CompareAndSwap(closed, turning) {
			return fmt.Errorf("%w: the caller has already locked rank %d", ErrRMASync, target)
		}
		w.locks++
		return w.enter(locking, nil)
	})
	if err == nil && target != ProcNull {
		if err = w.parts[target].open(lock, assert); assert&ModeNoCheck == 0 {
			w.recordAccess(trace.VerbGet, target, 0)
			w.recordFlush(target, true)
		}
	}
	return w.failed("Lock", err)
}

// open fails only if the job has ended.
func (p *part) open(lock LockType, assert Assert) error {
	if assert&ModeNoCheck != 0 {
		p.state.Store(opened)
		return nil
	}
	err := p.Lock(lock == LockExclusive)
	if err == nil {
		p.state.Store(withLock)
	}
	return err
}

// close undoes open, which left p in the given state.
func (p *part) close(state uint32) error {
	if state == withLock {
		return p.Unlock()
	}
	return p.Flush(false)
}

// Unlock ends the epoch that [Win.Lock] began, and completes its accesses.
func (w *Win) Unlock(target int) (err error) {
	if w.observed() {
		defer w.comm.observe("Unlock", target, Undefined, 0).end(&err)
	}
	var state uint32
	err = w.transition(func() error {
		if target == ProcNull {
			return nil
		}
		err := cmp.Or(checkRank(target, len(w.parts)), w.expect(locking))
		if err == nil {
			if err = w.checkLocked(target); err == nil {
				state = w.parts[target].state.Swap(turning)
			}
		}
		return err
	})
	if err != nil || target == ProcNull {
		return w.failed("Unlock", err)
	}
	w.loans.reclaim(target)
	if err = cmp.Or(w.parts[target].close(state), w.rma.Sync()); state == withLock {
		w.recordAccess(trace.VerbPut, target, 0)
	}
	w.recordFlush(target, false)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.parts[target].state.Store(closed)
	if w.locks--; w.locks == 0 {
		w.access.Store(noEpoch)
	}
	return w.failed("Unlock", err)
}

// LockAll is a shared [Win.Lock] of every rank. It is not collective. Unless it
// is given [ModeNoCheck], it connects the caller to every rank on other hosts.
func (w *Win) LockAll(assert Assert) (err error) {
	if w.observed() {
		defer w.comm.observe("LockAll", Undefined, Undefined, 0).end(&err)
	}
	err = w.transition(func() error { return w.enter(changing, cmp.Or(assert.check(), w.expect(noEpoch, afterFence))) })
	if err != nil {
		return w.failed("LockAll", err)
	}
	state := opened
	if assert&ModeNoCheck == 0 {
		state, err = withLock, w.rma.LockAll()
		w.recordLocks(trace.VerbGet)
		w.recordFlush(AnySource, true)
	}
	for rank := 0; rank < len(w.parts) && err == nil; rank++ {
		w.parts[rank].state.Store(state)
	}
	w.access.Store(lockedAll)
	return w.failed("LockAll", err)
}

// UnlockAll ends the epoch that [Win.LockAll] began, and completes its accesses.
func (w *Win) UnlockAll() (err error) {
	if w.observed() {
		defer w.comm.observe("UnlockAll", Undefined, Undefined, 0).end(&err)
	}
	if err = w.transition(func() error { return w.enter(changing, w.expect(lockedAll)) }); err != nil {
		return w.failed("UnlockAll", err)
	}
	w.loans.reclaim(AnySource)
	var state uint32 // which all the parts have
	for rank := range w.parts {
		state = w.parts[rank].state.Swap(closed)
	}
	if state == withLock {
		err = w.rma.UnlockAll()
		w.recordLocks(trace.VerbPut)
	} else {
		err = w.rma.Flush(false)
	}
	w.recordFlush(AnySource, false)
	w.access.Store(noEpoch)
	return w.failed("UnlockAll", cmp.Or(err, w.rma.Sync()))
}

// passive reports whether an epoch that Lock or LockAll began is open.
func (w *Win) passive() bool {
	state := w.access.Load()
	return state == locking || state == lockedAll
}

// locked is the quick form of checkLocked, for a real target.
func (w *Win) locked(target int) bool {
	return w != nil && uint(target) < uint(len(w.parts)) && w.passive() && w.parts[target].state.Load() >= opened
}

func (w *Win) checkLocked(target int) error {
	if err := w.check(); err != nil || target == ProcNull || w.locked(target) {
		return err
	}
	return cmp.Or(checkRank(target, len(w.parts)), fmt.Errorf("%w: the caller has not locked rank %d", ErrRMASync, target))
}

// Flush completes the caller's accesses to a target that it has locked, at the
// origin and at the target. The epoch goes on.
func (w *Win) Flush(target int) error { return w.flush("Flush", target, false) }

// FlushLocal is a [Win.Flush] that completes them only at the origin, whose
// buffers are then its own again.
func (w *Win) FlushLocal(target int) error { return w.flush("FlushLocal", target, true) }

// Settled reports whether a [Win.Flush] of the target would be only a memory barrier, so that
// the caller may use one of its own. Now and then it says no regardless: programs poll with
// flushes, and some of those must let other ranks run.
func (w *Win) Settled(target int) bool { return w.idle(target) && w.rma.SkipSync() }

// idle reports whether a flush is valid, unobserved, and has nothing to wait for.
func (w *Win) idle(target int) bool {
	return !race.Enabled && w.locked(target) && !w.observed() && w.parts[target].Settled()
}

func (w *Win) flush(call string, target int, local bool) error {
	if !w.idle(target) {
		return w.flushChecked(call, target, local)
	} else if w.rma.MemoryBarrier() {
		return w.failed(call, w.rma.Engine.Relax())
	}
	return nil
}

func (w *Win) flushChecked(call string, target int, local bool) (err error) {
	if w.observed() {
		defer w.comm.observeAs(record.Waiting, call, target, Undefined, 0).end(&err)
	}
	if err = w.checkLocked(target); err == nil && target != ProcNull {
		w.loans.reclaim(target)
		err = cmp.Or(w.parts[target].Flush(local), w.rma.Sync())
		w.recordFlush(target, local)
	}
	return w.failed(call, err)
}

// FlushAll is [Win.Flush] for every target that the caller has locked.
func (w *Win) FlushAll() error { return w.flushAll("FlushAll", false) }

// FlushLocalAll is [Win.FlushLocal] for every target that the caller has locked.
func (w *Win) FlushLocalAll() error { return w.flushAll("FlushLocalAll", true) }

func (w *Win) flushAll(call string, local bool) (err error) {
	if w.observed() {
		defer w.comm.observeAs(record.Waiting, call, Undefined, Undefined, 0).end(&err)
	}
	if err = w.check(); err == nil {
		err = w.expect(locking, lockedAll)
	}
	if err == nil {
		w.loans.reclaim(AnySource)
		err = cmp.Or(w.rma.Flush(local), w.rma.Sync())
		w.recordFlush(AnySource, local)
	}
	return w.failed(call, err)
}

// Sync orders the caller's loads and stores of window memory: it is a memory
// barrier. It needs no epoch.
func (w *Win) Sync() (err error) {
	if w.observed() {
		defer w.comm.observeAs(record.Starting, "WinSync", Undefined, Undefined, 0).end(&err)
	}
	if err = w.check(); err == nil {
		err = w.rma.Sync()
	}
	return w.failed("WinSync", err)
}
