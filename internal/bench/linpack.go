package bench

import (
	"cmp"
	"fmt"
	"math"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/parley-mpi/parley/dense"
	"github.com/parley-mpi/parley/internal/hostmem"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
)

const (
	// maxResidual is HPL's threshold.
	maxResidual = 16
	// matrixShare is the part of the available memory that the matrix takes by default.
	// It leaves room for the mixed solve, so that both tests solve the same system.
	matrixShare = 0.5
	// quickOrder is the order of a quick run on one rank.
	quickOrder = 2000
)

// A linpack is a way to solve HPL's problem.
type linpack struct {
	name   string
	memory float64               // at most, in matrices
	setUp  func(a *dense.Matrix) // takes memory, which HPL does not time either
	solve  func(a *dense.Matrix, b []float64, r *report.Report) ([]float64, error)
}

func init() {
	const size = "the order of the matrix, such as 8000 (default: it fills half the memory)"
	register("linpack", test{
		summary: "solve a dense system in float64, with HPL's operation count and check",
		size:    size,
		prepare: linpack{"linpack", 1.15, func(*dense.Matrix) {}, solvePlain}.prepare,
	})
	register("linpack-mixed", test{
		summary: "the same system by float32 factors and refinement; not a LINPACK score",
		size:    size,
		prepare: linpack{"linpack-mixed", 1.65, (*dense.Matrix).ReserveMixed, solveMixed}.prepare,
	})
}

func solvePlain(a *dense.Matrix, b []float64, _ *report.Report) ([]float64, error) {
	lu, err := dense.Factor(a)
	if err != nil {
		return nil, err
	}
	return lu.SolveVec(b)
}

func solveMixed(a *dense.Matrix, b []float64, r *report.Report) ([]float64, error) {
	x, how, err := dense.SolveMixed(a, b)
	r.Notef("The rate of linpack-mixed is not a LINPACK score: it credits a solve by float32 factors with the float64 operation count.")
	if how.Fallback != nil {
		r.Notef("Refinement stalled after %d steps, so the time includes a float64 factorization.", how.Steps)
	} else {
		r.Notef("Refinement took %d steps.", how.Steps)
	}
	return x, err
}

func (l linpack) prepare(config Config, _ int) (measurement, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(config.Size), 10, 32)
	if config.Size != "" && (err != nil || n < 1) {
		return nil, fmt.Errorf("--size is %q: want the order of the matrix, such as 8000", config.Size)
	}
	return func(world *mpi.Comm, r *report.Report) error {
		room, err := hostmem.Survey(world)
		if err != nil {
			return err
		}
		order, err := l.order(int(n), config.Quick, world.Size(), room.EachRank)
		if err != nil {
			return err
		}
		defer debug.FreeOSMemory() // or the next test would find the memory half full
		return l.run(world, order, config, r)
	}, nil
}

// order returns the order of the matrix: the one that was asked for if it fits, and for 0 one that does.
func (l linpack) order(asked int, quick bool, ranks, room int) (int, error) {
	// fitting returns the order of a matrix that takes a share of the room.
	fitting := func(share float64) int { return int(math.Sqrt(share * float64(room) * float64(ranks) / 8)) }
	if largest := fitting(1 / l.memory); asked > largest {
		return 0, fmt.Errorf("order %d needs %s for each rank, and the tightest host has %s for each: the largest that fits is %d",
			asked, humanize.SIWithDigits(l.memory*8*float64(asked)*float64(asked)/float64(ranks), 1, "B"), humanize.SIWithDigits(float64(room), 1, "B"), largest)
	}
	n := max(1, fitting(matrixShare))
	if quick {
		n = min(n, int(quickOrder*math.Cbrt(float64(ranks))))
	}
	return cmp.Or(asked, n), nil
}

func (l linpack) run(world *mpi.Comm, n int, config Config, r *report.Report) error {
	var options dense.Options
	if world.Rank() == 0 {
		options.Progress = config.Progress
	}
	grid, err := dense.NewGrid(world, options)
	if err != nil {
		return err
	}
	a, err := dense.New(grid, n, n)
	if err != nil {
		return err
	}
	l.setUp(a)
	a.Fill(randomElement)
	b := make([]float64, n)
	for i := range b {
		b[i] = randomElement(i, n)
	}

	if err := world.Barrier(); err != nil {
		return err
	}
	start := time.Now()
	x, err := l.solve(a, b, r)
	if err != nil {
		return err
	}
	seconds, err := mpi.AllreduceValue(world, max(time.Since(start).Seconds(), world.Wtick()), mpi.Max)
	if err != nil {
		return err
	}

	a.Fill(randomElement) // in place of a copy, which would double the memory
	residual, err := dense.Residual(a, x, b)
	if err != nil {
		return err
	}
	if !(residual < maxResidual) {
		return fmt.Errorf("the solution is wrong: its scaled residual is %.3g, and must be below %d", residual, maxResidual)
	}

	params := report.Params{"n": n}
	params["block"], _ = a.Block()
	params["p"], params["q"] = grid.Dims()
	add := func(metric string, value float64, unit string) {
		r.Results = append(r.Results, report.Result{Test: l.name, Params: params, Metric: metric, Value: value, Unit: unit})
	}
	add("rate", operations(float64(n))/seconds, "flop/s")
	add("time", seconds, "s")
	add("residual", residual, "")
	return grid.Free()
}

// operations is HPL's count for a system of order n.
func operations(n float64) float64 { return 2*n*n*n/3 + 3*n*n/2 }

// randomElement is uniform in [-0.5, 0.5), as HPL's elements are. It hashes the position
// with SplitMix64, so the matrix is the same on any grid.
func randomElement(i, j int) float64 {
	z := (uint64(i)<<32 + uint64(j) + 1) * 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return float64(int64((z^z>>31)>>11))*0x1p-53 - 0.5
}
