package mpi

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/engine"
)

// An Assert is a set of promises that may make a synchronization cheaper.
type Assert uint

// The assertions of the standard.
const (
	// ModeNoCheck promises Lock and LockAll that nobody will hold a conflicting
	// lock, so they take none. It promises Start that the targets have posted.
	ModeNoCheck   Assert = 1 << iota
	ModeNoStore          // the caller has not stored into its part since it last synchronized
	ModeNoPut            // nobody will write to the caller's part in this epoch
	ModeNoPrecede        // the fence completes no accesses
	ModeNoSucceed        // the fence begins no epoch
	assertLimit
)

func (a Assert) check() error {
	if a >= assertLimit {
		return fmt.Errorf("%w: %#x has bits that no assertion has", ErrAssert, uint(a))
	}
	return nil
}

// The states of a rank's access epoch.
const (
	noEpoch      uint32 = iota
	afterFence          // and no access yet, so it may yet turn out to be no epoch
	betweenFence        // with accesses
	started
	locking // some targets
	lockedAll
	changing // a call is beginning or ending it
	freed
)

// The states of a part.
const (
	closed  uint32 = iota
	turning        // a call is opening or closing it
	opened         // without a lock
	withLock
)

// epochs is the state of a window's synchronization. The lock covers changes,
// and is never held while waiting.
type epochs struct {
	mu       sync.Mutex
	access   atomic.Uint32
	locks    int       // parts that Lock has opened, or is opening
	targets  []int     // of Start
	exposed  bool      // the epoch of a Post is open
	exposure []Request // its messages
}

// The tags of a window's own messages, below [rma.FirstTag].
const (
	postedTag = iota
	completedTag
)

// transition runs f, which checks and changes the state of a window.
func (w *Win) transition(f func() error) error {
	if w == nil {
		return w.check()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.check(); err != nil {
		return err
	}
	return f()
}

// enter changes the access epoch, unless there is an objection.
func (w *Win) enter(state uint32, objection error) error {
	if objection == nil {
		w.access.Store(state)
	}
	return objection
}

// expect returns an error unless the access epoch is in one of these states.
func (w *Win) expect(states ...uint32) error {
	state := w.access.Load()
	for _, s := range states {
		if s == state {
			return nil
		}
	}
	return fmt.Errorf("%w: %s", ErrRMASync, [...]string{
		noEpoch:      "no epoch is open",
		afterFence:   "the last synchronization was a Fence",
		betweenFence: "accesses since the last Fence need another to complete them",
		started:      "the epoch that Start began is open",
		locking:      "an epoch that Lock began is open",
		lockedAll:    "the epoch that LockAll began is open",
		changing:     "another goroutine is synchronizing the window",
		freed:        "another goroutine has freed the window",
	}[state])
}

func (w *Win) checkUnexposed() error {
	if w.exposed {
		return fmt.Errorf("%w: the epoch that Post began is open", ErrRMASync)
	}
	return nil
}

func (w *Win) checkQuiet() error { return cmp.Or(w.expect(noEpoch, afterFence), w.checkUnexposed()) }

// admits reports whether an access to p falls in an epoch.
func (w *Win) admits(p *part) bool {
	state := w.access.Load()
	return state == betweenFence || p.state.Load() >= opened ||
		state == afterFence && (w.access.CompareAndSwap(afterFence, betweenFence) || w.access.Load() == betweenFence)
}

// Fence completes the accesses of all ranks since the last one, and begins an
// epoch in which any rank may access any. It is collective.
func (w *Win) Fence(assert Assert) (err error) {
	if w.observed() {
		defer w.comm.observe("Fence", Undefined, Undefined, 0).end(&err)
	}
	err = w.transition(func() error {
		return w.enter(changing, cmp.Or(assert.check(), w.expect(noEpoch, afterFence, betweenFence), w.checkUnexposed()))
	})
	if err != nil {
		return w.failed("Fence", err)
	}
	w.loans.reclaim(AnySource)
	err = w.rma.Fence(func() error {
		w.recordFlush(AnySource, false)
		return w.private.barrier(coll.Fence)
	})
	if assert&ModeNoSucceed != 0 {
		w.access.Store(noEpoch)
	} else {
		w.access.Store(afterFence)
	}
	return w.failed("Fence", err)
}

// ranksOf appends the ranks in w of the members of g.
func (w *Win) ranksOf(ranks []int, g Group) ([]int, error) {
	all := w.Group()
	for member := range g.Size() {
		rank := all.rankOf(g.ranks.JobRank(member))
		if rank == Undefined {
			return nil, fmt.Errorf("%w: member %d is not in the window", ErrGroup, member)
		}
		ranks = append(ranks, rank)
	}
	return ranks, nil
}

// Post opens the caller's part to the origins, each of which calls [Win.Start]
// and [Win.Complete]. It does not wait for them: [Win.Wait] does.
func (w *Win) Post(origins Group, assert Assert) (err error) {
	if w.observed() {
		defer w.comm.observe("Post", Undefined, Undefined, 0).end(&err)
	}
	return w.failed("Post", w.transition(func() error {
		var few [16]int
		ranks, err := w.ranksOf(few[:0], origins)
		if w.access.Load() == betweenFence {
			err = cmp.Or(err, w.expect())
		}
		if err = cmp.Or(err, assert.check(), w.checkUnexposed()); err != nil {
			return err
		}
		w.access.CompareAndSwap(afterFence, noEpoch)
		w.exposed, w.exposure = true, w.exposure[:0]
		for _, rank := range ranks {
			w.exposure = append(w.exposure, w.private.Irecv(Buffer{}, rank, completedTag), w.private.Isend(Buffer{}, rank, postedTag))
		}
		return nil
	}))
}

// Start begins an epoch of accesses to the targets, once all have called
// [Win.Post].
func (w *Win) Start(targets Group, assert Assert) (err error) {
	if w.observed() {
		defer w.comm.observe("WinStart", Undefined, Undefined, 0).end(&err)
	}
	err = w.transition(func() (err error) {
		if err = cmp.Or(assert.check(), w.expect(noEpoch, afterFence)); err == nil {
			w.targets, err = w.ranksOf(w.targets[:0], targets)
		}
		return w.enter(changing, err)
	})
	if err != nil {
		return w.failed("WinStart", err)
	}
	for _, rank := range w.targets {
		_, failure := w.private.Recv(Buffer{}, rank, postedTag)
		err = cmp.Or(err, failure)
		w.parts[rank].state.Store(opened)
	}
	w.access.Store(started)
	return w.failed("WinStart", err)
}

// Complete ends the epoch that [Win.Start] began, and completes its accesses.
func (w *Win) Complete() (err error) {
	if w.observed() {
		defer w.comm.observe("Complete", Undefined, Undefined, 0).end(&err)
	}
	if err = w.transition(func() error { return w.enter(changing, w.expect(started)) }); err != nil {
		return w.failed("Complete", err)
	}
	w.loans.reclaim(AnySource)
	err = w.rma.Flush(false)
	w.recordFlush(AnySource, false)
	for _, rank := range w.targets {
		w.parts[rank].state.Store(closed)
		err = cmp.Or(err, w.private.Send(Buffer{}, rank, completedTag))
	}
	w.access.Store(noEpoch)
	return w.failed("Complete", err)
}

// Wait ends the epoch that [Win.Post] began, once its origins have completed.
func (w *Win) Wait() error {
	_, err := w.conclude("WinWait", true)
	return err
}

// Test is a [Win.Wait] if that would not wait, and reports whether it was.
func (w *Win) Test() (done bool, err error) { return w.conclude("WinTest", false) }

func (w *Win) conclude(call string, wait bool) (done bool, err error) {
	if w.observed() {
		defer w.comm.observeAs(waitOrPoll(wait), call, Undefined, Undefined, 0).end(&err)
	}
	var exposure []Request
	err = w.transition(func() error {
		if exposure = w.exposure; !w.exposed {
			return fmt.Errorf("%w: no epoch that Post began is open", ErrRMASync)
		}
		return nil
	})
	if err != nil {
		return false, w.failed(call, err)
	}
	if done, err = finish("", engine.All, wait, exposure, func(int, Status, error) {}); done {
		w.mu.Lock()
		w.exposed = false
		w.mu.Unlock()
	}
	return done, w.failed(call, err)
}
