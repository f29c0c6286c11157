package bench

import (
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/parley-mpi/parley/internal/bench/node"
	"github.com/parley-mpi/parley/internal/report"
	"github.com/parley-mpi/parley/mpi"
)

const (
	vectorTime = time.Second

	// paperLength is the length at which the BECAUSE paper quotes its rates.
	paperLength = 9000
	// fittedLengths is how many of the lengths, from the shortest, fit in any first-level cache.
	fittedLengths = 5
)

var vectorLengths = []int{32, 64, 128, 256, 768, 2048, paperLength, 1 << 16, 1 << 19}

func init() {
	register("vector", test{
		group: computation, uses: 1, standard: vectorTime,
		summary: "five vector operations on one core, with r_inf and n_half",
		prepare: onRankZero(measureVectors),
	})
}

// measureVectors is BECAUSE 1.2.1 and 1.2.2. Like the echo test, it goes through everything in each of many passes.
func measureVectors(_ *mpi.Comm, config Config, r *report.Report) error {
	var timers [node.VectorOps][]*node.Timer
	var seconds [node.VectorOps][][]float64 // by length, and then by pass
	for _, n := range vectorLengths {
		vectors := node.NewVectors(n)
		for op := range node.VectorOps {
			timer, err := vectors.Timer(op)
			if err != nil {
				return err
			}
			timers[op], seconds[op] = append(timers[op], timer), append(seconds[op], nil)
		}
	}
	for pass, start, done := 1.0, time.Now(), 0.0; done < 1; pass++ {
		for op := range timers {
			for i, timer := range timers[op] {
				timer.Sample() // brings the vectors back into the cache
				seconds[op][i] = append(seconds[op][i], timer.Sample())
			}
		}
		done = min(1, pass/3, time.Since(start).Seconds()/config.duration(vectorTime).Seconds())
		config.Progress(done)
	}

	for op := range node.VectorOps {
		for i, n := range vectorLengths {
			row{report: r, test: "vector", params: report.Params{"n": n}}.addRate(op.String(), float64(op.Flops()*n), seconds[op][i], "flop/s")
		}
		rates, halves := hockney(vectorLengths[:fittedLengths], seconds[op])
		if rates == nil {
			r.Notef("The time of the %v operation did not grow with the length, so it has no fit.", op)
			continue
		}
		f := row{report: r, test: "vector"}
		f.add(op.String()+"_r_inf", scaled(float64(op.Flops()), rates), "flop/s")
		f.add(op.String()+"_n_half", halves, "elements")
	}
	return nil
}

// hockney fits time = (n + n_half) / r_inf to each pass over the lengths, and returns r_inf in
// elements a second. It leaves out a pass that was so disturbed that its times do not rise.
func hockney(lengths []int, seconds [][]float64) (rates, halves []float64) {
	sizes, times := make([]float64, len(lengths)), make([]float64, len(lengths))
	for pass := range seconds[0] {
		for i, n := range lengths {
			sizes[i], times[i] = float64(n), seconds[i][pass]
		}
		if start, each := stat.LinearRegression(sizes, times, nil, false); each > 0 {
			rates, halves = append(rates, 1/each), append(halves, max(0, start/each))
		}
	}
	return rates, halves
}
