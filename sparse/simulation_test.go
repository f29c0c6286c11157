package sparse_test

import (
	"math"
	"testing"

	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/sparse"
)

func TestSimulationCountsTheArithmetic(t *testing.T) {
	const n = 1 << 12
	oneFlopASecond := mpi.Options{Simulation: mpi.Simulation{Machine: "hlan", FlopRate: 1, Declared: true}}
	for _, ranks := range []int{1, 4} {
		if err := oneFlopASecond.Run(ranks, func(c *mpi.Comm) error {
			a, err := sparse.FromRows(c, n, n, func(i int, add func(int, float64)) {
				add(i, 2)
				add((i+1)%n, 1)
			})
			if err != nil {
				return err
			}
			start, want := c.Wtime(), 4*n/float64(ranks)
			err = a.Mul(make([]float64, n/ranks), make([]float64, n/ranks))
			if got := c.Wtime() - start; math.Abs(got-want) > 1 {
				t.Errorf("each of %d ranks declared %v operations, want %v", ranks, got, want)
			}
			return err
		}); err != nil {
			t.Error(err)
		}
	}
}
