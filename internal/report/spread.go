package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/parley-mpi/parley/internal/report/page"
)

const (
	spreadMeaning = "A spread runs from the least sample to the 99th percentile."
	noSpread      = "one value"
)

func (x Result) quantity() string { return page.Quantity(x.Value, x.Unit) }

func (x Result) hasSpread() bool { return x.Samples > 1 }

// bounds returns the ends of the spread. An end that was not recorded is the value itself.
func (x Result) bounds() (low, high float64) {
	if !x.hasSpread() {
		return x.Value, x.Value
	}
	high = x.P99
	if high == 0 {
		high = max(x.Value, x.Median)
	}
	return x.Min, high
}

// spread gives the ends of the spread.
func (x Result) spread() string {
	switch {
	case !x.hasSpread():
		return noSpread
	case x.P99 == 0 && x.Value != 0:
		return "from " + page.Quantity(x.Min, x.Unit)
	}
	low, high := page.Quantity(x.Min, x.Unit), page.Quantity(x.P99, x.Unit)
	if number, unit, _ := strings.Cut(low, " "); strings.HasSuffix(high, " "+unit) {
		low = number
	}
	return low + " to " + high
}

// briefSpread gives the ends of the spread as shares of the value, for a narrow column.
func (x Result) briefSpread() string {
	if !x.hasSpread() {
		return noSpread
	}
	low, high := x.bounds()
	if x.Value <= 0 || low < 0 {
		return x.spread()
	}
	brief := fmt.Sprintf("-%.0f%%", 100*math.Abs(1-low/x.Value))
	if x.P99 != 0 {
		brief += fmt.Sprintf(" +%.0f%%", 100*math.Abs(high/x.Value-1))
	}
	return brief
}

// rateOf returns the result with the spread of the time that it was computed from.
func (x Result) rateOf(time Result) Result {
	if low, high := time.bounds(); time.hasSpread() && low > 0 && high > 0 {
		work := x.Value * time.Value
		x.Spread = Spread{Min: work / high, P99: work / low, Samples: time.Samples}
	}
	return x
}

// isRate reports whether the result is an amount for each second.
func (x Result) isRate() bool { return strings.HasSuffix(x.Unit, "/s") }

// withSpreads gives each rate that lacks a spread that of the time with the same test and parameters.
func withSpreads(results []Result) []Result {
	type key struct{ test, params, transport string }
	times := map[key]Result{}
	for _, x := range withMetric(results, "time") {
		times[key{x.Test, x.Params.String(), x.Transport}] = x
	}
	results = slices.Clone(results)
	for i, x := range results {
		if x.isRate() && !x.hasSpread() {
			results[i] = x.rateOf(times[key{x.Test, x.Params.String(), x.Transport}])
		}
	}
	return results
}
