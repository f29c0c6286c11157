package dense_test

import (
	"errors"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/parley-mpi/parley/dense"
	"github.com/parley-mpi/parley/mpi"
)

// Each rank fills in its own part of a matrix, and all get the solution.
func Example() {
	err := mpi.Run(4, func(world *mpi.Comm) error {
		grid, err := dense.NewGrid(world, dense.Options{})
		if err != nil {
			return err
		}

		const n = 100
		a, err := dense.New(grid, n, n)
		if err != nil {
			return err
		}
		a.Fill(func(i, j int) float64 { return float64(1 + min(i, j)) })
		b := make([]float64, n)
		b[0] = 1

		lu, err := dense.Factor(a.Clone())
		if err != nil {
			return err
		}
		x, err := lu.SolveVec(b)
		if err != nil {
			return err
		}
		residual, err := dense.Residual(a, x, b)
		if err != nil {
			return err
		}
		if world.Rank() == 0 {
			fmt.Printf("x starts %.1f, and passes: %t\n", x[:2], residual < 16)
		}
		return grid.Free()
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: x starts [2.0 -1.0], and passes: true
}

// withMatrix runs f on a grid of 2 x 2 ranks, over which it has scattered a.
func withMatrix(a mat.Matrix, f func(rank int, grid *dense.Grid, a *dense.Matrix) error) {
	err := mpi.Run(4, func(world *mpi.Comm) error {
		grid, err := dense.NewGrid(world, dense.Options{Rows: 2, Cols: 2, Block: 1})
		if err != nil {
			return err
		}
		spread, err := dense.Scatter(grid, a, 0)
		if err != nil {
			return err
		}
		return errors.Join(f(world.Rank(), grid, spread), grid.Free())
	})
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleMul() {
	withMatrix(mat.NewDense(2, 2, []float64{1, 2, 3, 4}), func(_ int, _ *dense.Grid, a *dense.Matrix) error {
		square, err := dense.Mul(a, a)
		if err != nil {
			return err
		}
		whole, err := square.Gather(0)
		if whole != nil {
			fmt.Println(mat.Formatted(whole))
		}
		return err
	})
	// Output:
	// ⎡ 7  10⎤
	// ⎣15  22⎦
}

func ExampleMatrix_MulVec() {
	withMatrix(mat.NewDense(2, 2, []float64{1, 2, 3, 4}), func(rank int, _ *dense.Grid, a *dense.Matrix) error {
		y, err := a.MulVec([]float64{1, 10})
		if rank == 0 {
			fmt.Println(y)
		}
		return err
	})
	// Output: [21 43]
}

// Blocks are dealt out in turn. Here they are single elements.
func ExampleMatrix_Local() {
	withMatrix(mat.NewDense(3, 3, []float64{1, 2, 3, 4, 5, 6, 7, 8, 9}), func(rank int, _ *dense.Grid, a *dense.Matrix) error {
		if part, rows, cols := a.Local(); rank == a.Owner(0, 0) {
			fmt.Println("rows", rows, "and columns", cols)
			fmt.Println(mat.Formatted(part))
		}
		return nil
	})
	// Output:
	// rows [0 2] and columns [0 2]
	// ⎡1  3⎤
	// ⎣7  9⎦
}

// Solving for the columns of the identity inverts a matrix.
func ExampleLU_Solve() {
	withMatrix(mat.NewDense(2, 2, []float64{1, 1, 2, 4}), func(_ int, grid *dense.Grid, a *dense.Matrix) error {
		lu, err := dense.Factor(a)
		if err != nil {
			return err
		}
		x, err := dense.New(grid, 2, 2)
		if err != nil {
			return err
		}
		x.Set(0, 0, 1)
		x.Set(1, 1, 1)
		if err := lu.Solve(x); err != nil {
			return err
		}
		inverse, err := x.Gather(0)
		if inverse != nil {
			fmt.Println(mat.Formatted(inverse))
		}
		return err
	})
	// Output:
	// ⎡   2  -0.5⎤
	// ⎣  -1   0.5⎦
}

func ExampleFactor_singular() {
	withMatrix(mat.NewDense(2, 2, []float64{1, 2, 2, 4}), func(rank int, _ *dense.Grid, a *dense.Matrix) error {
		_, err := dense.Factor(a)
		if !errors.Is(err, dense.ErrSingular) {
			return err
		}
		if rank == 0 {
			fmt.Println(err)
		}
		return nil
	})
	// Output: dense: singular matrix: column 1, counted from 0, has no pivot
}

func ExampleSolveMixed() {
	withMatrix(mat.NewDense(2, 2, []float64{3, 1, 1, 2}), func(rank int, _ *dense.Grid, a *dense.Matrix) error {
		x, how, err := dense.SolveMixed(a, []float64{1, 1})
		if err == nil && rank == 0 {
			fmt.Printf("%.14f, with float32 factors: %t\n", x, how.Fallback == nil)
		}
		return err
	})
	// Output: [0.20000000000000 0.40000000000000], with float32 factors: true
}
