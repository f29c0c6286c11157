package fft

import "github.com/parley-mpi/parley/internal/kernel/butterfly"

type (
	matrix = butterfly.Matrix
	legs   = butterfly.Legs
)

// cacheLine is the length of one, in elements.
const cacheLine = 4

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// padded returns a stride for rows of n elements: an odd number of cache lines,
// so that a column is spread over all sets of a cache.
func padded(n int) int { return roundUp(n, cacheLine) | cacheLine }

func newMatrix(rows, cols int) matrix {
	return matrix{Data: butterfly.Make(rows * padded(cols)), Stride: padded(cols)}
}

// every returns rows first, first+step, ... of m.
func every(m matrix, first, step int) matrix {
	return matrix{Data: m.From(first, 0).Data, Stride: step * m.Stride}
}

// packed returns x as rows of n elements.
func packed(x []complex128, n int) matrix { return matrix{Data: x, Stride: n} }

func copyRows(dst, src matrix, rows, cols int) {
	for i := range rows {
		copy(dst.Row(i, cols), src.Row(i, cols))
	}
}

// cached is how many elements are taken to stay in the second-level cache. It is
// not worth prefetching less.
const cached = 1 << 15

// inBlocks calls f for consecutive parts of count things, of up to size each.
func inBlocks(count, size int, f func(first, count int)) {
	for first := 0; first < count; first += size {
		f(first, min(size, count-first))
	}
}
