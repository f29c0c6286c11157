package linalg

import "math"

// The twins define what the assembly computes, up to the order of rounding.

// subtractScaled sets y to y - alpha*x.
func subtractScaled[T Float](y []T, alpha T, x []T) {
	for j, v := range x[:len(y)] {
		y[j] -= alpha * v
	}
}

func multiplyTwin[T Float](c, a, b Mat[T], effect Effect) {
	sign := T(-1)
	if effect == Subtract {
		sign = 1
	}
	for i := range c.Rows {
		y, x := c.Row(i), a.Row(i)
		if effect == Replace {
			clear(y)
		}
		p := 0
		for ; p+4 <= len(x); p += 4 {
			x0, x1, x2, x3 := sign*x[p], sign*x[p+1], sign*x[p+2], sign*x[p+3]
			b0, b1, b2, b3 := b.Row(p)[:len(y)], b.Row(p + 1)[:len(y)], b.Row(p + 2)[:len(y)], b.Row(p + 3)[:len(y)]
			for j := range y {
				y[j] -= x0*b0[j] + x1*b1[j] + x2*b2[j] + x3*b3[j]
			}
		}
		for ; p < len(x); p++ {
			subtractScaled(y, sign*x[p], b.Row(p))
		}
	}
}

// solveTwin sets b to the inverse of l times b, where l is lower triangular with ones on its diagonal.
func solveTwin[T Float](l, b Mat[T]) {
	for i := 1; i < b.Rows; i++ {
		multiplyTwin(b.Slice(i, i+1, 0, b.Cols), l.Slice(i, i+1, 0, i), b, Subtract)
	}
}

// swapTwin exchanges row i with row pivots[i], for each i in turn.
func swapTwin[T Float](a Mat[T], pivots []int) {
	for i, p := range pivots {
		swapRows(a.Row(i), a.Row(p))
	}
}

func swapRows[T Float](x, y []T) {
	for j := range x {
		x[j], y[j] = y[j], x[j]
	}
}

// dotsTwin sets y to y - a*x, where the rows of a are stride apart.
func dotsTwin[T Float](y, a []T, stride int, x []T) {
	for i := range y {
		var sum T
		for j, v := range a[i*stride:][:len(x)] {
			sum += v * x[j]
		}
		y[i] -= sum
	}
}

// factorTwin factors the first len(pivots) columns of a, one at a time.
func factorTwin[T Float](a Mat[T], pivots []int) {
	for c := range pivots {
		pivots[c] = largest(&a, c)
		swapRows(a.Row(c), a.Row(pivots[c]))
		eliminate(&a, c)
	}
}

// largest returns the row, from c down, whose element in column c has the greatest Magnitude.
func largest[T Float](a *Mat[T], c int) int {
	best, row := uint64(0), c
	for i := c; i < a.Rows; i++ {
		if m := Magnitude(a.Data[i*a.Stride+c]); m > best {
			best, row = m, i
		}
	}
	return row
}

// Magnitude orders numbers by their absolute values, with NaN above all others.
func Magnitude[T Float](x T) uint64 { return math.Float64bits(float64(x)) &^ (1 << 63) }

// eliminate subtracts multiples of row c from those below it, and leaves the multipliers in column c.
func eliminate[T Float](a *Mat[T], c int) {
	pivot := a.Row(c)[c:]
	reciprocal := 1 / pivot[0]
	for i := c + 1; i < a.Rows; i++ {
		row := a.Row(i)[c:]
		row[0] *= reciprocal
		subtractScaled(row[1:], row[0], pivot[1:])
	}
}

// roundTwin is Round.
func roundTwin(dst []float32, src []float64) (sum float64) {
	for j, v := range src {
		dst[j] = float32(v)
		sum += math.Abs(v)
	}
	return sum
}
