package bench

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/parley-mpi/parley/dense"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/mpi/mpitest"
)

func TestLinpack(t *testing.T) {
	for _, ranks := range []int{1, 3} {
		mpitest.Run(t, ranks, func(t testing.TB, world *mpi.Comm) {
			var progress []float64
			names := []string{"linpack", "linpack-mixed"}
			r, err := Run(world, Config{Tests: names, Size: "211", Progress: func(done float64) { progress = append(progress, done) }})
			if err != nil {
				t.Fatal(err)
			}
			if world.Rank() != 0 {
				return
			}
			for _, name := range names {
				rate, seconds, residual := r.Select(name, "rate")[0], r.Select(name, "time")[0], r.Select(name, "residual")[0]
				const count = 211 * 211 * (211*2/3.0 + 1.5)
				if math.Abs(rate.Value*seconds.Value-count) > 1 || rate.Unit != "flop/s" || rate.Params["n"] != 211 || !(residual.Value > 0 && residual.Value < 1) {
					t.Errorf("got %+v, %+v and %+v", rate, seconds, residual)
				}
			}
			if !strings.Contains(strings.Join(r.Notes, ""), "not a LINPACK score") {
				t.Errorf("the notes are %q", r.Notes)
			}
			if !slices.IsSorted(progress) || !slices.Contains(progress, 0.5) || !slices.Contains(progress, 1) {
				t.Errorf("the progress was %v", progress)
			}
		})
	}
}

func TestLinpackRefusesAWrongSolution(t *testing.T) {
	wrong := linpack{setUp: func(*dense.Matrix) {}, solve: func(a *dense.Matrix, b []float64, r *report.Report) ([]float64, error) {
		x, err := solvePlain(a, b, r)
		x[7] += 1e-9
		return x, err
	}}
	mpitest.Run(t, 2, func(t testing.TB, world *mpi.Comm) {
		var r report.Report
		if err := wrong.run(world, 50, Config{}, &r); err == nil || !strings.Contains(err.Error(), "residual") || r.Results != nil {
			t.Errorf("got %v and %v", r.Results, err)
		}
	})
}

func TestLinpackOrder(t *testing.T) {
	const room = 400_000_000 // for each of 4 ranks
	for _, test := range []struct {
		asked int
		quick bool
		want  int
	}{{0, false, 10000}, {0, true, 3174}, {11000, true, 11000}, {11010, false, 0}} {
		if got, err := (linpack{memory: 1.65}).order(test.asked, test.quick, 4, room); got != test.want || (err != nil) != (got == 0) {
			t.Errorf("%+v: got %d, %v", test, got, err)
		}
	}
	for _, size := range []string{"0", "-5", "1MB", "8000x8000", "99999999999"} {
		if err := (Config{Tests: []string{"linpack"}, Size: size}).Check(1); err == nil {
			t.Errorf("--size %s is accepted", size)
		}
	}
	mpitest.Run(t, 2, func(t testing.TB, world *mpi.Comm) {
		if _, err := Run(world, Config{Tests: []string{"linpack"}, Size: "2000000000"}); err == nil || !strings.Contains(err.Error(), "the largest that fits") {
			t.Errorf("got %v", err)
		}
	})
}
