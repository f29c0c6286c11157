package bench

import (
	"errors"
	"math"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/parley-mpi/parley/internal/bench/workload"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
)

const dotTime = time.Second

// dotLengths are the elements on each rank. The longest still fit in a second-level cache.
var dotLengths = []int{32, 512, 4096, 8192, 16384}

func init() {
	register("dot", test{
		group: computation, standard: dotTime,
		summary: "a dot product on 1, 2, 4... ranks, and its cost for each doubling",
		prepare: onAllRanks(measureDot),
	})
}

// A dotSeries is the times of the dot product on p ranks, by length and then by sample.
type dotSeries struct {
	p       int
	seconds [][]float64
}

func measureDot(world *mpi.Comm, config Config, r *report.Report) error {
	if config.Preliminary { // the largest job has the whole series
		return nil
	}
	var all []dotSeries
	for p := 1; p < world.Size(); p *= 2 {
		all = append(all, dotSeries{p: p})
	}
	all = append(all, dotSeries{p: world.Size()})
	schedule := workload.Schedule{Seconds: config.duration(dotTime).Seconds() / float64(len(all)*len(dotLengths)), Samples: 3}
	for i := range all {
		if err := all[i].measure(world, schedule); err != nil {
			return err
		}
		config.Progress(float64(i+1) / float64(len(all)))
	}
	if world.Rank() == 0 {
		reportDot(all, r)
	}
	return nil
}

// measure runs on the first p ranks, while the others wait.
func (s *dotSeries) measure(world *mpi.Comm, schedule workload.Schedule) (err error) {
	color := 0
	if world.Rank() >= s.p {
		color = mpi.Undefined
	}
	team, err := world.Split(color, 0)
	if team == nil {
		return err
	}
	defer func() { err = errors.Join(err, team.Free()) }()
	for _, each := range dotLengths {
		timing, err := workload.Measure(team, workload.Dot(each), schedule)
		if err != nil {
			return err
		}
		s.seconds = append(s.seconds, timing.Seconds)
	}
	return nil
}

// reportDot adds the times, and fits the model of the BECAUSE paper, time = 2n/(p·r_inf) + c·log2 p.
// The longest vectors on one rank give r_inf, and what more ranks add to the shortest gives c.
func reportDot(all []dotSeries, r *report.Report) {
	last := len(dotLengths) - 1
	rate := 2 * float64(dotLengths[last]) / typical(all[0].seconds[last])
	alone := typical(all[0].seconds[0])
	var doublings, added, costs []float64
	for _, s := range all[1:] {
		steps := math.Log2(float64(s.p))
		doublings, added = append(doublings, steps), append(added, max(0, typical(s.seconds[0])-alone))
		for _, seconds := range s.seconds[0] {
			costs = append(costs, max(0, seconds-alone)/steps)
		}
	}
	var cost float64
	if len(all) > 1 {
		_, cost = stat.LinearRegression(doublings, added, nil, true)
	}

	for _, s := range all {
		for i, each := range dotLengths {
			f, flops := row{report: r, test: "dot", params: report.Params{"p": s.p, "n": s.p * each}}, 2*float64(s.p*each)
			f.add("time", s.seconds[i], "s")
			f.addRate("rate", flops, s.seconds[i], "flop/s")
			if s.p == 1 { // the model has only r_inf
				f.addRate("model_rate", 2*float64(dotLengths[last]), all[0].seconds[last], "flop/s")
				continue
			}
			model := func(cost float64) float64 { return flops / (2*float64(each)/rate + cost*math.Log2(float64(s.p))) }
			f.addValue("model_rate", model(cost), mapped(costs, model), "flop/s")
		}
	}
	f := row{report: r, test: "dot"}
	f.addRate("r_inf", 2*float64(dotLengths[last]), all[0].seconds[last], "flop/s")
	if len(all) == 1 {
		return
	}
	f.addValue("doubling_time", cost, costs, "s")
	p := all[len(all)-1].p
	factor := rate * float64(p) * math.Log2(float64(p)) / 2
	row{report: r, test: "dot", params: report.Params{"p": p}}.addValue("n_half", factor*cost, scaled(factor, costs), "elements")
}
