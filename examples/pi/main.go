// Pi integrates 4/(1+x²) from 0 to 1, which gives π. Each rank sums its share of the slices.
//
//	parley run -n 4 go run ./examples/pi
package main

import (
	"fmt"
	"math"

	"github.com/parley-mpi/parley/mpi"
)

func main() {
	mpi.Main(func(world *mpi.Comm) error {
		pi, err := integrate(world, 10_000_000)
		if err != nil {
			return err
		}
		if world.Rank() == 0 {
			fmt.Printf("pi is about %.12f (error %.1e, ranks: %d)\n", pi, pi-math.Pi, world.Size())
		}
		return nil
	})
}

// integrate applies the midpoint rule to n slices, and returns the result on every rank.
func integrate(world *mpi.Comm, n int) (float64, error) {
	width := 1 / float64(n)
	sum := 0.0
	for i, ranks := world.Rank(), world.Size(); i < n; i += ranks {
		x := (float64(i) + 0.5) * width
		sum += 4 / (1 + x*x)
	}
	return mpi.AllreduceValue(world, sum*width, mpi.Sum)
}
