package sparse_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/parley-mpi/parley/internal/kernel/isa"
	"github.com/parley-mpi/parley/internal/kernel/sell"
	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/mpi/mpitest"
	"github.com/parley-mpi/parley/sparse"
)

// everyWay runs f on 1 to 9 ranks with each instruction set. All ranks get the
// same random numbers.
func everyWay(t *testing.T, f func(t testing.TB, c *mpi.Comm, r *rand.Rand)) {
	for i, set := range isa.Usable() {
		for ranks := 1; ranks <= 9; ranks++ {
			if testing.Short() && set == isa.Go {
				continue // under emulation, which is there for the other set
			}
			t.Run(fmt.Sprintf("%s/%d", set, ranks), func(t *testing.T) {
				defer sell.Force(set)()
				mpitest.Run(t, ranks, func(t testing.TB, c *mpi.Comm) {
					f(t, c, rand.New(rand.NewPCG(uint64(i), uint64(ranks))))
				})
			})
		}
	}
}

// sizes returns 1, primes, fewer rows than ranks, and one size that fills batches.
func sizes(r *rand.Rand) []int { return []int{1, 2, 7, 31, 1 + r.IntN(100), 260 + r.IntN(60)} }

// A panic ends the job and fails the test.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// randomMatrix has a few diagonals with gaps, scattered entries, and perhaps a
// full row and column.
func randomMatrix(r *rand.Rand, rows, cols int) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	for range r.IntN(5) {
		offset := r.IntN(41) - 20
		for i := max(0, -offset); i < min(rows, cols-offset); i++ {
			m.Set(i, i+offset, r.NormFloat64()*float64(min(1, r.IntN(10))))
		}
	}
	for range r.IntN(3) * rows {
		m.Set(r.IntN(rows), r.IntN(cols), r.NormFloat64())
	}
	if r.IntN(4) == 0 {
		m.SetRow(r.IntN(rows), randomVector(r, cols).RawVector().Data)
		m.SetCol(r.IntN(cols), randomVector(r, rows).RawVector().Data)
	}
	return m
}

// dominant gives a square matrix a diagonal that outweighs the rest of each row.
func dominant(m *mat.Dense) *mat.Dense {
	for i := range m.RawMatrix().Rows {
		m.Set(i, i, 1+floats.Norm(m.RawRowView(i), 1))
	}
	return m
}

func randomVector(r *rand.Rand, n int) *mat.VecDense {
	v := mat.NewVecDense(n, nil)
	for i := range n {
		v.SetVec(i, r.NormFloat64())
	}
	return v
}

// spread deals out a square matrix by slices or by bisection.
func spread(c *mpi.Comm, r *rand.Rand, m mat.Matrix) *sparse.Matrix {
	a := must(sparse.Scatter(c, m, r.IntN(c.Size())))
	if r.IntN(2) == 0 {
		return a
	}
	defer a.Free()
	return must(a.Bisect())
}

// grid returns the five-point Laplacian on side by side points, which are
// numbered through label if that is not nil.
func grid(c *mpi.Comm, side int, label []int) *sparse.Matrix {
	var entries []sparse.Entry
	add := func(i, j int, value float64) {
		if label != nil {
			i, j = label[i], label[j]
		}
		entries = append(entries, sparse.Entry{Row: i, Col: j, Value: value})
	}
	for i := c.Rank(); i < side*side; i += c.Size() {
		add(i, i, 4)
		for _, j := range []int{i - side, i - min(1, i%side)} {
			if j >= 0 && j != i {
				add(i, j, -1)
				add(j, i, -1)
			}
		}
	}
	return must(sparse.New(c, side*side, side*side, entries))
}

func wantVector(t testing.TB, a *sparse.Matrix, what string, got []float64, want mat.Vector, tolerance float64) {
	t.Helper()
	if all := must(a.GatherVec(got, 0)); all != nil && !mat.EqualApprox(all, want, tolerance) {
		t.Errorf("%s of %d rows differs from gonum's", what, want.Len())
	}
}

func wantError(t testing.TB, err, cause error, text string) {
	t.Helper()
	if !errors.Is(err, cause) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %v with %q", err, cause, text)
	}
}

func second[T any](_ T, err error) error { return err }
