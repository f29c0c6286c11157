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

// An Effect is what a product does to the matrix that takes it.
type Effect int

// The assembly knows these by their values.
const (
	Subtract Effect = iota
	Add
	Replace
	substitute // subtract it, and then solve
)

// Update sets c to c - a*b.
func (k *Kernels[T]) Update(c, a, b Mat[T]) { k.Multiply(c, a, b, Subtract) }

// Multiply gives a*b its effect on c. A has at least one column, unless it is to be added or subtracted.
func (k *Kernels[T]) Multiply(c, a, b Mat[T], effect Effect) {
	if c.Rows == 0 || a.Cols == 0 {
		return
	}
	whole := k.whole(c.Cols)
	if whole < c.Cols {
		multiplyTwin(c.Slice(0, c.Rows, whole, c.Cols), a, b.Slice(0, b.Rows, whole, c.Cols), effect)
	}
	for p, q := 0, 0; p < a.Cols; p = q {
		if q = min(p+maxDepth, a.Cols); q < a.Cols && a.Cols < q+maxDepth/2 {
			q = (p + a.Cols) / 2 // a shallow pass costs as much memory traffic as a deep one
		}
		for j, cols := 0, k.blockCols(q-p); j < whole; j += cols {
			end := min(j+cols, whole)
			right, step := b.at(p, j), k.width()
			if c.Rows >= packRows {
				right, step = k.pack(b.Slice(p, q, j, end))
			}
			k.sweep(c.at(0, j), a.at(0, p), right, step, c.Rows, end-j, q-p, effect)
		}
		if effect == Replace {
			effect = Add
		}
	}
}

// UpdateVec sets y to y - a*x.
func (k *Kernels[T]) UpdateVec(y []T, a Mat[T], x []T) {
	k.updateVec(y[:a.Rows], a.Data, a.Stride, x[:a.Cols])
}

func (k *Kernels[T]) updateVec(y, a []T, stride int, x []T) {
	if len(x) == 0 || len(y) == 0 {
		return
	}
	// The last group of rows overlaps the one before. If there are too few for one, each row is all of a group.
	cols, size, group, apart := k.whole(len(x)), sizeOf[T](), dotRows, stride
	if len(y) < dotRows {
		group, apart = 1, 0
	}
	_ = a[(len(y)-1)*stride+len(x)-1] // the assembly checks nothing
	for i := 0; i < len(y) && cols > 0; {
		first := min(i, len(y)-group)
		k.dots(&a[first*stride], apart*size, cols*size, &x[0], &k.sums[0])
		for _, sum := range k.sums[i-first : group] {
			y[i] -= sum
			i++
		}
	}
	if cols < len(x) {
		dotsTwin(y, a[cols:], stride, x[cols:])
	}
}

// Round sets dst to src, and returns the sum of the absolute values of src.
func Round(k *Kernels[float64], dst []float32, src []float64) float64 {
	whole := k.whole(len(src))
	sum := roundTwin(dst[whole:len(src)], src[whole:])
	if whole > 0 {
		k.round(&dst[0], &src[0], 8*whole, &k.sums[0])
		for _, lane := range k.sums[:k.lanes] {
			sum += lane
		}
	}
	return sum
}
