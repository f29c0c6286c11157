package bench

import (
	"math"
	"testing"
	"time"

	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/mpi/mpitest"
)

func TestLinpack(t *testing.T) {
	for name, ranks := range map[string]int{"linpack": 3, "linpack-mixed": 1} {
		r := quickReport(t, ranks, name, "211")
		rate, seconds, residual := r.Select(name, "rate")[0], r.Select(name, "time")[0], r.Select(name, "residual")[0]
		const count = 211 * 211 * (211*2/3.0 + 1.5)
		if math.Abs(rate.Value*seconds.Value-count) > 1 || rate.Unit != "flop/s" || rate.Params["n"] != 211 || !(residual.Value > 0 && residual.Value < 1) {
			t.Errorf("got %+v, %+v and %+v", rate, seconds, residual)
		}
		if name == "linpack-mixed" {
			wantNote(t, r, "not a LINPACK score")
		}
	}
}

func TestStandardLinpackHasASpread(t *testing.T) {
	mpitest.Run(t, 1, func(t testing.TB, world *mpi.Comm) {
		var r report.Report
		slow := Config{Quick: true, Progress: func(float64) { time.Sleep(linpackTime / 8) }}
		if err := (linpack{name: "linpack"}).run(world, 2, slow, &r); err != nil || r.Select("linpack", "rate")[0].Samples < 2 {
			t.Errorf("got %+v, error %v", r.Results, err)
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
}
