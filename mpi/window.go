package mpi

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/coll"
	"github.com/parley-mpi/parley/internal/engine"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/rma"
)

// The classes of error of one-sided communication.
var (
	ErrWin      = errors.New("invalid window")
	ErrAssert   = errors.New("invalid assertion")
	ErrDisp     = errors.New("invalid displacement")
	ErrLockType = errors.New("invalid lock type")
	ErrSize     = errors.New("invalid size")

	// ErrRMASync means that a call does not suit the window's epochs.
	ErrRMASync = errors.New("wrong synchronization")
	// ErrRMARange means that an access would reach outside the target's memory.
	ErrRMARange = rma.ErrRange
	// ErrRMAAttach means that memory is attached already, or not at all.
	ErrRMAAttach = rma.ErrAttach
	// ErrRMAShared means that the ranks cannot share memory.
	ErrRMAShared = errors.New("memory cannot be shared")
	// ErrRMAFlavor means that a call does not suit the way the window was made.
	ErrRMAFlavor = errors.New("wrong flavor of window")
)

// A Win is one rank's handle on a window: memory that each rank of a group has
// opened to the others. An origin reads and writes a target's part with [Put],
// [Get] and [Accumulate], in an epoch that [Win.Fence], [Win.Start] or
// [Win.Lock] has begun. Under a lock, the target need not call Parley at all.
//
// Accesses are plain loads and stores if the ranks are goroutines, or the memory
// is from [WinAllocate], [WinAllocateShared] or [Make]. Other memory of another
// process costs a system call, or a message where that is quicker or such calls are
// denied. Accesses to another host are messages: short ones wait to travel together
// until a flush or the end of the epoch, which takes one round trip.
//
// A window has the standard's unified memory model. Its elements have one type,
// which accesses must have too, unless that type is byte.
type Win struct {
	comm    *Comm // that it was made from
	private *Comm
	rma     *rma.Window
	flavor  Flavor
	parts   []part // by rank
	made    []byte // what Free gives back
	file    string // whose shared pointer it holds, if any

	epochs
	loans      loans
	attributes attributes
	values     sync.Pool // lends memory to operands that would escape to the heap
}

// A part is what the caller knows of one rank's part of a window.
type part struct {
	*rma.Target
	unit  int // the bytes in one step of displacement
	state atomic.Uint32
}

func (w *Win) check() error {
	switch {
	case w == nil:
		return fmt.Errorf("%w: it is nil", ErrWin)
	case w.access.Load() == freed:
		return fmt.Errorf("%w: it has been freed", ErrWin)
	}
	return nil
}

func (w *Win) observed() bool { return w != nil && w.comm.observed() }

// communicator returns nil for a nil window.
func (w *Win) communicator() *Comm {
	if w == nil {
		return nil
	}
	return w.comm
}

func (w *Win) failed(call string, err error) error { return w.communicator().adopt(call, err) }

// Free deletes the window's attributes and ends its use, and that of the memory
// which it allocated. It is collective, and no epoch may be open.
func (w *Win) Free() (err error) {
	if w.observed() {
		defer w.comm.observe("WinFree", Undefined, Undefined, 0).end(&err)
	}
	// The callbacks may use the window, so it is not closed before them.
	if err = w.transition(w.checkQuiet); err == nil {
		err = w.attributes.clear(w)
	}
	if err == nil {
		err = w.transition(func() error { return w.enter(freed, w.checkQuiet()) })
	}
	if err == nil {
		err = w.private.barrier(coll.WinFree)
	}
	if err == nil { // and so no peer is using the memory
		err = w.rma.Close()
		w.comm.member.arena.Free(w.made)
		w.comm.member.windows.Delete(w.private.context)
	}
	return w.failed("WinFree", err)
}

// Attach adds contiguous memory to the caller's part of a dynamic window, and
// returns the displacement of its first byte, for the caller to tell the origins.
func (w *Win) Attach(memory Buffer) (address int, err error) {
	if err = cmp.Or(w.checkDynamic(), checkWin(memory, 0, 1)); err == nil {
		address, err = w.rma.Attach(memory.data().Bytes(), memory.signature())
	}
	return address, w.failed("Attach", err)
}

// Detach undoes the [Win.Attach] that returned address. Accesses to that memory
// must be complete.
func (w *Win) Detach(address int) error {
	err := w.checkDynamic()
	if err == nil {
		err = w.rma.Detach(address)
	}
	return w.failed("Detach", err)
}

func (w *Win) checkDynamic() error {
	if err := w.check(); err != nil || w.flavor == FlavorDynamic {
		return err
	}
	return fmt.Errorf("%w: it is from %v, not %v", ErrRMAFlavor, w.flavor, FlavorDynamic)
}

// SharedQuery returns a rank's part of a window, for loads and stores. For
// [ProcNull] it returns the first part that is not empty. In a window from
// [WinAllocateShared], the part's capacity runs to the end of the last. In any
// other, a part that cannot be mapped is empty.
func SharedQuery[T any](w *Win, rank int) ([]T, error) {
	elem := layout.TypeFor[T]()
	p, err := w.query(rank)
	if err == nil {
		err = Buffer{elem: elem}.check(true)
	}
	if err != nil || len(p.Mapped) == 0 || elem.Size == 0 {
		return nil, w.failed("SharedQuery", err)
	}
	if err := checkWinType(p.Signature, elem); err != nil {
		return nil, w.failed("SharedQuery", err)
	}
	return layout.As[T](p.Mapped[:cap(p.Mapped)])[:len(p.Mapped)/elem.Size], nil
}

// SharedQuery is [SharedQuery] for bytes, and also returns the rank's unit of
// displacement.
func (w *Win) SharedQuery(rank int) (memory []byte, dispUnit int, err error) {
	p, err := w.query(rank)
	if err != nil {
		return nil, 0, w.failed("SharedQuery", err)
	}
	return p.Mapped, p.unit, nil
}

func (w *Win) query(rank int) (*part, error) {
	if err := w.check(); err != nil {
		return nil, err
	} else if w.flavor == FlavorDynamic {
		return nil, fmt.Errorf("%w: it is from %v", ErrRMAFlavor, w.flavor)
	}
	if rank == ProcNull {
		for rank = 0; rank < len(w.parts)-1 && w.parts[rank].Size == 0; {
			rank++
		}
	}
	if err := checkRank(rank, len(w.parts)); err != nil {
		return nil, err
	}
	return &w.parts[rank], nil
}

// Memory returns the caller's part of the window, which is nil if the window is
// dynamic, nil or freed.
func (w *Win) Memory() []byte {
	if w.check() != nil {
		return nil
	}
	return w.rma.Memory
}

// DispUnit returns the bytes in one step of displacement into the caller's part.
func (w *Win) DispUnit() int {
	if w == nil {
		return 0
	}
	return w.parts[w.comm.rank].unit
}

// Flavor says how the window was made.
func (w *Win) Flavor() Flavor {
	if w == nil {
		return FlavorCreate
	}
	return w.flavor
}

// Group returns the window's ranks.
func (w *Win) Group() Group { return w.communicator().Group() }

// Name returns the name that this rank has given w, if any.
func (w *Win) Name() string {
	if w == nil {
		return ""
	}
	return w.private.Name()
}

// SetName names w. Trailing spaces are dropped.
func (w *Win) SetName(name string) error {
	err := w.check()
	if err == nil {
		err = w.private.SetName(name)
	}
	return w.failed("SetName", err)
}

// String names the window for reports.
func (w *Win) String() string {
	if name := w.Name(); name != "" {
		return fmt.Sprintf("window %q", name)
	} else if w != nil && w.file != "" {
		return fmt.Sprintf("the open file %q", w.file)
	}
	return "a window from " + w.Flavor().String()
}

// describe words one of the window's own messages, or a wait for one.
func (w *Win) describe(op engine.Operation, early bool, peer string) string {
	switch target, isLock := rma.LockOf(int(op.Tag)); {
	case early && op.Tag == postedTag:
		return fmt.Sprintf("a Post of %s on %v", peer, w)
	case early:
		return fmt.Sprintf("a message of %s on %v", peer, w)
	case isLock:
		return fmt.Sprintf("for the lock of rank %d on %v", w.private.group.JobRank(target), w)
	case op.Tag == postedTag && !op.Send:
		return fmt.Sprintf("for %s to Post on %v", peer, w)
	case op.Tag == completedTag && !op.Send:
		return fmt.Sprintf("for %s to Complete on %v", peer, w)
	}
	return fmt.Sprintf("for %s on %v", peer, w)
}

// A WinKey is a [Key] for windows, which are never copied.
type WinKey[V any] = Key[*Win, V]

func (w *Win) cache() (*attributes, error) {
	if err := w.check(); err != nil {
		return nil, err
	}
	return &w.attributes, nil
}
