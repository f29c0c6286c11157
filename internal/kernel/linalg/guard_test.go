//go:build linux || darwin

package linalg

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parley-mpi/parley/internal/kernel/guard"
	"github.com/parley-mpi/parley/internal/kernel/isa"
)

// TestAgainstTwins runs each routine on operands that touch a faulting page, at one end and then the
// other. It compares all of their memory, with the gaps between rows, with what the twin leaves.
func TestAgainstTwins(t *testing.T) {
	for _, set := range isa.Usable() {
		t.Run(string(set)+"/float32", func(t *testing.T) { againstTwins[float32](t, set, 2e-3) })
		t.Run(string(set)+"/float64", func(t *testing.T) { againstTwins[float64](t, set, 1e-11) })
	}
}

// A rig hands out guarded operands.
type rig[T Float] struct {
	*testing.T
	*Kernels[T]
	rng       *rand.Rand
	memory    [3][]T
	cut       func([]T, int) []T
	tolerance float64
}

// operand returns random elements in the i'th guarded memory, and a copy on the heap.
func (r *rig[T]) operand(i, rows, cols int) (guarded, plain Mat[T]) {
	stride := cols + r.rng.IntN(3)
	guarded = Mat[T]{r.cut(r.memory[i], (rows-1)*stride+cols), rows, cols, stride}
	for j := range guarded.Data {
		guarded.Data[j] = T(r.rng.Float64() - 0.5)
	}
	plain = guarded
	plain.Data = slices.Clone(guarded.Data)
	return guarded, plain
}

func (r *rig[T]) compare(name string, got, want Mat[T]) {
	r.Helper()
	for i, w := range want.Data {
		if !(math.Abs(float64(got.Data[i]-w)) <= r.tolerance*(1+math.Abs(float64(w)))) {
			r.Fatalf("%s, %d x %d: element (%d, %d) is %g, want %g", name, got.Rows, got.Cols, i/got.Stride, i%got.Stride, got.Data[i], w)
		}
	}
}

func againstTwins[T Float](t *testing.T, set isa.Set, tolerance float64) {
	r := &rig[T]{T: t, Kernels: New[T](set), rng: rand.New(rand.NewPCG(1, 1)), tolerance: tolerance}
	for i := range r.memory {
		r.memory[i] = guard.Make[T](t, 1<<15)
	}
	scratch, packed := guard.Make[T](t, 1<<12), guard.Make[T](t, 1<<13)
	lanes := max(r.lanes, 1)
	guard.AtEachEnd(func(cut func([]T, int) []T) {
		r.cut = cut
		// 15 rows take a tile of each height.
		for _, rows := range []int{1, 2, 8, 15, 16, 35} {
			for _, cols := range []int{1, lanes, 2 * lanes, 2*lanes + 1, 3 * lanes, 5 * lanes, 8*lanes - 1} {
				for _, depth := range []int{1, 4, 43} {
					r.checkUpdate(rows, cols, depth)
				}
				r.packed = cut(packed, rows*(cols+r.width()))
				r.checkEliminate(rows, cols)
				r.checkUpdateVec(rows, cols)
				r.strip = cut(scratch, (cols+rows-1+2*lanes)*lanes)
				r.checkFactor(cols+rows-1, cols, cols)
			}
		}
		for n := 1; n <= 2*lanes; n++ {
			r.strip = cut(scratch, (n+2*lanes)*lanes)
			r.checkFactor(n, r.Pad(n), n)
		}
		r.checkUpdate(packRows+3, 4*lanes, 9)
		r.checkUpdate(9, lanes, maxDepth+1)
	})
}

func (r *rig[T]) checkUpdate(rows, cols, depth int) {
	c, want := r.operand(0, rows, cols)
	a, wantA := r.operand(1, rows, depth)
	b, wantB := r.operand(2, depth, cols)
	for _, effect := range []Effect{Subtract, Replace, Add} {
		r.Multiply(c, a, b, effect)
		multiplyTwin(want, wantA, wantB, effect)
		r.compare("Multiply", c, want)
	}
	r.compare("Multiply's a", a, wantA)
	r.compare("Multiply's b", b, wantB)
}

func (r *rig[T]) checkEliminate(n, cols int) {
	rows := n + r.rng.IntN(2)*15
	a, want := r.operand(0, rows, cols)
	panel, wantPanel := r.operand(1, rows, n)
	pivots := make([]int, n)
	for i := range pivots {
		pivots[i] = i + r.rng.IntN(rows-i)
	}
	r.Eliminate(panel, a.Slice(0, n, 0, cols), a.Slice(n, rows, 0, cols), pivots)
	swapTwin(want, pivots)
	solveTwin(wantPanel, want.Slice(0, n, 0, cols))
	multiplyTwin(want.Slice(n, rows, 0, cols), wantPanel.Slice(n, rows, 0, n), want, Subtract)
	r.compare("Eliminate", a, want)
	r.compare("Eliminate's panel", panel, wantPanel)
}

func (r *rig[T]) checkUpdateVec(rows, cols int) {
	y, want := r.operand(0, 1, rows)
	a, _ := r.operand(1, rows, cols)
	x, _ := r.operand(2, 1, cols)
	r.UpdateVec(y.Data, a, x.Data)
	dotsTwin(want.Data, a.Data, a.Stride, x.Data)
	r.compare("UpdateVec", y, want)
}

func (r *rig[T]) checkFactor(rows, cols, steps int) {
	a, want := r.operand(0, rows, cols)
	pivots, wantPivots := make([]int, steps), make([]int, steps)
	r.Factor(a, pivots, nil)
	if rows <= tiny {
		want.Cols = steps // what becomes of the padding is not defined
	}
	factorTwin(want, wantPivots)
	if !slices.Equal(pivots, wantPivots) {
		r.Fatalf("%d x %d: got pivots %v, want %v", rows, cols, pivots, wantPivots)
	}
	r.compare("Factor", a, want)

	// Whatever the elements, the pivots must be rows of the matrix.
	for _, bad := range []float64{0, math.NaN(), math.Inf(1)} {
		for i := range a.Data {
			if a.Data[i] = 0; r.rng.IntN(4) == 0 {
				a.Data[i] = T(bad)
			}
		}
		r.Factor(a, pivots, nil)
		for i, p := range pivots {
			if p < i || p >= rows {
				r.Fatalf("%d x %d with %g: pivot %d is %d", rows, cols, bad, i, p)
			}
		}
	}
}

func TestRound(t *testing.T) {
	doubles, singles := guard.Make[float64](t, 40), guard.Make[float32](t, 40)
	for i := range doubles {
		doubles[i] = math.Sin(float64(i))
	}
	for _, set := range isa.Usable() {
		for n := range 40 {
			for _, ends := range [][2]int{{n, n}, {len(singles), len(doubles)}} {
				dst, src := singles[ends[0]-n:ends[0]], doubles[ends[1]-n:ends[1]]
				want := make([]float32, n)
				sum, wantSum := Round(New[float64](set), dst, src), roundTwin(want, src)
				if !slices.Equal(dst, want) || math.Abs(sum-wantSum) > 1e-13 {
					t.Fatalf("%s: got %v and %g, want %v and %g", set, dst, sum, want, wantSum)
				}
			}
		}
	}
}
