//go:build linux || darwin

package probe

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parley-mpi/parley/internal/kernel/guard"
	"github.com/parley-mpi/parley/internal/kernel/isa"
)

// The operands are small integers, so that no rounding tells the sets apart.
func TestLoopsMatchTheirFormulas(t *testing.T) {
	const longest = maxRun + 43
	random := rand.New(rand.NewPCG(1, 2))
	var memory [4][]float64
	for i := range memory {
		memory[i] = guard.Make[float64](t, longest)
		for j := range memory[i] {
			memory[i][j] = float64(random.IntN(2000) - 1500)
		}
	}
	for _, set := range isa.Usable() {
		k := New(set)
		for _, n := range []int{0, 1, 2, 3, 4, 7, 8, 9, 16, 31, 32, 33, 40, 77, longest} {
			guard.AtEachEnd(func(cut func([]float64, int) []float64) {
				dst, x, y, z := cut(memory[0], n), cut(memory[1], n), cut(memory[2], n), cut(memory[3], n)
				for name, loop := range map[string]struct {
					run  func()
					want func(i int) float64
				}{
					"Copy":        {func() { k.Copy(dst, x) }, func(i int) float64 { return x[i] }},
					"Scale":       {func() { k.Scale(dst, x, 3) }, func(i int) float64 { return 3 * x[i] }},
					"Add":         {func() { k.Add(dst, x, y) }, func(i int) float64 { return x[i] + y[i] }},
					"Triad":       {func() { k.Triad(dst, x, y, 3) }, func(i int) float64 { return x[i] + 3*y[i] }},
					"Affine":      {func() { k.Affine(dst, x, 2, 5) }, func(i int) float64 { return 2*x[i] + 5 }},
					"ProductPlus": {func() { k.ProductPlus(dst, x, y, 5) }, func(i int) float64 { return x[i]*y[i] + 5 }},
					"MultiplyAdd": {func() { k.MultiplyAdd(dst, x, y, z) }, func(i int) float64 { return x[i]*y[i] + z[i] }},
				} {
					clear(dst)
					loop.run()
					for i, got := range dst {
						if got != loop.want(i) {
							t.Fatalf("%s %s of %d: element %d is %v, want %v", set, name, n, i, got, loop.want(i))
						}
					}
				}
				var dot float64
				for i := range x {
					dot += x[i] * y[i]
				}
				if got := k.Dot(x, y); got != dot {
					t.Errorf("%s Dot of %d: got %v, want %v", set, n, got, dot)
				}
			})
		}
	}
}

func TestMaxLooksEverywhere(t *testing.T) {
	for _, set := range isa.Usable() {
		k, x := New(set), slices.Repeat([]float64{-9}, maxRun+77)
		for _, n := range []int{1, 8, 77, len(x)} {
			for i := 0; i < n; i += 1 + n/100 {
				x[i] = -2
				if got := k.Max(x[:n]); got != -2 {
					t.Fatalf("%s: got %v with the greatest at %d of %d", set, got, i, n)
				}
				x[i] = -9
			}
		}
		if got := k.Max(nil); !math.IsInf(got, -1) {
			t.Errorf("%s: got %v of nothing", set, got)
		}
	}
}

func TestSpinDoesWhatItCounts(t *testing.T) {
	for _, set := range isa.Usable() {
		for _, rounds := range []int{0, 1, 1000} {
			if count, sum := New(set).Spin(rounds); count < max(rounds, 1) || sum != float64(count) {
				t.Errorf("%s: %d rounds count %d and add up to %v", set, rounds, count, sum)
			}
		}
	}
}
