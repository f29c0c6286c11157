package rma

import (
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/kernel"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/transport"
)

// An inbox spares a Put between fences the system call that ordinary memory
// would cost it. The origin leaves the data there, and the target stores it in
// its next fence. Epochs use the two trays in turn, since an origin may begin one
// while the target is still ending the last.
//
// The target also exposes the bytes of each long access anew, which is how the
// transport learns where huge pages would pay. Once they are there, one copy by
// the system is faster than two through the inbox.
type inbox struct {
	drained atomic.Uint64 // the fences that the target has ended
	huge    atomic.Bool   // the last long access was to huge pages
	_       [apart - 12]byte
	trays   [2]tray
}

type tray struct {
	filled atomic.Int64
	items  [traySize - 8]byte
}

// An item in a tray is followed by its data, padded to a word.
type item struct {
	offset    int
	len, data int32 // data is 0 or len
}

const (
	traySize   = 1 << 20
	inboxSize  = apart + 2*traySize
	itemSize   = 16
	longAccess = 32 << 10
)

func inboxIn(block []byte) *inbox { return &layout.As[inbox](block)[0] }

func (x item) size() int { return itemSize + padded(int(x.data)) }

func (t *Target) hasInbox() bool { return t.inbox != nil && t != t.window.self }

// deposit tells t of the first n bytes of an access, if they concern its inbox,
// and reports whether it has left them there.
func (t *Target) deposit(a *Access, offset, n int) bool {
	x := item{offset: offset, len: int32(n)}
	if a.Verb == Put && (n < longAccess || !t.inbox.huge.Load()) {
		x.data = x.len
	} else if n < longAccess {
		return false
	}
	tray := &t.inbox.trays[t.window.fences.Load()%2]
	// Most trays are empty, and guessing so fetches the cache line only once.
	for at := 0; at+x.size() <= len(tray.items); at = int(tray.filled.Load()) {
		if tray.filled.CompareAndSwap(int64(at), int64(at+x.size())) {
			layout.As[item](tray.items[at:])[0] = x
			a.Operand.Pack(tray.items[at+itemSize:][:x.data])
			return x.data > 0
		}
	}
	return false
}

// awaitDrain returns when the deposits of past epochs are in t's memory.
func (t *Target) awaitDrain() error {
	if !t.hasInbox() {
		return nil
	}
	fences := t.window.fences.Load()
	return poll(t.window.Engine, func() bool { return t.inbox.drained.Load() >= fences })
}

// drain ends an epoch, in which all origins have made their deposits.
func (w *Window) drain() {
	box, epoch := w.self.inbox, w.fences.Add(1)-1
	if box == nil {
		return
	}
	tray := &box.trays[epoch%2]
	for items := tray.items[:tray.filled.Swap(0)]; len(items) > 0; {
		x := layout.As[item](items)[0]
		memory := w.Memory[x.offset:][:x.len]
		if kernel.Copy(memory[:x.data], items[itemSize:][:x.data]); x.len >= longAccess {
			_, cost := w.Engine.Expose(memory)
			box.huge.Store(cost < transport.PerPage)
		}
		items = items[x.size():]
	}
	w.ordered()
	box.drained.Store(epoch + 1)
}
