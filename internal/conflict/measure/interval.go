package measure

import (
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// resolution is the least rise that counts, however steady. Below it lie effects of the method
// itself, such as a core that wakes faster beside a busy one.
const resolution = 0.002

// An interval is an estimate with its 95% confidence limits.
type interval struct{ value, low, high float64 }

// median estimates the median of at least minRounds samples. Its limits are two of the samples, so
// it assumes nothing about their distribution, and an interrupted run cannot move it far.
func median(samples []float64) interval {
	sorted, n := slices.Sorted(slices.Values(samples)), len(samples)
	below := distuv.Binomial{N: float64(n), P: 0.5} // how many samples lie below the true median
	k := 0
	for below.CDF(float64(k+1)) <= 0.025 {
		k++
	}
	return interval{(sorted[(n-1)/2] + sorted[n/2]) / 2, sorted[k], sorted[n-1-k]}
}

// isRise reports whether the interval stands clear of the noise, above zero.
func (i interval) isRise() bool { return i.low > resolution }

// over divides one rise by another. Its limits take the worst case of each.
func (i interval) over(j interval) interval {
	return interval{i.value / j.value, i.low / j.high, i.high / j.low}
}

// A curve is the time of something alone, and its rise at each of the strengths.
type curve struct {
	alone interval
	rises []interval
}

// curveOf compares each time with that of the same round, which takes out slow changes of the machine.
func curveOf(rounds []round) curve {
	each := func(f func(round) float64) interval {
		var samples []float64
		for _, r := range rounds {
			samples = append(samples, f(r))
		}
		return median(samples)
	}
	c := curve{alone: each(func(r round) float64 { return r.alone })}
	for i := range strengths {
		c.rises = append(c.rises, each(func(r round) float64 { return r.loaded[i]/r.alone - 1 }))
	}
	return c
}

// full returns the rise under the strongest load.
func (c curve) full() interval { return c.rises[len(c.rises)-1] }

// isCrowded reports whether cores that touch no memory already cause much of the rise.
func (c curve) isCrowded() bool {
	return c.rises[0].isRise() && c.rises[0].value > c.full().value/2
}

// sensitivity returns the ratio of a subject's slowdown to the rise in latency, or why there is none.
func sensitivity(slowdown, latency curve) (_ interval, whyNot string) {
	switch {
	case slowdown.isCrowded():
		return interval{}, "the load slows the work even when it only spins, so its cores are not spare: other programs may need them, or all share a core, a CPU quota or a power limit"
	case slowdown.full().high < -resolution:
		return interval{}, "the work runs faster beside the load"
	case !slowdown.full().isRise():
		return interval{}, "the slowdown is within the noise"
	case !latency.full().isRise():
		return interval{}, "the rise in latency is within the noise"
	case latency.isCrowded():
		return interval{}, "the load raises the latency even when it only spins, so its cores are not spare"
	}
	return slowdown.full().over(latency.full()), ""
}
