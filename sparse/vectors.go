package sparse

import "gonum.org/v1/gonum/floats"

// These are a solver's operations on this rank's elements, which declare their arithmetic.

func (it *iteration) dot(x, y []float64) (sum float64) {
	it.meter.Do(2*float64(len(x)), func() { sum = floats.Dot(x, y) })
	return sum
}

func (it *iteration) scale(alpha float64, x []float64) {
	it.meter.Do(float64(len(x)), func() { floats.Scale(alpha, x) })
}

// addScaled sets y += alpha·x.
func (it *iteration) addScaled(y []float64, alpha float64, x []float64) {
	it.meter.Do(2*float64(len(x)), func() { floats.AddScaled(y, alpha, x) })
}

// addScaledTo sets dst = y + alpha·x.
func (it *iteration) addScaledTo(dst, y []float64, alpha float64, x []float64) {
	it.meter.Do(2*float64(len(x)), func() { floats.AddScaledTo(dst, y, alpha, x) })
}
