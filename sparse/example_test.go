package sparse_test

import (
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/sparse"
)

// chain returns the second differences of n points, whose rows are -1 2 -1.
func chain(world *mpi.Comm, n int) (*sparse.Matrix, error) {
	return sparse.FromRows(world, n, n, func(i int, add func(j int, value float64)) {
		add(i, 2)
		if i > 0 {
			add(i-1, -1)
		}
		if i < n-1 {
			add(i+1, -1)
		}
	})
}

// onChain runs f on two ranks, which have three rows each of a chain.
func onChain(f func(a *sparse.Matrix, rank int) error) {
	err := mpi.Run(2, func(world *mpi.Comm) error {
		a, err := chain(world, 6)
		if err != nil {
			return err
		}
		defer a.Free()
		return f(a, world.Rank())
	})
	if err != nil {
		log.Fatal(err)
	}
}

// show prints a vector on rank 0.
func show(a *sparse.Matrix, x []float64) error {
	all, err := a.GatherVec(x, 0)
	if all != nil {
		fmt.Printf("%.4g\n", all.RawVector().Data)
	}
	return err
}

// This solves Poisson's equation on a line, by preconditioned conjugate gradients.
func Example() {
	err := mpi.Run(3, func(world *mpi.Comm) error {
		const n = 7
		a, err := sparse.FromRows(world, n, n, func(i int, add func(j int, value float64)) {
			add(i, 2)
			for _, j := range []int{i - 1, i + 1} {
				if j >= 0 && j < n {
					add(j, -1)
				}
			}
		})
		if err != nil {
			return err
		}
		defer a.Free()
		m, err := a.GaussSeidel()
		if err != nil {
			return err
		}
		x, b := make([]float64, len(a.Rows())), make([]float64, len(a.Rows()))
		for k := range b {
			b[k] = 2
		}
		if _, err := a.CG(x, b, sparse.Options{Preconditioner: m}); err != nil {
			return err
		}
		return show(a, x)
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [7 12 15 16 15 12 7]
}

// Each rank adds the stiffness of one spring, and the shared node gets both.
func ExampleNew() {
	err := mpi.Run(2, func(world *mpi.Comm) error {
		i, j := world.Rank(), world.Rank()+1
		a, err := sparse.New(world, 3, 3, []sparse.Entry{
			{Row: i, Col: i, Value: 1}, {Row: i, Col: j, Value: -1},
			{Row: j, Col: i, Value: -1}, {Row: j, Col: j, Value: 1},
		})
		if err != nil {
			return err
		}
		defer a.Free()
		whole, err := a.Gather(0)
		if whole != nil {
			fmt.Println(mat.Formatted(whole))
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// ⎡ 1  -1   0⎤
	// ⎢-1   2  -1⎥
	// ⎣ 0  -1   1⎦
}

func ExampleScatter() {
	err := mpi.Run(2, func(world *mpi.Comm) error {
		a, err := sparse.Scatter(world, mat.NewDense(2, 3, []float64{1, 0, 2, 0, 3, 0}), 0)
		if err != nil {
			return err
		}
		defer a.Free()
		x, err := a.ScatterVec(mat.NewVecDense(3, []float64{1, 10, 100}), 0)
		if err != nil {
			return err
		}
		y := make([]float64, len(a.Rows()))
		if err := a.Mul(y, x); err != nil {
			return err
		}
		return show(a, y)
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [201 30]
}

func ExampleHalo() {
	onChain(func(a *sparse.Matrix, rank int) error {
		x := []float64{1, 2, 3}
		halo := a.Halo()
		halo.Start(x)
		own := x[0] + x[1] + x[2] // work that needs no ghosts
		ghosts, err := halo.Wait()
		if rank == 0 {
			fmt.Println(own, halo.Indices(), ghosts)
		}
		return err
	})
	// Output: 6 [3] [1]
}

// Here even rows meet only even ones, and odd rows odd ones.
func ExampleMatrix_Bisect() {
	err := mpi.Run(2, func(world *mpi.Comm) error {
		sliced, err := sparse.FromRows(world, 8, 8, func(i int, add func(int, float64)) { add((i+2)%8, 1) })
		if err != nil {
			return err
		}
		defer sliced.Free()
		a, err := sliced.Bisect()
		if err != nil {
			return err
		}
		defer a.Free()
		if world.Rank() == 0 {
			fmt.Println("rows", sliced.Rows(), "ghosts", sliced.Halo().Indices())
			fmt.Println("rows", a.Rows(), "ghosts", a.Halo().Indices())
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// rows [0 1 2 3] ghosts [4 5]
	// rows [0 2 4 6] ghosts []
}

func ExampleMatrix_Color() {
	onChain(func(a *sparse.Matrix, rank int) error {
		colors, err := a.Color()
		if rank == 1 {
			fmt.Println(a.Rows(), colors)
		}
		return err
	})
	// Output: [3 4 5] [1 0 1]
}

// The rows of colour 0 are solved first, on both ranks at once, and those of
// colour 1 from them.
func ExampleMatrix_Lower() {
	onChain(func(a *sparse.Matrix, _ int) error {
		colors, err := a.Color()
		if err != nil {
			return err
		}
		lower, err := a.Lower(colors)
		if err != nil {
			return err
		}
		x := make([]float64, 3)
		if err := lower.Solve(x, []float64{4, 4, 4}); err != nil {
			return err
		}
		return show(a, x)
	})
	// Output: [2 4 2 4 2 3]
}

func ExampleMatrix_Upper() {
	onChain(func(a *sparse.Matrix, _ int) error {
		upper, err := a.Upper(nil)
		if err != nil {
			return err
		}
		x := []float64{64, 64, 64}
		if err := upper.Solve(x, x); err != nil {
			return err
		}
		return show(a, x)
	})
	// Output: [63 62 60 56 48 32]
}

func ExampleMatrix_BiCGStab() {
	onChain(func(a *sparse.Matrix, _ int) error {
		m, err := a.ILU()
		if err != nil {
			return err
		}
		x := make([]float64, 3)
		if _, err := a.BiCGStab(x, []float64{1, 1, 1}, sparse.Options{Preconditioner: m}); err != nil {
			return err
		}
		return show(a, x)
	})
	// Output: [3 5 6 6 5 3]
}

func ExampleMatrix_MINRES() {
	onChain(func(a *sparse.Matrix, _ int) error {
		x := make([]float64, 3)
		if _, err := a.MINRES(x, []float64{2, 2, 2}, sparse.Options{Tolerance: 1e-6}); err != nil {
			return err
		}
		return show(a, x)
	})
	// Output: [6 10 12 12 10 6]
}

func ExampleMatrix_GMRES() {
	onChain(func(a *sparse.Matrix, rank int) error {
		m, err := a.Jacobi()
		if err != nil {
			return err
		}
		_, err = a.GMRES(make([]float64, 3), []float64{1, 1, 1}, sparse.Options{Preconditioner: m, MaxIterations: 2})
		if rank == 0 {
			fmt.Println(err)
		}
		return nil
	})
	// Output: sparse: no convergence: the residual is 0.58 after 2 iterations
}
