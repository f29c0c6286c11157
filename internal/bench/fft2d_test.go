package bench

import (
	"math"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/fft"
	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/mpi/mpitest"
)

func TestFFTReportsATime(t *testing.T) {
	for _, ranks := range []int{1, 3} {
		mpitest.Run(t, ranks, func(t testing.TB, world *mpi.Comm) {
			r, err := Run(world, Config{Tests: []string{"fft2d"}, Size: "2X17", Quick: true})
			if err != nil {
				t.Fatal(err)
			}
			if world.Rank() != 0 {
				return
			}
			times := r.Select("fft2d", "time")
			if len(times) != 1 || !(times[0].Value > 0) || times[0].Params["rows"] != 2 || times[0].Params["cols"] != 17 {
				t.Errorf("got %+v", times)
			}
		})
	}
}

func TestFFTRefusesBadSizes(t *testing.T) {
	for _, size := range []string{"x", "0x4", "4x-1", "2x3x4", "1MiB", "9999999999x2"} {
		if err := (Config{Tests: []string{"fft2d"}, Size: size}).Check(1); err == nil || !strings.Contains(err.Error(), "512x1024") {
			t.Errorf("%s: got %v", size, err)
		}
	}
	mpitest.Run(t, 1, func(t testing.TB, world *mpi.Comm) {
		if _, err := Run(world, Config{Tests: []string{"fft2d"}, Size: "16000000"}); err == nil {
			t.Error("no error for 4 PB")
		}
	})
}

func TestFFTCheckSeesOneWrongElement(t *testing.T) {
	for _, fault := range []complex128{1e-6, complex(math.NaN(), 0)} {
		mpitest.Run(t, 2, func(t testing.TB, world *mpi.Comm) {
			plan, err := fft.NewPlan2D(world, 8, 8, fft.Natural)
			if err != nil {
				t.Fatal(err)
			}
			f := fftTest{world: world, rows: 8, cols: 8, plan: plan, x: make([]complex128, 32), y: make([]complex128, 32)}
			f.start, f.end = fft.Block(world, 8)
			f.y[5] = fault
			if _, err := f.check(); err == nil || !strings.Contains(err.Error(), "the transform is wrong") {
				t.Errorf("got %v", err)
			}
		})
	}
}
