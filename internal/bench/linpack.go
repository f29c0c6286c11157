package bench

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/parley-mpi/parley/internal/bench/workload"
	"github.com/parley-mpi/parley/internal/hostmem"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
)

const (
	// matrixShare is the part of the available memory that the matrix takes by default.
	// It leaves room for the mixed solve, so that both tests solve the same system.
	matrixShare = 0.5
	// quickOrder is the order of a quick run on one rank.
	quickOrder = 2000
	// pilotOrder is that of the solve whose time sizes the one in the standard run.
	pilotOrder = 1000

	// linpackTime is spent on repeating a solve that is shorter.
	linpackTime = time.Second
	// classicTime is spent on each of the solves of order 100 and 1000.
	classicTime = 400 * time.Millisecond
)

// A linpack is a way to solve HPL's problem.
type linpack struct {
	name   string
	memory float64 // at most, in matrices
	mixed  bool
}

func init() {
	const size = "the order of the matrix, such as 8000 (default: it fills half the memory)"
	register("linpack", test{
		group: computation, standard: 3 * linpackTime,
		summary: "solve a dense system on all ranks, with HPL's operation count and check",
		size:    size,
		prepare: linpack{"linpack", 1.15, false}.prepare,
	})
	register("linpack-mixed", test{
		group:   computation,
		summary: "the same system by float32 factors and refinement; not a LINPACK score",
		size:    size,
		prepare: linpack{"linpack-mixed", 1.65, true}.prepare,
	})
	register("linpack100", test{
		group: computation, uses: 1, standard: 2 * classicTime,
		summary: "LINPACK of order 100 on one core: unblocked in plain Go, and tuned",
		prepare: onRankZero(func(self *mpi.Comm, config Config, r *report.Report) error {
			r.Notef("The rate of linpack100 follows the rule, with unblocked loops in plain Go. That of linpack100-tuned does not, and is no LINPACK 100 score.")
			if err := classicLinpack(self, "linpack100", 100, workload.Unblocked(100), config, r); err != nil {
				return err
			}
			return classicLinpack(self, "linpack100-tuned", 100, (&workload.System{N: 100}).Build, config, r)
		}),
	})
	register("linpack1000", test{
		group: computation, uses: 1, standard: classicTime,
		summary: "LINPACK of order 1000 on one core, tuned",
		prepare: onRankZero(func(self *mpi.Comm, config Config, r *report.Report) error {
			return classicLinpack(self, "linpack1000", 1000, (&workload.System{N: 1000}).Build, config, r)
		}),
	})
}

// classicLinpack measures a column of Table 2 in Dongarra and Dunigan's paper.
func classicLinpack(self *mpi.Comm, name string, n int, build workload.Builder, config Config, r *report.Report) error {
	timing, err := workload.Measure(self, build, workload.Schedule{Seconds: config.duration(classicTime).Seconds(), Samples: 3})
	if err == nil {
		row{report: r, test: name, params: report.Params{"n": n}}.addLinpack(timing, 1)
	}
	return err
}

// addLinpack adds a timing, and the operations that each of so many ranks did in a cycle.
func (w row) addLinpack(t workload.Timing, ranks int) {
	w.addTiming(t)
	if w.report.Simulated == nil {
		w.addRate("per_cycle", t.Flops/float64(ranks)/clockRate(), t.Seconds, "flop/cycle")
	}
}

func (l linpack) prepare(config Config, _ int) (measurement, error) {
	asked, err := config.count("the order of the matrix", 0, 1, math.MaxInt32)
	return func(world *mpi.Comm, r *report.Report) error {
		room, err := hostmem.Survey(world)
		if err != nil {
			return err
		}
		n, err := l.order(asked, config.Quick || config.Simulated, world.Size(), room.EachRank)
		if err != nil {
			return err
		}
		if config.Standard() && config.Simulated {
			n = min(n, pilotOrder)
		} else if config.Standard() {
			if n, err = timelyOrder(world, n, config.duration(linpackTime)); err != nil {
				return err
			}
			r.Notef("In this run the linpack test is sized by time. Named by itself it fills half the memory, and may reach a higher rate.")
		}
		return l.run(world, n, config, r)
	}, err
}

// order returns the order of the matrix: the one that was asked for if it fits, and for 0 one that does.
func (l linpack) order(asked int, quick bool, ranks, room int) (int, error) {
	// fitting returns the order of a matrix that takes a share of the room.
	fitting := func(share float64) int { return int(math.Sqrt(share * float64(room) * float64(ranks) / 8)) }
	if largest := fitting(1 / l.memory); asked > largest {
		return 0, fmt.Errorf("order %d needs %.3g GB for each rank, and the tightest host has %.3g GB for each: the largest that fits is %d",
			asked, l.memory*8*float64(asked)*float64(asked)/float64(ranks)/1e9, float64(room)/1e9, largest)
	}
	n := max(1, fitting(matrixShare))
	if quick {
		n = min(n, int(quickOrder*math.Cbrt(float64(ranks))))
	}
	return cmp.Or(asked, n), nil
}

// timelyOrder returns an order, up to the largest, whose solve should take no more than a duration.
// Orders go by doublings, so that runs on one machine can mostly be compared.
func timelyOrder(world *mpi.Comm, largest int, duration time.Duration) (int, error) {
	n := min(pilotOrder, largest)
	pilot, err := workload.Measure(world, (&workload.System{N: n}).Build, workload.Schedule{Samples: 2})
	if err != nil {
		return 0, err
	}
	for seconds := slices.Min(pilot.Seconds); 8*seconds <= duration.Seconds() && 2*n <= largest; seconds *= 8 {
		n *= 2
	}
	return n, nil
}

func (l linpack) run(world *mpi.Comm, n int, config Config, r *report.Report) error {
	var furthest float64 // a short solve is repeated
	system := &workload.System{N: n, Mixed: l.mixed, Progress: func(done float64) {
		furthest = max(furthest, done)
		config.Progress(furthest)
	}}
	schedule := workload.Schedule{Seconds: config.duration(linpackTime).Seconds(), Samples: 1}
	if config.Standard() { // its solve is short enough to be given a spread
		schedule.Samples = 2
	}
	timing, err := workload.Measure(world, system.Build, schedule)
	if err != nil || world.Rank() != 0 {
		return err
	}
	params := report.Params{"n": n, "block": system.Block, "p": system.GridRows, "q": system.GridCols}
	row{report: r, test: l.name, params: params}.addLinpack(timing, world.Size())
	if !l.mixed {
		return nil
	}
	r.Notef("The rate of linpack-mixed is not a LINPACK score: it credits a solve by float32 factors with the float64 operation count.")
	if how := system.Refinement; how.Fallback != nil {
		r.Notef("Refinement stalled after %d steps, so the time includes a float64 factorization.", how.Steps)
	} else {
		r.Notef("Refinement took %d steps.", how.Steps)
	}
	return nil
}
