package dense_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/parley-mpi/parley/dense"
	"github.com/parley-mpi/parley/internal/kernel/isa"
	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/mpi/mpitest"
)

// must unwraps a result. A panic fails the job, with its stack.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func random(rng *rand.Rand, rows, cols int) *mat.Dense {
	a := mat.NewDense(rows, cols, nil)
	a.Apply(func(int, int, float64) float64 { return rng.Float64() - 0.5 }, a)
	return a
}

// onGrid runs f on every rank of a grid.
func onGrid(t *testing.T, set isa.Set, o dense.Options, f func(t testing.TB, world *mpi.Comm, g *dense.Grid)) {
	t.Helper()
	mpitest.Run(t, o.Rows*o.Cols, func(t testing.TB, world *mpi.Comm) {
		g := must(dense.NewGrid(world, o))
		g.Use(set)
		f(t, world, g)
		if err := g.Free(); err != nil {
			t.Error(err)
		}
	})
}

// onEveryGrid runs f with each instruction set, on each arrangement of 1 to 9 ranks,
// with several blocks and sides. Ranks draw the same random numbers.
func onEveryGrid(t *testing.T, f func(t testing.TB, world *mpi.Comm, g *dense.Grid, rng *rand.Rand, side func() int)) {
	sides := []int{1, 2, 3, 5, 7, 8, 13, 16, 17, 31, 48, 53, 64, 67, 97, 101}
	blocks := []int{0, 0, 1, 3, 8, 16, 20, 48}
	for _, set := range isa.Usable() {
		for ranks := 1; ranks <= 9; ranks++ {
			for rows := 1; rows <= ranks; rows++ {
				if ranks%rows != 0 {
					continue
				}
				for round := range max(2, 12/ranks) {
					seed := uint64(100*ranks + 10*rows + round)
					o := dense.Options{Rows: rows, Cols: ranks / rows, Block: blocks[(ranks+rows+3*round)%len(blocks)]}
					t.Run(fmt.Sprintf("%s/%dx%d/block%d", set, o.Rows, o.Cols, o.Block), func(t *testing.T) {
						onGrid(t, set, o, func(t testing.TB, world *mpi.Comm, g *dense.Grid) {
							rng := rand.New(rand.NewPCG(seed, 1))
							f(t, world, g, rng, func() int { return sides[rng.IntN(len(sides))] })
						})
					})
				}
			}
		}
	}
}

// wantMatrix compares got, on rank 0, with what want returns there.
func wantMatrix(t testing.TB, name string, got *dense.Matrix, tolerance float64, want func() mat.Matrix) {
	t.Helper()
	if whole := must(got.Gather(0)); whole != nil && !mat.EqualApprox(whole, want(), tolerance) {
		rows, cols := got.Dims()
		t.Errorf("%s of %d x %d differs from gonum's", name, rows, cols)
	}
}

func TestScatterAndGather(t *testing.T) {
	onEveryGrid(t, func(t testing.TB, world *mpi.Comm, g *dense.Grid, rng *rand.Rand, side func() int) {
		a := random(rng, side(), side()).T()
		m := must(dense.Scatter(g, a, rng.IntN(world.Size())))
		part, rows, cols := m.Local()
		for r, i := range rows {
			for c, j := range cols {
				if part.At(r, c) != a.At(i, j) || m.Owner(i, j) != world.Rank() {
					t.Fatalf("element (%d, %d) is misplaced", i, j)
				}
			}
		}
		root := rng.IntN(world.Size())
		if whole := must(m.Clone().Gather(root)); (whole != nil) != (world.Rank() == root) || whole != nil && !mat.Equal(whole, a) {
			t.Errorf("gathered %v", whole)
		}
	})
}

func TestMul(t *testing.T) {
	onEveryGrid(t, func(t testing.TB, _ *mpi.Comm, g *dense.Grid, rng *rand.Rand, side func() int) {
		checkMul(t, g, rng, side(), side(), side())
	})
}

func checkMul(t testing.TB, g *dense.Grid, rng *rand.Rand, m, k, n int) {
	a, b := random(rng, m, k), random(rng, k, n)
	spread := must(dense.Scatter(g, a, 0))
	var want mat.Dense
	wantMatrix(t, "the product", must(dense.Mul(spread, must(dense.Scatter(g, b, 0)))), 1e-12, func() mat.Matrix {
		want.Mul(a, b)
		return &want
	})
	if got := must(spread.MulVec(mat.Col(nil, 0, b))); !want.IsEmpty() && !floats.EqualApprox(got, mat.Col(nil, 0, &want), 1e-12) {
		t.Errorf("%d x %d times a vector differs from gonum's", m, k)
	}
}

func TestFactorAndSolve(t *testing.T) {
	onEveryGrid(t, func(t testing.TB, _ *mpi.Comm, g *dense.Grid, rng *rand.Rand, side func() int) {
		checkSolves(t, g, rng, side(), side())
	})
}

func checkSolves(t testing.TB, g *dense.Grid, rng *rand.Rand, n, sides int) {
	a, b := random(rng, n, n), random(rng, n, sides)
	original := must(dense.Scatter(g, a, 0))
	factors := original.Clone()
	lu := must(dense.Factor(factors))
	wantMatrix(t, "the factorization", factors, 1e-9, func() mat.Matrix {
		want, pivots := mat.DenseCopyOf(a), make([]int, n)
		lapack64.Getrf(want.RawMatrix(), pivots)
		if !slices.Equal(lu.Pivots(), pivots) {
			t.Errorf("got pivots %v, want %v", lu.Pivots(), pivots)
		}
		return want
	})

	x := must(dense.Scatter(g, b, 0))
	if err := lu.Solve(x); err != nil {
		t.Fatal(err)
	}
	wantMatrix(t, "the solution", x, 1e-7, func() mat.Matrix {
		var want mat.Dense
		if err := want.Solve(a, b); err != nil {
			t.Error(err)
		}
		return &want
	})

	column := mat.Col(nil, 0, b)
	mixed, how, err := dense.SolveMixed(original, column)
	if err != nil || how.Fallback != nil {
		t.Fatalf("mixed precision, order %d: %+v, %v", n, how, err)
	}
	for _, x := range [][]float64{must(lu.SolveVec(column)), mixed} {
		if r := must(dense.Residual(original, x, column)); !(r < 2) {
			t.Errorf("order %d: the residual is %g", n, r)
		}
	}
}
