package capi

import (
	"math"
	"sync/atomic"

	"github.com/parley-mpi/parley/capi/internal/abi"
)

// answers lie in C's memory, and spare calls their crossing into Go, which takes
// several times as long as their work. They must agree with c/library.c.
type answers struct {
	// A flush of this rank has nothing to wait for. That holds until the next call
	// reaches Go, and is never said where threads may call at once.
	settledWin  handle
	settledRank int

	ranks, sizes, typeSizes byHandle
}

// byHandle has one more than the answer for each of the first handles of a kind, or 0.
type byHandle [8192]atomic.Int32

// tell returns an answer, and leaves it for the next call if it fits.
func (known *byHandle) tell(h handle, answer int) int {
	if h < handle(len(known)) && uint(answer+1) <= math.MaxInt32 {
		known[h].Store(int32(answer) + 1)
	}
	return answer
}

// forget must come before the handle is freed.
func (known *byHandle) forget(h handle) { known.tell(h, -1) }

// accessed ends an access to a rank, which a flush often follows.
func (w *win) accessed(rank int, err error) error {
	if threadLevel != abi.THREAD_MULTIPLE && w.Settled(rank) {
		host.answers.settledWin, host.answers.settledRank = w.handle, rank
	}
	return err
}
