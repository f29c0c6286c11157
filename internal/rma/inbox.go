package rma

import (
	"sync/atomic"

	"github.com/parley-mpi/parley/internal/layout"
)

// An inbox spares a short Put between fences the system call that ordinary
// memory would cost it. The origin leaves the data there, and the target stores
// it in its next fence. Epochs use the two trays in turn, since an origin may
// begin one while the target is still ending the last.
type inbox struct {
	drained atomic.Uint64 // the fences that the target has ended
	_       [apart - 8]byte
	trays   [2]tray
}

type tray struct {
	filled atomic.Int64
	items  [traySize - 8]byte // each a Run, and its bytes padded to a word
}

const (
	traySize       = 64 << 10
	inboxSize      = apart + 2*traySize
	longestDeposit = 16 << 10
	runSize        = 16
)

func inboxIn(block []byte) *inbox { return &layout.As[inbox](block)[0] }

func itemSize(n int) int { return runSize + (n+7)&^7 }

// deposit leaves data for the bytes at offset, and reports whether there was room.
func (t *Target) deposit(offset int, data layout.Data) bool {
	tray, n := &t.inbox.trays[t.window.fences.Load()%2], data.Len()
	// Most trays are empty, and guessing so fetches the cache line only once.
	for at := int64(0); n <= longestDeposit && int(at)+itemSize(n) <= len(tray.items); at = tray.filled.Load() {
		if tray.filled.CompareAndSwap(at, at+int64(itemSize(n))) {
			item := tray.items[at:]
			layout.As[Run](item)[0] = Run{offset, n}
			data.Pack(item[runSize:][:n])
			return true
		}
	}
	return false
}

// awaitDrain returns when the deposits of past epochs are in t's memory.
func (t *Target) awaitDrain() error {
	fences := t.window.fences.Load()
	return poll(t.window.Engine, func() bool { return t.inbox.drained.Load() >= fences })
}

// drain ends an epoch, in which all origins have made their deposits.
func (w *Window) drain() {
	epoch := w.fences.Add(1) - 1
	if box := w.self.inbox; box != nil {
		tray := &box.trays[epoch%2]
		for items := tray.items[:tray.filled.Swap(0)]; len(items) > 0; {
			run := layout.As[Run](items)[0]
			layout.Of(w.Memory[run.Offset:][:run.Len]).Unpack(items[runSize:][:run.Len])
			items = items[itemSize(run.Len):]
		}
		box.drained.Store(epoch + 1)
	}
}
