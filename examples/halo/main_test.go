package main

import (
	"fmt"
	"testing"

	"github.com/parley-mpi/parley/mpi"
)

func TestMatchesSerial(t *testing.T) {
	const n, steps = 12, 30
	want := solveSerial(n, steps)
	if solveSerial(n, steps-1).differences(want) != n*n {
		t.Fatal("a step leaves some cells unchanged, so a lost halo could go unseen")
	}
	for _, ranks := range []int{1, 2, 5, n, n + 3} {
		err := mpi.Run(ranks, func(world *mpi.Comm) error {
			mine, err := solve(world, n, steps)
			if err != nil {
				return err
			}
			if wrong := mine.differences(want); wrong > 0 {
				return fmt.Errorf("%d cells differ", wrong)
			}
			columns, err := mpi.AllreduceValue(world, mine.width, mpi.Sum)
			if err == nil && columns != n {
				return fmt.Errorf("the strips have %d columns in all, want %d", columns, n)
			}
			return err
		})
		if err != nil {
			t.Errorf("%d ranks: %v", ranks, err)
		}
	}
}
