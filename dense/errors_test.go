package dense_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/parley-mpi/parley/dense"
	"github.com/parley-mpi/parley/internal/kernel/isa"
	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/mpi/mpitest"
)

// wantError checks that every rank has the same error, of the given kind and with the given words.
func wantError(t testing.TB, world *mpi.Comm, err, kind error, words string) {
	t.Helper()
	first := must(mpi.BcastValue(world, fmt.Sprint(err), 0))
	if !errors.Is(err, kind) || err.Error() != first || !strings.Contains(first, words) {
		t.Errorf("got %v, and rank 0 %s; want %v, with %q", err, first, kind, words)
	}
}

func failure[T any](_ T, err error) error { return err }

func TestUnfitMatrices(t *testing.T) {
	onEveryGrid(t, func(t testing.TB, world *mpi.Comm, g *dense.Grid, rng *rand.Rand, side func() int) {
		n := min(side(), 53)
		i, j := rng.IntN(n), rng.IntN(n)
		for _, test := range []struct {
			spoil func(a *mat.Dense)
			kind  error
			words string
		}{
			{func(a *mat.Dense) { a.SetCol(j, make([]float64, n)) }, dense.ErrSingular, fmt.Sprintf("column %d,", j)},
			{func(a *mat.Dense) { a.SetRow(i, make([]float64, n)) }, dense.ErrSingular, fmt.Sprintf("column %d,", n-1)},
			{func(a *mat.Dense) { a.Set(i, j, math.NaN()) }, dense.ErrNotFinite, fmt.Sprintf("column %d,", j)},
			{func(a *mat.Dense) { a.Set(j, i, math.Inf(-1)) }, dense.ErrNotFinite, fmt.Sprintf("column %d,", i)},
		} {
			a := random(rng, n, n)
			test.spoil(a)
			// The mixed solve fails in float32 first, and then in Factor.
			_, _, err := dense.SolveMixed(must(dense.Scatter(g, a, 0)), make([]float64, n))
			wantError(t, world, err, test.kind, test.words)
		}
	})
}

// TestTiesAndZeros factors matrices of -1, 0 and 1, whose pivots are seldom unique.
func TestTiesAndZeros(t *testing.T) {
	onEveryGrid(t, func(t testing.TB, _ *mpi.Comm, g *dense.Grid, rng *rand.Rand, side func() int) {
		n := side()
		whole, order := mat.NewDense(n, n, nil), rng.Perm(n)
		for i, row := range order {
			whole.Set(row, i, 1)
			whole.Set(row, i+rng.IntN(n-i), -1)
		}
		a, b := must(dense.Scatter(g, whole.T(), 0)), mat.Col(nil, 0, random(rng, n, 1))
		x := must(must(dense.Factor(a.Clone())).SolveVec(b))
		if r := must(dense.Residual(a, x, b)); !(r < 2) {
			t.Errorf("order %d: the residual is %g", n, r)
		}
	})
}

func TestBadArguments(t *testing.T) {
	onGrid(t, isa.Usable()[0], dense.Options{Rows: 2, Cols: 2, Block: 1}, func(t testing.TB, world *mpi.Comm, g *dense.Grid) {
		want := func(err, kind error, words string) {
			t.Helper()
			wantError(t, world, err, kind, words)
		}
		for _, o := range []dense.Options{{Rows: 3}, {Cols: 5}, {Rows: 2, Cols: 1}, {Rows: -2, Cols: -2}, {Block: -1}} {
			want(failure(dense.NewGrid(world, o)), dense.ErrShape, "")
		}
		want(failure(dense.NewGrid(world, dense.Options{Block: world.Rank()})), mpi.ErrMismatch, "block")
		want(failure(dense.New(g, 0, 3)), dense.ErrShape, "0 x 3")
		want(failure(dense.New(g, math.MaxInt, 1)), mpi.ErrSize, "at most")

		wide := must(dense.New(g, 2, 3))
		want(failure(dense.Factor(wide)), dense.ErrShape, "not square")
		want(failure(dense.Mul(wide, wide)), dense.ErrShape, "2 x 3 and 2 x 3")
		want(failure(wide.MulVec(make([]float64, 3-world.Rank()/2))), dense.ErrShape, "2 elements on rank 2")
		want(failure(dense.Mul(wide, must(dense.New(must(dense.NewGrid(world, dense.Options{})), 3, 2)))), dense.ErrShape, "grids")

		a := must(dense.Scatter(g, mat.NewDiagDense(2, []float64{1, 1e-200}), 0))
		want(wide.Mul(a, wide), dense.ErrShape, "third matrix")
		want(wide.Mul(a, a), dense.ErrShape, "2 x 2 does not fit 2 x 3")
		lu := must(dense.Factor(a))
		want(failure(lu.SolveVec([]float64{1, float64(world.Rank())})), mpi.ErrMismatch, "b differs between ranks 0 and 1")
		want(failure(lu.SolveVec([]float64{1, math.NaN()})), dense.ErrNotFinite, "in b")
		want(failure(lu.SolveVec([]float64{1, 1e200})), dense.ErrNotFinite, "in the solution")
		want(lu.Solve(a), dense.ErrShape, "themselves")
		want(lu.Solve(must(dense.New(g, 3, 1))), dense.ErrShape, "2 x 2 and 3 x 1")
		wide.Set(1, 1, math.Inf(1))
		want(lu.Solve(wide), dense.ErrNotFinite, "right-hand sides")
		wide.Set(1, 1, 1e200)
		want(lu.Solve(wide), dense.ErrNotFinite, "in the solution")
	})
}

func TestDefaultGrids(t *testing.T) {
	for _, test := range []struct {
		ranks      int
		options    dense.Options
		rows, cols int
	}{
		{6, dense.Options{}, 1, 6}, {12, dense.Options{}, 3, 4}, {11, dense.Options{}, 1, 11},
		{6, dense.Options{Rows: 2}, 2, 3}, {6, dense.Options{Cols: 2}, 3, 2},
	} {
		mpitest.Run(t, test.ranks, func(t testing.TB, world *mpi.Comm) {
			if rows, cols := must(dense.NewGrid(world, test.options)).Dims(); rows != test.rows || cols != test.cols {
				t.Errorf("%+v: got %d x %d", test, rows, cols)
			}
		})
	}
}

func TestMixedFallsBack(t *testing.T) {
	const n = 12
	tame := func(i, j int) float64 { return 1 / (1 + 3*math.Abs(float64(i-j))) }
	for name, test := range map[string]struct {
		element  func(i, j int) float64
		b        float64
		fallback bool
	}{
		"tame":             {tame, 1, false},
		"tiny b":           {tame, 1e-200, false},
		"huge b":           {tame, 1e200, false},
		"zero b":           {tame, 0, false},
		"Hilbert":          {func(i, j int) float64 { return 1 / float64(i+j+1) }, 1, true},
		"beyond float32":   {func(i, j int) float64 { return 1e100 * tame(i, j) }, 1, true},
		"below float32":    {func(i, j int) float64 { return 1e-100 * tame(i, j) }, 1, true},
		"equal in float32": {func(i, j int) float64 { return 1 + 1e-9*tame(i, j) }, 1, true},
	} {
		for _, set := range isa.Usable() {
			onGrid(t, set, dense.Options{Rows: 2, Cols: 2, Block: 4}, func(t testing.TB, _ *mpi.Comm, g *dense.Grid) {
				a, b := must(dense.New(g, n, n)), slices.Repeat([]float64{test.b}, n)
				a.Fill(test.element)
				original := a.Clone()
				x, how, err := dense.SolveMixed(a, b)
				if err != nil || (how.Fallback != nil) != test.fallback {
					t.Fatalf("%s: got %+v, %v", name, how, err)
				}
				if r := must(dense.Residual(original, x, b)); !(r < 2) {
					t.Errorf("%s: the residual is %g", name, r)
				}
				if !test.fallback && !slices.Equal(must(a.MulVec(x)), must(original.MulVec(x))) {
					t.Errorf("%s: the matrix has changed", name)
				}
			})
		}
	}
}

func TestResidual(t *testing.T) {
	onGrid(t, isa.Usable()[0], dense.Options{Rows: 1, Cols: 2, Block: 1}, func(t testing.TB, _ *mpi.Comm, g *dense.Grid) {
		a := must(dense.Scatter(g, mat.NewDense(2, 2, []float64{1, -2, 0, 1}), 0))
		// A*x - b is (-4, 0), and the norms of A, x and b are 3, 2 and 2.
		if got, want := must(dense.Residual(a, []float64{1, 2}, []float64{1, 2})), 4/(0x1p-53*(3*2+2)*2); got != want {
			t.Errorf("got %g, want %g", got, want)
		}
		if got := must(dense.Residual(a, []float64{math.NaN(), 2}, []float64{1, 2})); !math.IsNaN(got) {
			t.Errorf("got %g for NaN", got)
		}
	})
}
