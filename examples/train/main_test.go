package main

import (
	"math"
	"slices"
	"testing"

	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/mpi/mpitest"
)

func TestAnyRanksLearnWhatOneDoes(t *testing.T) {
	const hidden, samples, steps = 16, 6, 20
	near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-5 }
	for _, ranks := range []int{1, 2, 5, samples + 1} {
		mpitest.Config{Strict: true}.Run(t, ranks, func(t testing.TB, world *mpi.Comm) {
			together, alone := newNetwork(hidden), newNetwork(hidden)
			got, err := train(world, together, samples, steps)
			if err != nil {
				t.Fatal(err)
			}
			want, err := train(world.Self(), alone, samples, steps)
			if err != nil {
				t.Fatal(err)
			}
			if !(got[steps-1] < got[0]/10) {
				t.Errorf("%d ranks: the loss went from %g to %g", ranks, got[0], got[steps-1])
			}
			if !slices.EqualFunc(got, want, near) || !slices.EqualFunc(together.weights, alone.weights, near) {
				t.Errorf("%d ranks learnt other weights than one, with losses %v for %v", ranks, got, want)
			}
		})
	}
}
