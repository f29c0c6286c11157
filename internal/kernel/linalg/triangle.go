package linalg

// SolveLower sets b to the inverse of L times b, where L is the part of the square l
// below its diagonal, with ones on the diagonal.
func (k *Kernels[T]) SolveLower(l, b Mat[T]) {
	k.Eliminate(l, b, b.Slice(0, 0, 0, b.Cols), nil)
}

// SolveUpper sets b to the inverse of U times b, where U is the upper triangle of the square u.
func (k *Kernels[T]) SolveUpper(u, b Mat[T]) {
	// A block of columns stays in the cache through all levels of the recursion.
	cols := k.blockCols(min(b.Rows, maxDepth))
	for j := 0; j < b.Cols; j += cols {
		block := b.Slice(0, b.Rows, j, min(j+cols, b.Cols))
		k.solveUpper(&u, &block, 0, b.Rows)
	}
}

// solveUpper finishes rows [from, to), to which all later ones have been applied.
func (k *Kernels[T]) solveUpper(u, b *Mat[T], from, to int) {
	whole := k.whole(b.Cols)
	if to-from == 1 {
		k.sums[0] = 1 / u.Row(from)[from]
		if row := b.at(from, 0); whole > 0 {
			k.sweep(row, operand[T]{data: k.sums[:1]}, row, k.width(), 1, whole, 1, Replace)
		}
		for j, row := whole, b.Row(from); j < len(row); j++ {
			row[j] *= k.sums[0]
		}
		return
	}
	mid := from + 1<<log2(to-from-1) // so that tiles are tall
	k.solveUpper(u, b, mid, to)
	if whole == b.Cols && mid-from < packRows {
		k.sweep(b.at(from, 0), u.at(from, mid), b.at(mid, 0), k.width(), mid-from, whole, to-mid, Subtract)
	} else {
		k.Update(b.Slice(from, mid, 0, b.Cols), u.Slice(from, mid, mid, to), b.Slice(mid, to, 0, b.Cols))
	}
	k.solveUpper(u, b, from, mid)
}

// SolveLowerVec is SolveLower for one column.
func (k *Kernels[T]) SolveLowerVec(l Mat[T], x []T) {
	for start, step := 0, max(k.lanes, dotRows); start < len(x); start += step {
		end := min(start+step, len(x))
		k.updateVec(x[start:end], l.Data[start*l.Stride:], l.Stride, x[:start])
		for i := start + 1; i < end; i++ {
			sum, known := x[i], x[start:i]
			for j, v := range l.Data[i*l.Stride+start:][:len(known)] {
				sum -= v * known[j]
			}
			x[i] = sum
		}
	}
}

// SolveUpperVec is SolveUpper for one column.
func (k *Kernels[T]) SolveUpperVec(u Mat[T], x []T) {
	for end, step := len(x), max(k.lanes, dotRows); end > 0; end -= step {
		start := max(0, end-step)
		k.updateVec(x[start:end], u.Data[start*u.Stride+end:], u.Stride, x[end:])
		for i := end - 1; i >= start; i-- {
			// The element that was found last is used last, and the division does not wait for it.
			sum, row := x[i], u.Data[i*u.Stride:][:end]
			for j := end - 1; j > i; j-- {
				sum -= row[j] * x[j]
			}
			x[i] = sum * (1 / row[i])
		}
	}
}
