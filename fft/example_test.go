package fft_test

import (
	"fmt"
	"log"
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/mat"

	"github.com/parley-mpi/parley/fft"
	"github.com/parley-mpi/parley/mpi"
)

// One call transforms a batch: here two sequences of four, in place.
func ExamplePlan() {
	plan, err := fft.NewPlan(4)
	if err != nil {
		log.Fatal(err)
	}
	x := []complex128{1, 1, 1, 1, 1, 2, 3, 4}
	if err := plan.Forward(x, x); err != nil {
		log.Fatal(err)
	}
	fmt.Println(x[:4], x[4:])
	// Output: [(4+0i) (0+0i) (0+0i) (0+0i)] [(10+0i) (-2+2i) (-2+0i) (-2-2i)]
}

func ExampleRealPlan() {
	const n = 1000
	signal, spectrum := make([]float64, n), make([]complex128, n/2+1)
	for i := range signal {
		signal[i] = 3 * math.Sin(2*math.Pi*440*float64(i)/n)
	}
	plan, err := fft.NewRealPlan(n)
	if err != nil {
		log.Fatal(err)
	}
	if err := plan.Forward(spectrum, signal); err != nil {
		log.Fatal(err)
	}
	for k, x := range spectrum {
		if amplitude := 2 * cmplx.Abs(x) / n; amplitude > 0.1 {
			fmt.Printf("%d cycles, amplitude %.1f\n", k, amplitude)
		}
	}
	// Output: 440 cycles, amplitude 3.0
}

func ExamplePlan1D() {
	const n = 6000
	err := mpi.Run(3, func(world *mpi.Comm) error {
		plan, err := fft.NewPlan1D(world, n)
		if err != nil {
			return err
		}
		start, end := fft.Block(world, n)
		x := make([]complex128, end-start)
		for i := range x {
			x[i] = cmplx.Rect(1, 2*math.Pi*2500*float64(start+i)/n)
		}
		if err := plan.Forward(x, x); err != nil {
			return err
		}
		for i, v := range x {
			if cmplx.Abs(v) > 1 {
				fmt.Println("rank", world.Rank(), "has the peak at", start+i)
			}
		}
		return plan.Free()
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: rank 1 has the peak at 2500
}

// The root's matrix is scattered, transformed, and gathered.
func ExamplePlan2D() {
	m := mat.NewCDense(2, 2, []complex128{1, 2, 3, 4})
	err := mpi.Run(2, func(world *mpi.Comm) error {
		plan, err := fft.NewPlan2D(world, 2, 2, fft.Natural)
		if err != nil {
			return err
		}
		x, err := fft.Scatter(world, m, 0)
		if err != nil {
			return err
		}
		if err := plan.Forward(x, x); err != nil {
			return err
		}
		spectrum, err := fft.Gather(world, x, 2, 2, 0)
		if err != nil {
			return err
		}
		if world.Rank() == 0 {
			fmt.Println(spectrum.RawCMatrix().Data)
		}
		return plan.Free()
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [(10+0i) (-2+0i) (-4+0i) (0+0i)]
}

// A filter has no need of the natural order. This one moves an image a pixel to
// the right. With a nil communicator there is no job; the code is the same with one.
func ExampleRealPlan2D() {
	const rows, cols = 2, 4
	var world *mpi.Comm
	image := []float64{
		1, 2, 3, 4,
		5, 6, 7, 8,
	}
	plan, err := fft.NewRealPlan2D(world, rows, cols, fft.Transposed)
	if err != nil {
		log.Fatal(err)
	}
	start, end := fft.Block(world, cols/2+1)
	spectrum := make([]complex128, (end-start)*rows)
	if err := plan.Forward(spectrum, image); err != nil {
		log.Fatal(err)
	}
	for i := range spectrum {
		column := start + i/rows
		spectrum[i] *= cmplx.Rect(1, -2*math.Pi*float64(column)/cols)
	}
	if err := plan.Inverse(image, spectrum); err != nil {
		log.Fatal(err)
	}
	if err := plan.Free(); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f\n", image)
	// Output: [4 1 2 3 8 5 6 7]
}

func ExampleBlock() {
	err := mpi.Run(3, func(world *mpi.Comm) error {
		if world.Rank() == 1 {
			fmt.Println(fft.Block(world, 10))
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: 4 7
}
