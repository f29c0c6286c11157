// Heat follows the cooling of a unit cube whose faces are held at zero, and checks the result against
// the analytic solution.
//
// The ranks form a Cartesian grid, and each computes the inside of its block while its faces travel.
// With -checkpoint the job saves the cube as it goes, and resumes from that file on any number of ranks:
//
//	parley run -n 4 go run ./examples/heat -checkpoint cube -steps 200
//	parley run -n 3 go run ./examples/heat -checkpoint cube -steps 400
package main

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"os"

	"github.com/parley-mpi/parley/mpi"
)

// A job is what the flags ask for.
type job struct {
	side, steps, every int
	checkpoint         string
}

func main() {
	var j job
	flag.IntVar(&j.side, "side", 96, "points along each side of the cube")
	flag.IntVar(&j.steps, "steps", 200, "the step to stop at")
	flag.StringVar(&j.checkpoint, "checkpoint", "", "a `file` to save to, and to resume from if it exists")
	flag.IntVar(&j.every, "every", 100, "steps between checkpoints")
	flag.Parse()

	mpi.Main(func(world *mpi.Comm) error {
		if j.side < 2 || j.every < 1 {
			return errors.New("-side must be at least 2, and -every at least 1")
		}
		grid, err := newGrid(world, j.side)
		if err != nil || grid == nil {
			return err
		}
		defer grid.Free()
		b, err := newBlock(grid, j.side)
		if err != nil {
			return err
		}
		first, err := j.run(b)
		if err != nil {
			return err
		}
		worst, err := b.check()
		if err == nil && grid.Rank() == 0 {
			fmt.Printf("steps %d to %d on %d³ points are within %.2g of the analytic solution (ranks: %d)\n", first, b.step, j.side, worst, grid.Size())
		}
		return err
	})
}

// newGrid arranges the ranks in three dimensions. One that would have no points gets nil.
func newGrid(world *mpi.Comm, side int) (*mpi.Comm, error) {
	dims, err := mpi.DimsCreate(world.Size(), 3)
	if err != nil {
		return nil, err
	}
	for d := range dims {
		dims[d] = min(dims[d], side)
	}
	return world.CartCreate(dims, nil, false)
}

// run takes b to the job's last step, and returns the step that it began at.
func (j job) run(b *block) (first int, err error) {
	saving := j.checkpoint != ""
	if saving {
		if err := b.load(j.checkpoint); err != nil && !errors.Is(err, os.ErrNotExist) {
			return 0, err
		}
	}
	for first = b.step; b.step < j.steps; {
		if err := b.advance(); err != nil {
			return 0, err
		}
		if saving && (b.step%j.every == 0 || b.step == j.steps) {
			if err := b.save(j.checkpoint); err != nil {
				return 0, err
			}
		}
	}
	return first, nil
}

// analytic calls f with the index of each of b's points, and the true temperature there at b's step.
// It is a sine wave in each dimension, which decays as exp(-3π²t).
func (b *block) analytic(f func(index int, temperature float64)) {
	h := b.spacing()
	decay := math.Exp(-3 * math.Pi * math.Pi * float64(b.step) * courant * h * h)
	var waves [3][]float64
	for d := range waves {
		for i := range b.size[d] {
			waves[d] = append(waves[d], math.Sin(math.Pi*h*float64(b.start[d]+i+1)))
		}
	}
	for i, x := range waves[0] {
		for j, y := range waves[1] {
			for k, z := range waves[2] {
				f(b.index(i+1, j+1, k+1), decay*x*y*z)
			}
		}
	}
}

// check returns the largest error on any rank, and fails if that is more than the method's own.
func (b *block) check() (worst float64, err error) {
	b.analytic(func(i int, want float64) { worst = max(worst, math.Abs(b.u[i]-want)) })
	worst, err = mpi.AllreduceValue(b.grid, worst, mpi.Max)
	if limit := b.spacing() * b.spacing(); err == nil && !(worst <= limit) {
		err = fmt.Errorf("at step %d the error is %g, and should be under %g", b.step, worst, limit)
	}
	return worst, err
}
