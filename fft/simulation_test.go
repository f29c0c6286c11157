package fft_test

import (
	"math"
	"testing"

	"github.com/parley-mpi/parley/fft"
	"github.com/parley-mpi/parley/mpi"
)

func TestSimulationCountsTheArithmetic(t *testing.T) {
	const n = 1 << 12
	oneFlopASecond := mpi.Options{Simulation: mpi.Simulation{Machine: "hlan", FlopRate: 1, Declared: true}}
	for _, ranks := range []int{1, 4} {
		if err := oneFlopASecond.Run(ranks, func(c *mpi.Comm) error {
			p, err := fft.NewPlan1D(c, n)
			if err != nil {
				return err
			}
			x, start, want := make([]complex128, n/ranks), c.Wtime(), 5*n*math.Log2(n)/float64(ranks)
			err = p.Forward(x, x)
			if got := c.Wtime() - start; math.Abs(got-want) > 1 {
				t.Errorf("each of %d ranks declared %v operations, want %v", ranks, got, want)
			}
			return err
		}); err != nil {
			t.Error(err)
		}
	}
}
