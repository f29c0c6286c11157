package sparse_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/mpi/mpitest"
	"github.com/parley-mpi/parley/sparse"
)

type solver func(x, b []float64, o sparse.Options) (sparse.Result, error)

func preconditioners(a *sparse.Matrix) []sparse.Preconditioner {
	return []sparse.Preconditioner{nil, must(a.Jacobi()), must(a.GaussSeidel()), must(a.ILU())}
}

func TestSolversAgreeWithGonum(t *testing.T) {
	everyWay(t, func(t testing.TB, c *mpi.Comm, r *rand.Rand) {
		for _, n := range []int{1, 5, 2 + r.IntN(70)} {
			for _, symmetric := range []bool{true, false} {
				m, v := randomMatrix(r, n, n), randomVector(r, n)
				if symmetric {
					m.Add(m, mat.DenseCopyOf(m.T()))
				}
				a := spread(c, r, dominant(m))
				var want mat.VecDense
				check(want.SolveVec(m, v))
				solvers := []solver{a.BiCGStab, a.GMRES}
				if symmetric {
					solvers = []solver{a.CG, a.MINRES}
				}
				b := must(a.ScatterVec(v, 0))
				for _, solve := range solvers {
					for _, p := range preconditioners(a) {
						x := slices.Repeat([]float64{3}, len(b))
						must(solve(x, b, sparse.Options{Preconditioner: p, Tolerance: 1e-12}))
						wantVector(t, a, "a solution", x, &want, 1e-9)
					}
				}
				check(a.Free())
			}
		}
	})
}

func TestPreconditionersSaveIterations(t *testing.T) {
	mpitest.Run(t, 3, func(t testing.TB, c *mpi.Comm) {
		a := grid(c, 30, nil)
		defer a.Free()
		b := must(a.ScatterVec(randomVector(rand.New(rand.NewPCG(1, 2)), 900), 0))
		for s, solve := range []solver{a.CG, a.MINRES, a.BiCGStab, a.GMRES} {
			var counts []int
			for _, p := range preconditioners(a) {
				counts = append(counts, must(solve(make([]float64, len(b)), b, sparse.Options{Preconditioner: p})).Iterations)
			}
			if counts[0] > 200 || 3*max(counts[2], counts[3]) > 2*counts[0] {
				t.Errorf("solver %d takes %v iterations", s, counts)
			}
		}
	})
}

func TestILUIsExactWithoutFill(t *testing.T) {
	mpitest.Run(t, 1, func(t testing.TB, c *mpi.Comm) {
		r := rand.New(rand.NewPCG(1, 2))
		m, v := dominant(mat.DenseCopyOf(mat.NewBandDense(50, 50, 2, 3, randomVector(r, 300).RawVector().Data))), randomVector(r, 50)
		a := must(sparse.Scatter(c, m, 0))
		defer a.Free()
		z := make([]float64, 50)
		check(must(a.ILU()).Precondition(z, v.RawVector().Data))
		check(v.SolveVec(m, v))
		wantVector(t, a, "a solution", z, v, 1e-13)
	})
}

func TestSolversAtTheirLimits(t *testing.T) {
	mpitest.Run(t, 3, func(t testing.TB, c *mpi.Comm) {
		a := grid(c, 12, nil)
		defer a.Free()
		n := len(a.Rows())
		all := func(value float64) []float64 { return slices.Repeat([]float64{value}, n) }
		for _, solve := range []solver{a.CG, a.MINRES, a.BiCGStab, a.GMRES} {
			want := all(0)
			must(solve(want, all(1), sparse.Options{}))
			for _, scale := range []float64{1e-250, 1e250} {
				x := all(0)
				must(solve(x, all(scale), sparse.Options{}))
				if floats.Scale(1/scale, x); !floats.EqualApprox(x, want, 1e-8) {
					t.Errorf("the solution for %g does not scale", scale)
				}
			}
			x := all(5)
			if must(solve(x, all(0), sparse.Options{})); !slices.Equal(x, all(0)) {
				t.Error("the solution for zeros is not zeros")
			}
			wantError(t, second(solve(x, all(1), sparse.Options{MaxIterations: 3})), sparse.ErrNoConvergence, "after 3 iterations")
			wantError(t, second(solve(x, all(1), sparse.Options{Continue: func(r sparse.Result) bool { return r.Iterations < 2 }})), sparse.ErrNoConvergence, "after 2 iterations")
			wantError(t, second(solve(x, all(0.1), sparse.Options{Tolerance: 1e-300})), sparse.ErrNoConvergence, "stalls")
			b := all(0)
			if c.Rank() == 1 {
				b[0] = math.NaN()
			}
			wantError(t, second(solve(x, b, sparse.Options{})), sparse.ErrNoConvergence, "not finite")
		}

		indefinite := must(sparse.Scatter(c, mat.NewDiagDense(3, []float64{1, -3, 1}), 0))
		defer indefinite.Free()
		wantError(t, second(indefinite.CG([]float64{0}, []float64{1}, sparse.Options{})), sparse.ErrNotPositiveDefinite, "the matrix")
		x := []float64{0}
		must(indefinite.MINRES(x, []float64{3}, sparse.Options{}))
		wantVector(t, indefinite, "an indefinite solution", x, mat.NewVecDense(3, []float64{3, -1, 3}), 1e-12)
		jacobi := sparse.Options{Preconditioner: must(indefinite.Jacobi())}
		wantError(t, second(indefinite.MINRES([]float64{0}, []float64{float64(c.Rank() % 2)}, jacobi)), sparse.ErrNotPositiveDefinite, "the preconditioner")
		singular := must(sparse.Scatter(c, mat.NewDiagDense(3, []float64{1, 0, 1}), 0))
		defer singular.Free()
		for _, solve := range []solver{singular.BiCGStab, singular.GMRES} {
			wantError(t, second(solve([]float64{0}, []float64{1}, sparse.Options{})), sparse.ErrNoConvergence, "")
		}
	})
}
