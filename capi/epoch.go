package capi

import (
	"github.com/parley-mpi/parley/capi/internal/abi"
	"github.com/parley-mpi/parley/mpi"
)

// A flag is a bit of C's, and what it means in Go.
type flag[T any] struct {
	c       int
	meaning T
}

// goFlags translates a set of bits. Any that it does not know set the highest, so that
// package mpi refuses them, on every rank if need be.
func goFlags[T ~int | ~uint](bits int, flags []flag[T]) (set T) {
	for _, f := range flags {
		if bits&f.c != 0 {
			set, bits = set|f.meaning, bits&^f.c
		}
	}
	return set | T(bit(bits != 0))<<30
}

var assertions = []flag[mpi.Assert]{
	{abi.MODE_NOCHECK, mpi.ModeNoCheck}, {abi.MODE_NOSTORE, mpi.ModeNoStore}, {abi.MODE_NOPUT, mpi.ModeNoPut},
	{abi.MODE_NOPRECEDE, mpi.ModeNoPrecede}, {abi.MODE_NOSUCCEED, mpi.ModeNoSucceed},
}

func mpiWinFence(assert int, w *win) error { return w.Fence(goFlags(assert, assertions)) }
func mpiWinPost(g *group, assert int, w *win) error {
	return w.Post(g.Group, goFlags(assert, assertions))
}
func mpiWinStart(g *group, assert int, w *win) error {
	return w.Start(g.Group, goFlags(assert, assertions))
}
func mpiWinComplete(w *win) error     { return w.Complete() }
func mpiWinWait(w *win) error         { return w.Wait() }
func mpiWinTest(w *win) (bool, error) { return w.Test() }

func mpiWinLock(lock, rank, assert int, w *win) error {
	switch lock {
	case abi.LOCK_EXCLUSIVE:
		return w.Lock(mpi.LockExclusive, rank, goFlags(assert, assertions))
	case abi.LOCK_SHARED:
		return w.Lock(mpi.LockShared, rank, goFlags(assert, assertions))
	}
	return errorf(abi.ERR_LOCKTYPE, "%d", lock)
}

func mpiWinUnlock(rank int, w *win) error     { return w.Unlock(rank) }
func mpiWinLockAll(assert int, w *win) error  { return w.LockAll(goFlags(assert, assertions)) }
func mpiWinUnlockAll(w *win) error            { return w.UnlockAll() }
func mpiWinFlush(rank int, w *win) error      { return w.Flush(rank) }
func mpiWinFlushAll(w *win) error             { return w.FlushAll() }
func mpiWinFlushLocal(rank int, w *win) error { return w.FlushLocal(rank) }
func mpiWinFlushLocalAll(w *win) error        { return w.FlushLocalAll() }
func mpiWinSync(w *win) error                 { return w.Sync() }
