package sparse_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/mpi/mpitest"
	"github.com/parley-mpi/parley/sparse"
)

// allColors returns the colour of each row of the whole matrix.
func allColors(c *mpi.Comm, a *sparse.Matrix, colors []int) []int {
	n, _ := a.Dims()
	all := make([]int, n)
	for k, color := range colors {
		all[a.Rows()[k]] = color
	}
	check(mpi.Allreduce(c, all, all, mpi.Sum))
	return all
}

// substitute solves with a triangle of m in the order of the colours, by gonum.
func substitute(m *mat.Dense, colors []int, kind mat.TriKind, b *mat.VecDense) *mat.VecDense {
	order := make([]int, len(colors))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return colors[i] - colors[j] })
	renumbered, x := mat.DenseCopyOf(m), mat.VecDenseCopyOf(b)
	renumbered.PermuteRows(order, false)
	renumbered.PermuteCols(order, false)
	x.Permute(order, false)
	check(x.SolveVec(mat.NewTriDense(len(order), kind, renumbered.RawMatrix().Data), x))
	x.Permute(order, true)
	return x
}

func TestSubstitutionAgreesWithGonum(t *testing.T) {
	everyWay(t, func(t testing.TB, c *mpi.Comm, r *rand.Rand) {
		for _, n := range sizes(r) {
			m, v := dominant(randomMatrix(r, n, n)), randomVector(r, n)
			a := spread(c, r, m)
			var arbitrary []int
			for _, i := range a.Rows() {
				arbitrary = append(arbitrary, i*i%5)
			}
			for _, colors := range [][]int{must(a.Color()), nil, arbitrary} {
				all := allColors(c, a, colors)
				b, x := must(a.ScatterVec(v, 0)), make([]float64, len(a.Rows()))
				check(must(a.Lower(colors)).Solve(x, b))
				check(must(a.Upper(colors)).Solve(b, b))
				forward, backward := must(a.GatherVec(x, 0)), must(a.GatherVec(b, 0))
				if c.Rank() == 0 && !mat.EqualApprox(forward, substitute(m, all, mat.Lower, v), 1e-13) {
					t.Errorf("forward substitution of %d rows is wrong, with colours %v", n, all)
				}
				if c.Rank() == 0 && !mat.EqualApprox(backward, substitute(m, all, mat.Upper, v), 1e-13) {
					t.Errorf("backward substitution of %d rows is wrong, with colours %v", n, all)
				}
			}
			check(a.Free())
		}
	})
}

func TestNeighborsDifferInColor(t *testing.T) {
	everyWay(t, func(t testing.TB, c *mpi.Comm, r *rand.Rand) {
		for _, n := range sizes(r) {
			a := spread(c, r, randomMatrix(r, n, n))
			colors := allColors(c, a, must(a.Color()))
			for e := range a.Entries() {
				if e.Row != e.Col && colors[e.Row] == colors[e.Col] {
					t.Errorf("rows %d and %d of %d have the same colour", e.Row, e.Col, n)
				}
			}
			check(a.Free())
		}
	})
}

func TestColorsAreFewAndBalanced(t *testing.T) {
	const side = 60
	mpitest.Run(t, 4, func(t testing.TB, c *mpi.Comm) {
		for _, label := range [][]int{nil, rand.New(rand.NewPCG(1, 2)).Perm(side * side)} {
			a := grid(c, side, label)
			colors := must(a.Color())
			counts := make([]int, slices.Max(allColors(c, a, colors))+1)
			for _, color := range colors {
				counts[color]++
			}
			if len(counts) > 5 || slices.Max(counts)-slices.Min(counts) > len(colors)/100 {
				t.Errorf("the colours have %v rows", counts)
			}
			check(a.Free())
		}
	})
}
