package rma

import (
	"cmp"
	"time"

	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
)

// A target's lock is shared or exclusive. Origins that cannot have it join its
// queue and wait for a message from whoever releases it, so they keep their
// engines going and appear in deadlock reports.
//
// Sharers that come and go would starve an exclusive waiter, so a new sharer
// defers to it. But the present sharers may be waiting for the new one, so after
// a while it insists.

// exclusively is the value of control.holders under an exclusive lock.
const exclusively = -1

const (
	// lockTries is how often an origin tries before it queues.
	lockTries = 8
	// deference is how often a sharer defers, with pauses that double from
	// firstPause: about 10 ms in all.
	deference  = 10
	firstPause = 10 * time.Microsecond
)

type waiter struct {
	rank      int32
	exclusive bool
}

// A bid is a request for the lock.
type bid struct{ exclusive, queue, insist bool }

// A verdict is the answer to a bid.
type verdict uint8

const (
	granted verdict = iota
	busy
	queued
	deferred
)

// LockOf returns the rank for whose lock a receive with this tag waits, if any.
func LockOf(tag int) (rank int, ok bool) { return tag - grantedTag, tag >= grantedTag }

// Lock returns when the caller holds t's lock, which it must not hold already.
func (t *Target) Lock(exclusive bool) error {
	for tries, deferrals := 1, 0; ; tries++ {
		v, err := t.bid(bid{exclusive, t.control == nil || tries >= lockTries, deferrals == deference})
		switch {
		case err != nil || v == granted:
			return err
		case v == queued:
			_, err = t.window.Engine.Recv(t.window.envelope(engine.Any, grantedTag+t.rank), layout.Data{})
			return err
		case v == deferred:
			t.window.Engine.Nap(firstPause << deferrals)
			deferrals++
		default:
			for range tries {
				kernel.Pause()
			}
		}
	}
}

func (t *Target) bid(b bid) (verdict, error) {
	if t.control == nil {
		a, err := t.ask(order{kind: lockOrder, bid: b})
		return a.verdict, err
	}
	return t.judge(t.window.Rank, b)
}

func (t *Target) judge(origin int, b bid) (verdict, error) {
	w, c := t.window, t.control
	if err := w.lock(&c.guard); err != nil {
		return 0, err
	}
	defer w.unlock(&c.guard)
	switch {
	case b.exclusive && c.holders == 0:
		c.holders = exclusively
	case !b.exclusive && c.holders != exclusively:
		if c.waiting > 0 && !b.insist {
			return deferred, nil
		}
		c.holders++
	case !b.queue:
		return busy, nil
	default:
		t.queue[c.waiting] = waiter{int32(origin), b.exclusive}
		c.waiting++
		return queued, nil
	}
	return granted, nil
}

// Unlock completes the caller's accesses to t, and releases its lock.
func (t *Target) Unlock() error {
	if t.control == nil {
		return settle(t.window.Targets[t.rank:][:1], andUnlock)
	}
	return cmp.Or(t.Flush(false), t.release())
}

// LockAll takes a shared lock of every target. It waits for them in order, as it
// must to avoid deadlocks.
func (w *Window) LockAll() (err error) {
	held := 0
	if w.distant {
		held, err = w.tryAll()
	}
	for ; held < len(w.Targets) && err == nil; held++ {
		err = w.Targets[held].Lock(false)
	}
	return err
}

// tryAll bids for all the shared locks in one round trip, and keeps those that
// come before the first that is not free. It returns how many those are.
func (w *Window) tryAll() (held int, err error) {
	w.courier.Lock()
	for i := range w.Targets {
		if t := &w.Targets[i]; t.control == nil {
			err = cmp.Or(err, t.pose(order{kind: lockOrder}))
		}
	}
	var surplus []*Target
	for i := range w.Targets {
		t, v := &w.Targets[i], busy
		if t.control == nil {
			err = cmp.Or(err, t.collect())
			v = t.mail.answer[0].verdict
		} else if held == i && err == nil {
			v, err = t.judge(w.Rank, bid{})
		}
		if v == granted && held == i {
			held++
		} else if v == granted {
			surplus = append(surplus, t)
		}
	}
	w.courier.Unlock()
	for _, t := range surplus {
		err = cmp.Or(err, t.Unlock())
	}
	return held, err
}

// UnlockAll is [Target.Unlock] for all targets.
func (w *Window) UnlockAll() (err error) {
	if w.courier.used.Load() {
		err = settle(w.Targets, andUnlock)
	}
	for i := range w.Targets {
		if t := &w.Targets[i]; t.control != nil {
			err = cmp.Or(err, t.release())
		}
	}
	return err
}

// release gives up a lock in a control block that is mapped.
func (t *Target) release() error {
	w, c := t.window, t.control
	if err := w.lock(&c.guard); err != nil {
		return err
	}
	var few [8]waiter
	heirs := few[:0]
	if c.holders = max(c.holders-1, 0); c.holders == 0 && c.waiting > 0 {
		heirs = t.handOver(heirs)
	}
	w.unlock(&c.guard)
	for _, heir := range heirs {
		// The service comes here too, and must not wait.
		w.Engine.Abandon(w.Engine.Isend(w.envelope(int(heir.rank), grantedTag+t.rank), layout.Data{}), nil)
	}
	return nil
}

// handOver gives the free lock to the first in the queue, and if that is a
// sharer, to all other sharers too. It appends them to heirs.
func (t *Target) handOver(heirs []waiter) []waiter {
	c, exclusive, left := t.control, t.queue[0].exclusive, t.queue[:0]
	for i, x := range t.queue[:c.waiting] {
		if i == 0 || !exclusive && !x.exclusive {
			heirs = append(heirs, x)
		} else {
			left = append(left, x)
		}
	}
	if c.waiting, c.holders = int32(len(left)), int32(len(heirs)); exclusive {
		c.holders = exclusively
	}
	return heirs
}
