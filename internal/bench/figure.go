package bench

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/parley-mpi/parley/internal/report"
)

// typical returns the mean of the middle half of the samples. Like the median, that ignores
// interruptions. Unlike the median, it does not leap when a machine that alternates between two
// speeds spends a little more of its time at one of them.
func typical(samples []float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	quarter := len(sorted) / 4
	return stat.Mean(sorted[quarter:len(sorted)-quarter], nil)
}

// A row adds results that share a test and parameters.
type row struct {
	report *report.Report
	test   string
	params report.Params

	transport string // if not the job's
}

// add adds the typical one of the samples, with their spread.
func (w row) add(metric string, samples []float64, unit string) {
	w.addValue(metric, typical(samples), samples, unit)
}

// addRate adds the rate of doing an amount in each of the times.
func (w row) addRate(metric string, amount float64, times []float64, unit string) {
	w.addValue(metric, amount/typical(times), mapped(times, func(t float64) float64 { return amount / t }), unit)
}

func (w row) addValue(metric string, value float64, samples []float64, unit string) {
	if w.params == nil {
		w.params = report.Params{} // which JSON writes as an object
	}
	w.report.Results = append(w.report.Results, report.Result{
		Test: w.test, Params: w.params, Metric: metric, Value: value, Unit: unit, Spread: report.SpreadOf(samples), Transport: w.transport,
	})
}

func mapped[T, U any](xs []T, f func(T) U) []U {
	ys := make([]U, len(xs))
	for i, x := range xs {
		ys[i] = f(x)
	}
	return ys
}

func halved(times []float64) []float64 {
	return mapped(times, func(t float64) float64 { return t / 2 })
}
