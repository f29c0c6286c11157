// Programs holds the Go programs whose times bench/accuracy predicts. Its argument
// is lu, fft or cg. Each checks its answer, and prints the seconds that it took.
package main

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"os"
	"runtime/debug"

	"github.com/parley-mpi/parley/dense"
	"github.com/parley-mpi/parley/fft"
	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/sparse"
)

func main() {
	debug.SetGCPercent(-1) // they need little memory, and at real-time priority a collection stalls for a time slice
	mpi.Main(func(world *mpi.Comm) error {
		program := map[string]func(*mpi.Comm) error{"lu": solveDense, "fft": diffuse, "cg": solvePoisson}[os.Args[len(os.Args)-1]]
		if program == nil {
			return errors.New("name a program: lu, fft or cg")
		}
		start := world.Wtime()
		if err := errors.Join(program(world), world.Barrier()); err != nil {
			return err
		}
		if world.Rank() == 0 {
			fmt.Println(world.Wtime() - start)
		}
		return nil
	})
}

// solveDense factors random matrices, which sends long panels while the updates go on.
func solveDense(world *mpi.Comm) error {
	const n, systems, residualLimit = 1500, 3, 16
	grid, err := dense.NewGrid(world, dense.Options{})
	if err != nil {
		return err
	}
	a, err := dense.New(grid, n, n)
	if err != nil {
		return err
	}
	for system := range uint64(systems) {
		fill := func() {
			random := rand.New(rand.NewPCG(system, uint64(world.Rank())))
			a.Fill(func(int, int) float64 { return random.Float64() - 0.5 })
		}
		fill()
		lu, err := dense.Factor(a)
		if err != nil {
			return err
		}
		b := ones(n)
		x, err := lu.SolveVec(b)
		if err != nil {
			return err
		}
		fill()
		residual, err := dense.Residual(a, x, b)
		if err := errors.Join(err, below("the scaled residual", residual, residualLimit)); err != nil {
			return err
		}
	}
	return grid.Free()
}

// diffuse damps a wave in steps, each a transform there and back. Their transposes
// are exchanges of a megabyte each way.
func diffuse(world *mpi.Comm) error {
	const n, steps, damping = 512, 12, 0.9
	plan, err := fft.NewPlan2D(world, n, n, fft.Transposed)
	if err != nil {
		return err
	}
	first, end := fft.Block(world, n)
	wave := func(k int) complex128 { return cmplx.Rect(1, 2*math.Pi*float64(3*(first+k/n)+5*(k%n))/n) }
	field, spectrum := make([]complex128, (end-first)*n), make([]complex128, (end-first)*n)
	for k := range field {
		field[k] = wave(k)
	}
	for range steps {
		if err := plan.Forward(spectrum, field); err != nil {
			return err
		}
		for k := range spectrum {
			spectrum[k] *= damping
		}
		if err := plan.Inverse(field, spectrum); err != nil {
			return err
		}
	}
	var worst float64
	for k, x := range field {
		worst = max(worst, cmplx.Abs(x-complex(math.Pow(damping, steps), 0)*wave(k)))
	}
	return errors.Join(below("the error", worst, 1e-9), plan.Free())
}

// solvePoisson runs conjugate gradients on a square, with short messages and many sums.
func solvePoisson(world *mpi.Comm) error {
	const n, solves, tolerance = 256, 8, 1e-8
	a, err := sparse.FromRows(world, n*n, n*n, func(i int, add func(j int, value float64)) {
		add(i, 4)
		for _, j := range [...]int{i - n, i - 1, i + 1, i + n} {
			if j >= 0 && j < n*n && (j/n == i/n || j%n == i%n) {
				add(j, -1)
			}
		}
	})
	if err != nil {
		return err
	}
	b := ones(len(a.Rows()))
	for range solves { // of inverse iteration
		x := make([]float64, len(b))
		result, err := a.CG(x, b, sparse.Options{Tolerance: tolerance})
		if err := errors.Join(err, below("the residual", result.Residual, tolerance)); err != nil {
			return err
		}
		b = x
	}
	return a.Free()
}

func ones(n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = 1
	}
	return x
}

func below(what string, value, limit float64) error {
	if value <= limit {
		return nil
	}
	return fmt.Errorf("%s is %g, over the limit of %g", what, value, limit)
}
