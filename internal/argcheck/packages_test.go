package argcheck_test

import (
	"errors"
	"fmt"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/parley-mpi/parley/dense"
	"github.com/parley-mpi/parley/fft"
	"github.com/parley-mpi/parley/internal/argcheck"
	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/mpi/mpitest"
	"github.com/parley-mpi/parley/sparse"
)

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func failure[T any](_ T, err error) error { return err }

// wantAll checks that each call gives every rank the same error, of the given kind.
func wantAll(t testing.TB, world *mpi.Comm, kind error, errs ...error) {
	t.Helper()
	for i, err := range errs {
		if first := must(mpi.BcastValue(world, fmt.Sprint(err), 0)); !errors.Is(err, kind) || err.Error() != first {
			t.Errorf("call %d: got %v, and rank 0 %s; want %v", i, err, first, kind)
		}
	}
}

func TestThePackagesRefuseAlike(t *testing.T) {
	mpitest.Config{Strict: true}.Run(t, 3, func(t testing.TB, world *mpi.Comm) {
		m, none, one := mat.NewDense(3, 3, nil), (*mat.Dense)(nil), []float64{1}
		grid := must(dense.NewGrid(world, dense.Options{}))
		defer func() { must(0, grid.Free()) }()
		d, s := must(dense.Scatter(grid, m, 0)), must(sparse.Scatter(world, m, 0))
		defer s.Free()

		for _, test := range []struct {
			root int
			kind error
		}{{world.Rank() % 2, mpi.ErrMismatch}, {3, mpi.ErrRoot}, {-1, mpi.ErrRoot}} {
			wantAll(t, world, test.kind,
				failure(dense.Scatter(grid, m, test.root)), failure(d.Gather(test.root)),
				failure(fft.ScatterReal(world, m, test.root)), failure(fft.GatherReal(world, one, 3, 1, test.root)),
				failure(sparse.Scatter(world, m, test.root)), failure(s.Gather(test.root)),
				failure(s.ScatterVec(m.ColView(0), test.root)), failure(s.GatherVec(one, test.root)))
		}
		n := 4 + world.Rank()/2
		wantAll(t, world, mpi.ErrMismatch,
			failure(dense.New(grid, n, 4)), failure(fft.NewPlan1D(world, n)), failure(sparse.New(world, n, 4, nil)))
		wantAll(t, world, mpi.ErrArg,
			failure(dense.Scatter(grid, none, 1)), failure(fft.ScatterReal(world, none, 1)),
			failure(sparse.Scatter(world, none, 1)), failure(s.ScatterVec((*mat.VecDense)(nil), 1)))
		wantAll(t, world, mpi.ErrSize,
			failure(dense.New(grid, 1<<28, 1<<28)), failure(fft.NewPlan2D(world, 1<<28, 1<<28, fft.Natural)),
			failure(sparse.New(world, 1<<40, 4, nil)))
	})
}

func TestThePackagesRefuseAnIntercommunicator(t *testing.T) {
	mpitest.Run(t, 2, func(t testing.TB, world *mpi.Comm) {
		inter := must(must(world.Split(world.Rank(), 0)).IntercommCreate(0, world, 1-world.Rank(), 0))
		wantAll(t, world, mpi.ErrComm,
			failure(dense.NewGrid(inter, dense.Options{})), failure(fft.NewPlan1D(inter, 8)),
			failure(sparse.New(inter, 2, 2, nil)), failure(sparse.Scatter(inter, mat.NewDense(1, 1, nil), 0)))
	})
}

// Each of the parts would fit by itself.
func TestPartsOnAHostAddUp(t *testing.T) {
	const ranks, cols = 4, 1 << 16
	mpitest.Run(t, ranks, func(t testing.TB, world *mpi.Comm) {
		grid := must(dense.NewGrid(world, dense.Options{}))
		wantAll(t, world, mpi.ErrSize, failure(dense.New(grid, 2*argcheck.Memory()/8/cols, cols)))
		wantAll(t, world, mpi.ErrSize, failure(fft.NewPlan2D(world, 2*argcheck.Memory()/16/cols, cols, fft.Natural)))
		wantAll(t, world, mpi.ErrSize, failure(sparse.New(world, argcheck.Memory()/12, 1, nil)))
	})
}

func TestAnErrorOfNoKnownKindSpreads(t *testing.T) {
	mpitest.Run(t, 3, func(t testing.TB, world *mpi.Comm) {
		own := []error{nil, errors.New("first"), errors.New("second")}[world.Rank()]
		if err := argcheck.Agree(world, own); fmt.Sprint(err) != "first" || world.Rank() == 1 && !errors.Is(err, own) {
			t.Errorf("got %v", err)
		}
	})
}
