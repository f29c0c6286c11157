package dense_test

import (
	"fmt"
	"math"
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
		if rng.IntN(2) == 0 { // which is read by its non-zeros
			rows, cols := a.Dims()
			band := mat.NewBandDense(rows, cols, min(2, rows-1), 0, nil)
			copy(band.RawBand().Data, random(rng, rows, 3).RawMatrix().Data)
			a = band
		}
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
	right := must(dense.Scatter(g, b, 0))
	product := must(dense.Mul(spread, right))
	if rng.IntN(2) == 0 {
		product.Fill(func(int, int) float64 { return math.NaN() })
		must(0, product.Mul(spread, right))
	}
	wantMatrix(t, "the product", product, 1e-12, func() mat.Matrix {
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

// TestLarge reaches what small matrices do not: packing, several cache blocks, batches and messages
// in a row, and panels too long to be sent eagerly.
func TestLarge(t *testing.T) {
	if testing.Short() || isa.Usable()[0] == isa.Go {
		t.Skip("too slow without vector instructions")
	}
	const n = 2100
	element := func(i, j int) float64 { return rand.New(rand.NewPCG(uint64(i), uint64(j))).Float64() - 0.5 }
	whole := mat.NewDense(n, n, nil)
	whole.Apply(func(i, j int, _ float64) float64 { return element(i, j) }, whole)
	b := mat.Col(nil, 0, whole)
	for _, o := range []dense.Options{{Rows: 1, Cols: 1}, {Rows: 1, Cols: 2, Block: 250}, {Rows: 2, Cols: 2}, {Rows: 3, Cols: 1, Block: 400}} {
		onGrid(t, isa.Usable()[0], o, func(t testing.TB, _ *mpi.Comm, g *dense.Grid) {
			a := must(dense.Scatter(g, whole, 0))
			mixed, how, err := dense.SolveMixed(a, b)
			if err != nil || how.Fallback != nil {
				t.Fatalf("%+v: mixed precision gave %+v, %v", o, how, err)
			}
			want := make([]float64, n)
			want[0] = 1
			if x := must(must(dense.Factor(a)).SolveVec(b)); !floats.EqualApprox(x, want, 1e-9) || !floats.EqualApprox(mixed, want, 1e-9) {
				t.Errorf("%+v: wrong solution", o)
			}
			rng := rand.New(rand.NewPCG(1, 1))
			checkMul(t, g, rng, 150, 410, 330)
			checkSolves(t, g, rng, 301, 290)
		})
	}
}

func TestMessagesKeepApart(t *testing.T) {
	onGrid(t, isa.Usable()[0], dense.Options{Rows: 2, Cols: 2}, func(t testing.TB, world *mpi.Comm, g *dense.Grid) {
		got := make([]int, 1)
		pending := mpi.Irecv(world, got, mpi.AnySource, mpi.AnyTag)
		checkSolves(t, g, rand.New(rand.NewPCG(1, 1)), 40, 2)
		if err := mpi.Send(world, []int{7}, world.Rank(), 0); err != nil {
			t.Fatal(err)
		}
		if must(pending.Wait()); got[0] != 7 {
			t.Errorf("the caller received %d", got[0])
		}
	})
}

func TestProgress(t *testing.T) {
	var seen []float64
	o := dense.Options{Rows: 1, Cols: 1, Block: 16, Progress: func(done float64) { seen = append(seen, done) }}
	onGrid(t, isa.Usable()[0], o, func(_ testing.TB, _ *mpi.Comm, g *dense.Grid) {
		must(dense.Factor(must(dense.Scatter(g, random(rand.New(rand.NewPCG(1, 1)), 32, 32), 0))))
	})
	if want := []float64{0.875, 1}; !slices.Equal(seen, want) {
		t.Errorf("got %v, want %v", seen, want)
	}
}
