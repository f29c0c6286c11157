package main

import (
	"fmt"
	"math"
	"testing"

	"github.com/parley-mpi/parley/mpi"
)

func TestIntegrate(t *testing.T) {
	for _, ranks := range []int{1, 2, 7} {
		err := mpi.Run(ranks, func(world *mpi.Comm) error {
			pi, err := integrate(world, 100_000)
			if err == nil && math.Abs(pi-math.Pi) > 1e-10 {
				return fmt.Errorf("got %v", pi)
			}
			return err
		})
		if err != nil {
			t.Errorf("%d ranks: %v", ranks, err)
		}
	}
}
