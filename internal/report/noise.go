package report

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Differences and noise are logarithms of ratios, so that a halving and a doubling are as large.
const (
	// leastChange is the least difference that counts, between repeated runs.
	leastChange = 0.03
	// leastSingleChange is that between single runs, whose samples cannot show what differs from
	// one run to the next: where ranks and pages land, or how warm the processor is.
	leastSingleChange = 0.10
	// confidence is high, for a comparison has hundreds of figures.
	confidence = 0.99
	// enoughRuns, of two sides together, give an estimate of their variance that is of some use.
	enoughRuns = 4
)

// A sample is one figure in each of some runs.
type sample struct {
	logs   []float64 // of the values
	within float64   // the largest noise within one of the runs; NaN if unknown
}

// samples returns the figures of the runs that can be compared.
func (r *Runs) samples() map[figureID]*sample {
	samples := map[figureID]*sample{}
	for _, run := range r.reports {
		for _, test := range byTest(withSpreads(run.Results)) {
			typical := typicalNoise(test)
			for _, x := range filter(test, Result.isComparable) {
				noise := typical
				if x.hasSpread() {
					noise = max(x.noise(), typical)
				}
				id := x.id()
				s := samples[id]
				if s == nil {
					s = &sample{within: noise}
					samples[id] = s
				}
				s.logs, s.within = append(s.logs, math.Log(x.Value)), max(s.within, noise)
			}
		}
	}
	return samples
}

// noise is the distance from the value to the better end of its spread. The other end tells of
// interruptions, which leave a median as it is.
func (x Result) noise() float64 {
	low, high := x.bounds()
	if x.direction() > 0 && high > x.Value || low <= 0 {
		return math.Abs(math.Log(high / x.Value))
	}
	return math.Abs(math.Log(x.Value / low))
}

// typicalNoise is the median noise of a test's figures. If none has a spread, as with OSU, it is
// how far they lie from their neighbours' mean, on curves that should be smooth.
func typicalNoise(test []Result) float64 {
	var noises []float64
	for _, x := range test {
		if x.hasSpread() && x.isComparable() {
			noises = append(noises, x.noise())
		}
	}
	if noises == nil {
		noises = roughness(filter(test, Result.isComparable))
	}
	if noises == nil {
		return math.NaN()
	}
	slices.Sort(noises)
	return noises[len(noises)/2]
}

func roughness(test []Result) (misses []float64) {
	const fewest = 8 // on a shorter curve, bends would pass for noise
	for _, column := range columns(test) {
		for _, c := range column.curves("") {
			for i := 2; i < len(c.results) && len(c.results) >= fewest; i++ {
				before, at, after := c.results[i-2].Value, c.results[i-1].Value, c.results[i].Value
				misses = append(misses, math.Abs(math.Log(at)-(math.Log(before)+math.Log(after))/2))
			}
		}
	}
	return misses
}

// difference returns how far b lies above a, and how far noise could put it, or NaN if nothing tells.
//
// With enough runs between them that is Student's test on the runs' values. With fewer it
// rests on the samples within each run.
func difference(a, b *sample) (change, noise float64) {
	meanA, meanB := stat.Mean(a.logs, nil), stat.Mean(b.logs, nil)
	na, nb := float64(len(a.logs)), float64(len(b.logs))
	freedom := na + nb - 2
	if na+nb < enoughRuns {
		between := max(slices.Max(a.logs)-slices.Min(a.logs), slices.Max(b.logs)-slices.Min(b.logs))
		return meanB - meanA, max(a.within+b.within, between, leastSingleChange)
	}
	variance := (na*stat.PopVariance(a.logs, nil) + nb*stat.PopVariance(b.logs, nil)) / freedom
	t := distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile((1 + confidence) / 2)
	return meanB - meanA, max(t*math.Sqrt(variance*(1/na+1/nb)), leastChange)
}
