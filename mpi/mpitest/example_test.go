package mpitest_test

import (
	"testing"

	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/mpi/mpitest"
)

// t stands for the argument of a test. An example has none, so a test below runs these.
var t *testing.T

func ExampleRun() {
	mpitest.Run(t, 4, func(t testing.TB, world *mpi.Comm) {
		if sum, err := mpi.AllreduceValue(world, 1, mpi.Sum); sum != 4 || err != nil {
			t.Errorf("got %d, %v", sum, err)
		}
	})
}

// The result must not depend on buffering, or on which message arrives first.
func ExampleConfig() {
	mpitest.Config{Strict: true, Shuffles: 5}.Run(t, 3, func(t testing.TB, world *mpi.Comm) {
		token := []int{world.Rank()}
		status, err := mpi.Sendrecv(world, token, (world.Rank()+1)%3, 0, token, mpi.AnySource, 0)
		if err != nil || token[0] != status.Source {
			t.Errorf("got %v from rank %d, %v", token, status.Source, err)
		}
	})
}

func TestExamples(test *testing.T) {
	t = test
	ExampleRun()
	ExampleConfig()
}
