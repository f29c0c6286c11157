// Ours is Parley's side of the comparison of Fourier transforms.
//
//	ours ROWS COLS IN_PLACE TRANSPOSED BATCHES REPEATS
//
// One row means a 1-D transform, and the two flags are 0 or 1. It prints the seconds
// for one forward transform in the fastest batch, and the two parts of a randomly
// weighted sum of the first result.
//
// Repeated in place, the data overflows, which does not slow vector arithmetic.
package main

import (
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	"github.com/parley-mpi/parley/fft"
	"github.com/parley-mpi/parley/mpi"
)

func noise(n int) float64 {
	i := uint64(n+1) * 0x9e3779b97f4a7c15
	i = (i ^ i>>32) * 0x9e3779b97f4a7c15
	return float64(i>>11)/(1<<53) - 0.5
}

func main() { mpi.Main(measure) }

func measure(world *mpi.Comm) error {
	var rows, cols, batches, repeats int
	var inPlace bool
	var order fft.Order
	if _, err := fmt.Sscan(strings.Join(os.Args[1:], " "), &rows, &cols, &inPlace, &order, &batches, &repeats); err != nil {
		return err
	}
	part := func(rows, cols int) (start, length int) {
		start, end := fft.Block(world, rows)
		return start * cols, (end - start) * cols
	}
	var plan interface {
		Forward(dst, src []complex128) error
	}
	var err error
	switch {
	case rows == 1 && world.Size() == 1:
		plan, err = fft.NewPlan(cols)
	case rows == 1:
		plan, err = fft.NewPlan1D(world, cols)
		rows, cols = cols, 1
	default:
		plan, err = fft.NewPlan2D(world, rows, cols, order)
	}
	if err != nil {
		return err
	}
	inStart, inLen := part(rows, cols)
	outStart, outLen := inStart, inLen
	if order == fft.Transposed {
		outStart, outLen = part(cols, rows)
	}
	in, out := make([]complex128, inLen, max(inLen, outLen)), make([]complex128, outLen)
	if inPlace {
		out = in[:outLen]
	}

	for i := range in {
		in[i] = complex(noise(2*(inStart+i)), noise(2*(inStart+i)+1))
	}
	if err := plan.Forward(out, in); err != nil {
		return err
	}
	var sum complex128
	for i, x := range out {
		sum += x * complex(noise(outStart+i), 0)
	}
	if sum, err = mpi.AllreduceValue(world, sum, mpi.Sum); err != nil {
		return err
	}

	best := math.Inf(1)
	for range batches {
		start := time.Now()
		for range repeats {
			if err := plan.Forward(out, in); err != nil {
				return err
			}
		}
		each, err := mpi.AllreduceValue(world, time.Since(start).Seconds()/float64(repeats), mpi.Max)
		if err != nil {
			return err
		}
		best = min(best, each)
	}
	if world.Rank() == 0 {
		fmt.Println(best, real(sum), imag(sum))
	}
	return nil
}
