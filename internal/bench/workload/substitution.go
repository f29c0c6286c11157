package workload

import (
	"math"
	"slices"

	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/sparse"
)

// Substitution is BECAUSE 2.4.2, the solution of L·x = b. L has the connections of a mesh with
// n×n×n nodes, half of hexahedra and half of tetrahedra, renumbered by a balanced greedy colouring.
// The colouring is not timed.
//
// Each rank starts with the rows of L and b for a slice of the nodes, and ends with x for those.
func Substitution(n int) Builder {
	return func(c *mpi.Comm) (Problem, error) {
		a, err := sparse.FromRows(c, n*n*n, n*n*n, func(i int, add func(int, float64)) { meshRow(n, i, add) })
		if err != nil {
			return nil, err
		}
		colors, err := a.Color()
		if err != nil {
			return nil, err
		}
		s := &substitution{a: a, x: make([]float64, len(colors))}
		if s.lower, err = a.Lower(colors); err != nil {
			return nil, err
		}
		for _, i := range a.Rows() {
			s.want = append(s.want, randomElement(i, i))
		}
		s.b, err = lowerProduct(c, a, colors, s.want)
		return s, err
	}
}

// meshDiagonal outweighs the 26 other entries that a row may have.
const meshDiagonal = 40

// meshRow adds an entry for each node that shares an element with node i. The cells of the lattice
// are hexahedra up to the middle of its first axis, so that every slice has both kinds. Each of
// the others is six tetrahedra round its main diagonal.
func meshRow(n, i int, add func(j int, value float64)) {
	x, y, z := i%n, i/n%n, i/(n*n)
	for step := range 27 {
		dx, dy, dz := step%3-1, step/3%3-1, step/9-1
		j := i + dx + dy*n + dz*n*n
		switch {
		case min(x+dx, y+dy, z+dz) < 0 || max(x+dx, y+dy, z+dz) >= n:
		case j == i:
			add(j, meshDiagonal)
		case max(x, x+dx) <= n/2, min(dx, dy, dz) >= 0, max(dx, dy, dz) <= 0:
			add(j, randomElement(i, j)-1)
		}
	}
}

// lowerProduct returns L·x without using L: the rows of each colour are those of a times the
// elements of x that have come by then.
func lowerProduct(c *mpi.Comm, a *sparse.Matrix, colors []int, x []float64) ([]float64, error) {
	last, err := mpi.AllreduceValue(c, slices.Max(append([]int{0}, colors...)), mpi.Max)
	if err != nil {
		return nil, err
	}
	b, known, product := make([]float64, len(x)), make([]float64, len(x)), make([]float64, len(x))
	for color := range last + 1 {
		for i := range x {
			if colors[i] == color {
				known[i] = x[i]
			}
		}
		if err := a.Mul(product, known); err != nil {
			return nil, err
		}
		for i := range x {
			if colors[i] == color {
				b[i] = product[i]
			}
		}
	}
	return b, nil
}

type substitution struct {
	a          *sparse.Matrix
	lower      *sparse.Triangle
	x, b, want []float64
}

// flops is two for each entry below the diagonal, which has half of those off it, and one for each on it.
func (s *substitution) flops() float64 { return float64(s.a.NonZeros()) }
func (s *substitution) run() error     { return s.lower.Solve(s.x, s.b) }
func (s *substitution) free() error    { return s.a.Free() }

func (s *substitution) check() (Accuracy, error) {
	var worst float64
	for i, x := range s.x {
		worst = max(worst, math.Abs(x-s.want[i]))
	}
	return relativeError(worst), nil
}
