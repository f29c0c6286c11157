package main

import (
	"slices"
	"testing"

	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/mpi/mpitest"
)

func TestMatchesASerialSort(t *testing.T) {
	for _, in := range []input{{0, 1}, {3, 5}, {10_000, 20}} {
		var want []uint64
		for i := range in.chunks {
			want = in.appendChunk(want, i)
		}
		slices.Sort(want)
		for _, ranks := range []int{1, 2, 7} {
			mpitest.Config{Strict: true, Shuffles: 2}.Run(t, ranks, func(t testing.TB, world *mpi.Comm) {
				keys, err := load(world, in)
				if err != nil {
					t.Fatal(err)
				}
				sorted, err := sampleSort(world, keys, in.keys)
				if err != nil {
					t.Fatal(err)
				}
				if err := check(world, keys, sorted); err != nil {
					t.Error(err)
				}
				if len(sorted) > 2*in.keys/ranks+2 {
					t.Errorf("this rank of %d has %d of the %d keys", ranks, len(sorted), in.keys)
				}
				all, err := mpi.AllgatherSlices(world, sorted)
				if got := slices.Concat(all...); err != nil || len(got) != in.keys || !slices.Equal(got, want) {
					t.Errorf("%d ranks sorted %d keys into %d others: %v", ranks, in.keys, len(got), err)
				}
			})
		}
	}
}

func TestCheckFindsFaults(t *testing.T) {
	keys := [][]uint64{{4, 1}, {3}, {2}}
	for fault, sorted := range map[string][][]uint64{
		"disorder in a rank":     {{2, 1}, {3}, {4}},
		"disorder between ranks": {{1, 3}, {}, {2, 4}},
		"a lost key":             {{1, 2}, {}, {4}},
		"other keys of that sum": {{1, 1}, {4}, {4}},
	} {
		mpitest.Run(t, 3, func(t testing.TB, world *mpi.Comm) {
			failed := check(world, keys[world.Rank()], sorted[world.Rank()]) != nil
			if found, err := mpi.AllreduceValue(world, failed, mpi.Or); err != nil || !found {
				t.Errorf("missed %s: %v", fault, err)
			}
		})
	}
}
