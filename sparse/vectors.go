package sparse

// These are a solver's operations on this rank's elements, which declare their arithmetic.

func (it *iteration) dot(x, y []float64) (sum float64) {
	it.meter.Do(2*float64(len(x)), func() { sum = it.kernels.Dot(x, y) })
	return sum
}

func (it *iteration) scale(alpha float64, x []float64) {
	it.meter.Do(float64(len(x)), func() { it.kernels.Scale(x, x, alpha) })
}

// addScaled sets y += alpha·x.
func (it *iteration) addScaled(y []float64, alpha float64, x []float64) {
	it.addScaledTo(y, y, alpha, x)
}

// addScaledTo sets dst = y + alpha·x.
func (it *iteration) addScaledTo(dst, y []float64, alpha float64, x []float64) {
	it.meter.Do(2*float64(len(x)), func() { it.kernels.Triad(dst, y, x, alpha) })
}

// project subtracts from w the given parts of the first vectors, and then sets each of dots to the product
// of w and a vector. It does all that to one stretch after another, so each vector comes from memory once.
func (it *iteration) project(w []float64, vectors [][]float64, parts, dots []float64) {
	const stretch = 1024
	clear(dots)
	it.meter.Do(2*float64(len(w)*(len(parts)+len(dots))), func() {
		for start := 0; start < len(w); start += stretch {
			w := w[start:min(start+stretch, len(w))]
			for i, part := range parts {
				it.kernels.Triad(w, w, vectors[i][start:], -part)
			}
			for i := range dots {
				dots[i] += it.kernels.Dot(w, vectors[i][start:])
			}
		}
	})
}
