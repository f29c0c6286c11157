package linalg

// SolveLower sets b to the inverse of L times b, where L is the part of the square l
// below its diagonal, with ones on the diagonal.
func (k *Kernels[T]) SolveLower(l, b Mat[T]) {
	k.Eliminate(l, b, b.Slice(0, 0, 0, b.Cols), nil)
}

// SolveUpper sets b to the inverse of U times b, where U is the upper triangle of the square u.
func (k *Kernels[T]) SolveUpper(u, b Mat[T]) {
	n := b.Rows
	if n == 1 {
		for j := range b.Row(0) {
			b.Data[j] /= u.Data[0]
		}
		return
	}
	h := n / 2
	top, bottom := b.Slice(0, h, 0, b.Cols), b.Slice(h, n, 0, b.Cols)
	k.SolveUpper(u.Slice(h, n, h, n), bottom)
	k.Update(top, u.Slice(0, h, h, n), bottom)
	k.SolveUpper(u.Slice(0, h, 0, h), top)
}

// SolveLowerVec is SolveLower for one column.
func (k *Kernels[T]) SolveLowerVec(l Mat[T], x []T) {
	for start := 0; start < len(x); start += maxLanes {
		end := min(start+maxLanes, len(x))
		k.UpdateVec(x[start:end], l.Slice(start, end, 0, start), x)
		for i := start; i < end; i++ {
			dotsTwin(x[i:i+1], l.Slice(i, i+1, start, i), x[start:])
		}
	}
}

// SolveUpperVec is SolveUpper for one column.
func (k *Kernels[T]) SolveUpperVec(u Mat[T], x []T) {
	for end := len(x); end > 0; end -= maxLanes {
		start := max(0, end-maxLanes)
		k.UpdateVec(x[start:end], u.Slice(start, end, end, len(x)), x[end:])
		for i := end - 1; i >= start; i-- {
			dotsTwin(x[i:i+1], u.Slice(i, i+1, i+1, end), x[i+1:])
			x[i] /= u.Row(i)[i]
		}
	}
}
