package linalg

const (
	// maxDepth is the most rows of a right operand that one pass takes.
	maxDepth = 384
	// blockBytes is the size of a packed block, which stays in the second-level cache.
	blockBytes = 480 << 10
	// packRows is the least number of rows for which packing pays.
	packRows = 128
)

// blockCols returns the columns in a block of so many rows.
func (k *Kernels[T]) blockCols(rows int) int {
	return max(1, blockBytes/(sizeOf[T]()*rows*k.width())) * k.width()
}

// Update sets c to c - a*b.
func (k *Kernels[T]) Update(c, a, b Mat[T]) {
	if c.Rows == 0 || a.Cols == 0 {
		return
	}
	whole := k.whole(c.Cols)
	if whole < c.Cols {
		updateTwin(c.Slice(0, c.Rows, whole, c.Cols), a, b.Slice(0, b.Rows, whole, c.Cols))
	}
	for p := 0; p < a.Cols; p += maxDepth {
		q := min(p+maxDepth, a.Cols)
		for j, cols := 0, k.blockCols(q-p); j < whole; j += cols {
			end := min(j+cols, whole)
			right, step := b.at(p, j), k.width()
			if c.Rows >= packRows {
				right, step = k.pack(b.Slice(p, q, j, end))
			}
			k.sweep(c.at(0, j), a.at(0, p), right, step, c.Rows, end-j, q-p, false)
		}
	}
}

// UpdateVec sets y to y - a*x.
func (k *Kernels[T]) UpdateVec(y []T, a Mat[T], x []T) {
	if a.Cols == 0 {
		return
	}
	rows, cols, size := a.Rows&-dotRows, k.whole(a.Cols), sizeOf[T]()
	for i := 0; i < rows && cols > 0; i += dotRows {
		_, _ = a.Row(i+dotRows-1), x[cols-1]
		k.dots(&a.Data[i*a.Stride], a.Stride*size, cols*size, &x[0], &k.sums[0])
		for r := range dotRows {
			y[i+r] -= k.total(r)
		}
	}
	dotsTwin(y[:rows], a.Slice(0, rows, cols, a.Cols), x[cols:])
	dotsTwin(y[rows:a.Rows], a.Slice(rows, a.Rows, 0, a.Cols), x)
}

// total adds up the lanes of the i'th vector of sums.
func (k *Kernels[T]) total(i int) (sum T) {
	for _, v := range k.sums[i*k.lanes:][:k.lanes] {
		sum += v
	}
	return sum
}

// Round sets dst to src, and returns the sum of the absolute values of src.
func Round(k *Kernels[float64], dst []float32, src []float64) float64 {
	whole := k.whole(len(src))
	sum := roundTwin(dst[whole:len(src)], src[whole:])
	if whole > 0 {
		k.round(&dst[0], &src[0], 8*whole, &k.sums[0])
		sum += k.total(0)
	}
	return sum
}
