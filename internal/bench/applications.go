package bench

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/parley-mpi/parley/internal/bench/workload"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
)

const (
	applicationTime = time.Second
	// maxMeshSide keeps the numbers of nodes below 2^31.
	maxMeshSide = 1290
)

// A sizedProblem is an application at the size that was asked for.
type sizedProblem struct {
	build  workload.Builder
	params report.Params
	bytes  float64 // on the fullest rank, generously
}

func init() {
	const (
		side   = "the nodes along a side of the mesh"
		order  = "the order of the matrix"
		matrix = "rows and columns, such as 128x256 (default 512x1024)"
	)
	registerApplication("flux", "the flux loop on a sliced mesh of hexahedra", side+" (default 40)",
		"starts with a slice of the elements on each rank, and ends with the flux at all their nodes",
		func(c Config, ranks int) (sizedProblem, error) {
			n, err := c.count(side, 40, 2, maxMeshSide)
			return sizedProblem{workload.Flux(n), report.Params{"n": n}, 100 * (share(n, ranks) + 1) * float64(n*n)}, err
		})
	registerApplication("substitution", "sparse forward substitution, by colours", side+" (default 33)",
		"starts with a slice of the rows of L and b on each rank, and ends with that slice of x",
		func(c Config, ranks int) (sizedProblem, error) {
			n, err := c.count(side, 33, 1, maxMeshSide)
			return sizedProblem{workload.Substitution(n), report.Params{"n": n}, 2500 * share(n*n*n, ranks)}, err
		})
	registerApplication("gauss", "Gaussian elimination, with each pivot row broadcast whole", order+" (default 400; simulated, also 144 and 324)",
		"starts with the rows of A and b dealt round the ranks, and ends with x on every rank",
		func(c Config, ranks int) (sizedProblem, error) {
			n, err := c.count(order, 400, 1, math.MaxInt32)
			return sizedProblem{workload.Gauss(n), report.Params{"n": n}, 20 * share(n, ranks) * float64(n)}, err
		}, "144", "324", "400") // as in the BECAUSE paper's Table 3
	registerApplication("lu", "LU factorization by block columns, pipelined", order+" (default 1000)",
		"starts with block columns dealt round the ranks, and ends with the factors in their place",
		func(c Config, ranks int) (sizedProblem, error) {
			n, err := c.count(order, 1000, 1, math.MaxInt32)
			return sizedProblem{workload.LU(n), report.Params{"n": n}, 10 * share(n, ranks) * float64(n)}, err
		})
	registerApplication("fft2d", "a complex 2-D Fourier transform", matrix,
		"starts with a block of rows on each rank, and ends with the same rows of the spectrum",
		sizeFFT2D(workload.FFT2D))
	registerApplication("fft2d-real", "a real 2-D Fourier transform, with one transpose", matrix,
		"starts with a block of rows on each rank, and ends with a block of the spectrum's columns",
		sizeFFT2D(workload.RealFFT2D))
	registerApplication("fft1d", "many 1-D Fourier transforms, by exchanges between partners",
		"sets and points, such as 64x1024 (default 1024x32)",
		"starts with the sets on rank 0, and ends with their spectra there",
		sizeFFT1D)
}

// share returns the most that a rank gets of n things.
func share(n, ranks int) float64 { return math.Ceil(float64(n) / float64(ranks)) }

func sizeFFT2D(transform func(rows, cols int) workload.Builder) func(Config, int) (sizedProblem, error) {
	return func(c Config, ranks int) (sizedProblem, error) {
		rows, cols, err := c.shape("rows and columns", "512x1024")
		// The source, the result, and up to two copies in the plan.
		bytes := 4 * 16 * max(share(rows, ranks)*float64(cols), share(cols, ranks)*float64(rows))
		return sizedProblem{transform(rows, cols), report.Params{"rows": rows, "cols": cols}, bytes}, err
	}
}

func sizeFFT1D(c Config, _ int) (sizedProblem, error) {
	const usual = "1024x32"
	sets, points, err := c.shape("sets and points", usual)
	if err == nil && (points < 2 || points&(points-1) != 0 || c.Size != "" && !strings.ContainsAny(c.Size, "xX")) {
		err = fmt.Errorf("--size is %q: want sets and points, such as %s, where the points are a power of two from 2 up", c.Size, usual)
	}
	return sizedProblem{workload.FFT1D(sets, points), report.Params{"sets": sets, "n": points}, 4 * 16 * float64(sets+2) * float64(points)}, err
}

// registerApplication registers a workload. Data says where that starts and ends. Any
// simulatedSizes stand for the default size in a simulation.
func registerApplication(name, summary, size, data string, choose func(c Config, ranks int) (sizedProblem, error), simulatedSizes ...string) {
	prepare := func(config Config, ranks int) (measurement, error) {
		sizes := []string{config.Size}
		if config.Simulated && config.Size == "" && simulatedSizes != nil {
			sizes = simulatedSizes
		}
		problems := make([]sizedProblem, len(sizes))
		for i := range sizes {
			var err error
			config.Size = sizes[i]
			if problems[i], err = choose(config, ranks); err != nil {
				return nil, err
			}
		}
		return func(world *mpi.Comm, r *report.Report) error {
			for _, p := range problems {
				if err := needRoom(world, p.bytes); err != nil {
					return err
				}
				schedule := workload.Schedule{Seconds: config.duration(applicationTime).Seconds(), Samples: 3, Split: true, Progress: config.Progress}
				timing, err := workload.Measure(world, p.build, schedule)
				if err != nil {
					return err
				}
				row{report: r, test: name, params: p.params}.addTiming(timing)
			}
			r.Notef("The %s test %s.", name, data)
			return nil
		}, nil
	}
	register(name, test{group: application, summary: summary, size: size, standard: applicationTime, prepare: prepare})
}
