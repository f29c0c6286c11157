package mpitest_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/parley-mpi/parley/internal/race"
	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/mpi/mpitest"
)

func TestConflictingAccessesAreARace(t *testing.T) {
	if !race.Enabled {
		t.Skip("needs -race")
	}
	type access func(w *mpi.Win, memory []int) error
	put := func(w *mpi.Win, _ []int) error { return mpi.Put(w, []int{1}, 1, 0) }
	// Rank 0 puts, and rank 1 does the other access in the same epoch, or the next.
	program := func(other access, sameEpoch bool) func(testing.TB, *mpi.Comm) {
		return func(t testing.TB, world *mpi.Comm) {
			memory, w, err := mpi.WinAllocate[int](world, 1)
			for epoch := range 2 {
				err = errors.Join(err, w.Fence(0))
				if world.Rank() == 0 && epoch == 0 {
					err = errors.Join(err, put(w, memory))
				} else if world.Rank() == 1 && sameEpoch == (epoch == 0) {
					err = errors.Join(err, other(w, memory))
				}
			}
			if err = errors.Join(err, w.Fence(0), w.Free()); err != nil {
				t.Error(err)
			}
		}
	}
	for name, other := range map[string]access{
		"Put":        put,
		"Get":        func(w *mpi.Win, _ []int) error { return mpi.Get(w, []int{1}, 1, 0) },
		"Accumulate": func(w *mpi.Win, _ []int) error { return mpi.Accumulate(w, []int{1}, 1, 0, mpi.Sum) },
		"store":      func(_ *mpi.Win, memory []int) error { memory[0]++; return nil },
	} {
		t.Run(name, func(t *testing.T) {
			output, _ := racing(t, func() { mpitest.Run(t, 2, program(other, true)) })
			if !bytes.Contains(output, []byte("DATA RACE")) {
				t.Errorf("no race was reported:\n%s", output)
			}
			mpitest.Run(t, 2, program(other, false))
		})
	}
}

func TestAnOriginTouchedInItsEpochIsARace(t *testing.T) {
	if !race.Enabled {
		t.Skip("needs -race")
	}
	// Each of these calls touch at a time when x is not the program's.
	for name, epoch := range map[string]func(w *mpi.Win, x []int, touch func()) error{
		"Put": func(w *mpi.Win, x []int, touch func()) error {
			err := errors.Join(w.Fence(0), mpi.Put(w, x, 0, 0))
			touch()
			return errors.Join(err, w.Fence(0))
		},
		"Get": func(w *mpi.Win, x []int, touch func()) error {
			err := errors.Join(w.LockAll(0), mpi.Get(w, x, 0, 0))
			touch()
			return errors.Join(err, w.FlushLocal(0), mpi.Get(w, x, 0, 0), w.UnlockAll())
		},
		"Raccumulate": func(w *mpi.Win, x []int, touch func()) error {
			err := w.Lock(mpi.LockShared, 0, 0)
			request := w.Raccumulate(mpi.Slice(x), 0, 0, 1, mpi.Layout{}, mpi.Sum)
			touch()
			err = errors.Join(err, mpi.Waitall(request))
			x[0]++
			return errors.Join(err, w.Unlock(0))
		},
	} {
		program := func(step int) func(testing.TB, *mpi.Comm) {
			return func(t testing.TB, world *mpi.Comm) {
				x := make([]int, 1)
				_, w, err := mpi.WinAllocate[int](world, 1)
				if err = errors.Join(err, epoch(w, x, func() { copy(x, make([]int, step)) }), w.Free()); err != nil {
					t.Error(err)
				}
				x[0]++
			}
		}
		t.Run(name, func(t *testing.T) {
			output, _ := racing(t, func() { mpitest.Run(t, 1, program(1)) })
			if !bytes.Contains(output, []byte("DATA RACE")) {
				t.Errorf("no race was reported:\n%s", output)
			}
			mpitest.Run(t, 1, program(0))
		})
	}
}
