package sparse_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/parley-mpi/parley/internal/race"
	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/mpi/mpitest"
	"github.com/parley-mpi/parley/sparse"
)

func TestMulAndGatherAgreeWithGonum(t *testing.T) {
	everyWay(t, func(t testing.TB, c *mpi.Comm, r *rand.Rand) {
		for _, rows := range sizes(r) {
			for _, cols := range []int{rows, 1 + r.IntN(2*rows)} {
				m, v := randomMatrix(r, rows, cols), randomVector(r, cols)
				var a *sparse.Matrix
				if rows == cols {
					a = spread(c, r, m)
				} else {
					a = must(sparse.FromRows(c, rows, cols, func(i int, add func(int, float64)) {
						for j, value := range slices.Backward(m.RawRowView(i)) {
							add(j, value/2)
							add(j, value/2)
						}
					}))
				}
				root := r.IntN(c.Size())
				if back := must(a.Gather(root)); c.Rank() == root && !mat.Equal(back, m) {
					t.Errorf("a matrix of %d by %d comes back changed", rows, cols)
				}
				x, y := must(a.ScatterVec(v, root)), slices.Repeat([]float64{math.NaN()}, len(a.Rows()))
				var want mat.VecDense
				want.MulVec(m, v)
				for range 2 {
					check(a.Mul(y, x))
					wantVector(t, a, "a product", y, &want, 1e-12)
				}
				check(a.Free())
			}
		}
	})
}

func TestEmptyMatrix(t *testing.T) {
	mpitest.Run(t, 3, func(t testing.TB, c *mpi.Comm) {
		sliced := must(sparse.New(c, 0, 0, nil))
		defer sliced.Free()
		a := must(sliced.Bisect())
		defer a.Free()
		check(a.Mul(nil, nil))
		must(a.CG(nil, nil, sparse.Options{Preconditioner: must(a.GaussSeidel())}))
		if m := must(a.Gather(0)); c.Rank() == 0 && !m.IsEmpty() {
			t.Error("the gathered matrix is not empty")
		}
	})
}

func TestHaloKeepsApartFromTheCaller(t *testing.T) {
	mpitest.Run(t, 4, func(t testing.TB, c *mpi.Comm) {
		a := grid(c, 9, nil)
		defer a.Free()
		var mine [1]int
		request := mpi.Irecv(c, mine[:], mpi.AnySource, mpi.AnyTag)
		h := a.Halo()
		for round := range 3 {
			var x []float64
			for _, j := range a.Cols() {
				x = append(x, float64(round*j))
			}
			h.Start(x)
			clear(x)
			ghosts := must(h.Wait())
			for k, j := range h.Indices() {
				if ghosts[k] != float64(round*j) {
					t.Errorf("ghost %d is %v in round %d", j, ghosts[k], round)
				}
			}
		}
		check(mpi.Send(c, []int{7}, c.Rank(), 0))
		if must(request.Wait()); mine[0] != 7 {
			t.Errorf("the caller received %d", mine[0])
		}
	})
}

func TestBisectShrinksHalosAndBalances(t *testing.T) {
	const side = 40
	for _, ranks := range []int{2, 7} {
		mpitest.Run(t, ranks, func(t testing.TB, c *mpi.Comm) {
			sliced := grid(c, side, rand.New(rand.NewPCG(1, 2)).Perm(side*side))
			defer sliced.Free()
			a := must(sliced.Bisect())
			defer a.Free()
			if before, after := len(sliced.Halo().Indices()), len(a.Halo().Indices()); after > 2*side || before < 10*side {
				t.Errorf("the halo goes from %d to %d", before, after)
			}
			if entries, share := len(slices.Collect(a.Entries())), a.NonZeros()/ranks; entries > share+10 {
				t.Errorf("the rank has %d entries, and its share is %d", entries, share)
			}
		})
	}
}

func TestOneRanksMistakeFailsAll(t *testing.T) {
	mpitest.Run(t, 3, func(t testing.TB, c *mpi.Comm) {
		last := c.Rank() / 2 // 1 on the last rank
		wantError(t, second(sparse.New(c, 4, 4, []sparse.Entry{{Row: 4 * last}})), sparse.ErrShape, "entry (4, 0) is outside")
		wantError(t, second(sparse.New(c, -1, 4, nil)), sparse.ErrShape, "-1 by 4")
		wantError(t, second(sparse.New(c, 1<<40, 4, nil)), mpi.ErrSize, "a rank can hold")
		wantError(t, second(sparse.FromRows(c, 4, 4, func(i int, add func(int, float64)) { add(i+1, 1) })), sparse.ErrShape, "entry (3, 4)")

		wide := must(sparse.New(c, 1<<12, 1<<32, nil))
		defer wide.Free()
		for _, err := range []error{second(wide.Bisect()), second(wide.Color()), second(wide.Lower(nil)), second(wide.CG(nil, nil, sparse.Options{}))} {
			wantError(t, err, sparse.ErrShape, "not square")
		}
		wantError(t, second(wide.Gather(0)), mpi.ErrSize, "GB")

		a := must(sparse.Scatter(c, mat.NewDiagDense(3, []float64{1, 1, 0}), 0))
		defer a.Free()
		for _, err := range []error{second(a.Upper(nil)), second(a.Jacobi()), second(a.ILU()), second(a.GaussSeidel())} {
			wantError(t, err, sparse.ErrZeroPivot, "row 2 has nothing")
		}
		x, b := make([]float64, 1+last), []float64{1}
		wantError(t, second(a.GMRES(x, b, sparse.Options{})), sparse.ErrShape, "x has 2 elements on rank 2")
		wantError(t, second(a.GatherVec(x, 0)), sparse.ErrShape, "on rank 2")
		wantError(t, second(a.ScatterVec(mat.NewVecDense(2, nil), 1)), sparse.ErrShape, "2 elements")
		wantError(t, second(a.CG(x[:1], b, sparse.Options{MaxIterations: 5 + last})), mpi.ErrMismatch, "on the options")

		// A preconditioner of another matrix, which fits on all ranks but the first.
		eye := func(n int) *sparse.Matrix {
			return must(sparse.FromRows(c, n, n, func(i int, add func(int, float64)) { add(i, 1) }))
		}
		small, large := eye(3), eye(4)
		defer small.Free()
		defer large.Free()
		m := must(large.Jacobi())
		for _, solve := range []func(x, b []float64, o sparse.Options) (sparse.Result, error){small.CG, small.MINRES, small.BiCGStab, small.GMRES} {
			x := []float64{7}
			if wantError(t, second(solve(x, b, sparse.Options{Preconditioner: m})), sparse.ErrShape, "on rank 0, which holds 2"); x[0] != 7 {
				t.Errorf("x has become %v", x)
			}
		}
		wantError(t, second(small.CG(x[:1], b, sparse.Options{Preconditioner: []sparse.Preconditioner{m, nil}[last]})), mpi.ErrMismatch, "on the options")
	})
}

func TestWrongVectorFailsTheRanksThatNeedIt(t *testing.T) {
	mpitest.Run(t, 4, func(t testing.TB, c *mpi.Comm) {
		a := grid(c, 8, nil)
		defer a.Free()
		for _, apply := range []func(y, x []float64) error{a.Mul, must(a.Lower(nil)).Solve, must(a.GaussSeidel()).Precondition} {
			x, y, want := slices.Repeat([]float64{1}, 16), make([]float64, 16), make([]float64, 16)
			check(apply(want, x))
			if c.Rank() == 0 {
				wantError(t, apply(y, make([]float64, 9)), sparse.ErrShape, "9 elements on rank 0")
			} else if err := apply(y, x); err != nil || c.Rank() == 1 {
				wantError(t, err, sparse.ErrShape, "has refused its vectors")
			} else if !slices.Equal(y, want) {
				t.Errorf("no error, and %v", y)
			}
			if check(apply(y, x)); !slices.Equal(y, want) {
				t.Errorf("the next call gives %v", y)
			}
		}
		x := make([]float64, 16)
		wantError(t, a.Mul(x, x), sparse.ErrShape, "the same vector")
	})
}

func TestSweepsAllocateNothing(t *testing.T) {
	if race.Enabled {
		t.Skip("nonblocking calls allocate under the race detector")
	}
	const runs = 200
	mpitest.Run(t, 2, func(t testing.TB, c *mpi.Comm) {
		a := grid(c, 20, nil)
		defer a.Free()
		m, x, y := must(a.GaussSeidel()), make([]float64, 200), make([]float64, 200)
		sweep := func() {
			check(a.Mul(y, x))
			check(m.Precondition(x, y))
		}
		if c.Rank() == 1 {
			for range runs + 1 {
				sweep()
			}
		} else if n := testing.AllocsPerRun(runs, sweep); n != 0 {
			t.Errorf("%v allocations", n)
		}
		check(c.Barrier())
	})
}
