// Ours times dense.Factor on one rank. It is the twin of ../peer.c.
//
//	ours ORDER SECONDS
package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/parley-mpi/parley/dense"
	"github.com/parley-mpi/parley/mpi"
)

func main() { mpi.Main(measure) }

func measure(world *mpi.Comm) error {
	var n int
	var seconds float64
	if _, err := fmt.Sscan(strings.Join(os.Args[1:], " "), &n, &seconds); err != nil || world.Size() > 1 {
		return errors.New("want ORDER SECONDS, on one rank")
	}
	grid, err := dense.NewGrid(world, dense.Options{})
	if err != nil {
		return err
	}
	a, err := dense.New(grid, n, n)
	if err != nil {
		return err
	}
	state := uint64(1)
	a.Fill(func(int, int) float64 {
		state = state*6364136223846793005 + 1442695040888963407
		return float64(state>>11)*0x1p-53 - 0.5
	})
	elements, _, _ := a.Local()
	original := mat.DenseCopyOf(elements)

	best := math.Inf(1)
	for count, begin := 0, time.Now(); count < 3 || time.Since(begin).Seconds() < seconds; count++ {
		elements.Copy(original)
		start := time.Now()
		if _, err := dense.Factor(a); err != nil {
			return err
		}
		best = min(best, time.Since(start).Seconds())
	}
	logarithm := 0.0
	for i := range n {
		logarithm += math.Log(math.Abs(elements.At(i, i)))
	}
	fmt.Printf("%.6e %.17g\n", best, logarithm)
	return grid.Free()
}
