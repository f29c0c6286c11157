package linalg

// Swap exchanges row i of a with row pivots[i], for each i in turn.
func (k *Kernels[T]) Swap(a Mat[T], pivots []int) {
	if a.Cols == 0 || len(pivots) == 0 {
		return
	}
	whole := k.whole(a.Cols)
	if whole > 0 {
		last := len(pivots) - 1
		for _, p := range pivots {
			last = int(max(uint(last), uint(p)))
		}
		_ = a.Row(last)
		k.swap(&a.Data[0], a.Stride*sizeOf[T](), whole*sizeOf[T](), &pivots[0], len(pivots))
	}
	if whole < a.Cols {
		swapTwin(a.Slice(0, a.Rows, whole, a.Cols), pivots)
	}
}

// Eliminate applies a factored panel to other columns, whose rows are top and then below.
// It sets top to the inverse of the panel's unit lower triangle times top, and subtracts
// the rest of the panel times that from below. If there are pivots, below must follow top
// in one matrix, and Eliminate first swaps their rows.
//
// It takes a block of columns through all three steps while they are in the cache,
// and the solve packs its result for the product.
func (k *Kernels[T]) Eliminate(panel, top, below Mat[T], pivots []int) {
	n, whole := top.Rows, k.whole(top.Cols)
	l, rest := panel.Slice(0, n, 0, n), panel.Slice(n, n+below.Rows, 0, n)
	for j, step := 0, k.blockCols(n); j < top.Cols; j += step {
		end := min(j+step, top.Cols)
		k.Swap(top.Slice(0, n+below.Rows, j, end), pivots)
		if end = min(end, whole); j >= end {
			continue
		}
		u := k.room(n, end-j)
		k.sweep(top.Slice(0, n, j, end), l, u, true)
		if below.Rows > 0 {
			k.sweep(below.Slice(0, below.Rows, j, end), rest, u, false)
		}
	}
	if whole < top.Cols {
		u := top.Slice(0, n, whole, top.Cols)
		solveTwin(l, u)
		updateTwin(below.Slice(0, below.Rows, whole, top.Cols), rest, u)
	}
}

// A Chooser lets rows elsewhere take part in a factorization. It is told the best pivot row
// here for a column, and must bring the best of all into the row of that column's number.
type Chooser func(column, row int)

// Factor overwrites the first len(pivots) columns of a with their LU factors, by partial pivoting.
// Any further columns are padding, and fewer than a vector. At step i, row i is swapped with row
// pivots[i], unless there is a chooser, which is then left to swap rows and to fill in pivots.
//
// A zero pivot does not stop it, and neither do NaN and infinity: they show on the diagonal.
func (k *Kernels[T]) Factor(a Mat[T], pivots []int, choose Chooser) {
	f := factoring[T]{k, a, pivots, choose}
	f.columns(0, a.Cols)
}

type factoring[T Float] struct {
	*Kernels[T]
	a      Mat[T]
	pivots []int
	choose Chooser
}

// columns factors columns [from, to), to which all earlier ones have been applied.
func (f *factoring[T]) columns(from, to int) {
	narrow := max(f.lanes, 1)
	if to-from <= narrow {
		f.narrow(from, to)
		return
	}
	mid := from + narrow
	if width := f.width(); to-from > width {
		mid = from + max(1, (to-from+width/2)/(2*width))*width
	}
	a := f.a
	f.columns(from, mid)
	f.Eliminate(a.Slice(from, a.Rows, from, mid), a.Slice(from, mid, mid, to), a.Slice(mid, a.Rows, mid, to), nil)
	f.columns(mid, to)
}

// narrow is columns for at most a vector of them. It swaps whole rows.
func (f *factoring[T]) narrow(from, to int) {
	a, pivots := f.a, f.pivots[from:min(to, len(f.pivots))]
	strip := a.Slice(from, a.Rows, from, to)
	switch {
	case f.choose != nil:
		for c := range pivots {
			f.choose(from+c, from+largest(strip, c))
			eliminate(strip, c)
		}
		return
	case strip.Cols == f.lanes:
		_, _ = strip.Row(strip.Rows-1), strip.Row(len(pivots)-1)
		scratch := Grow(&f.strip, (strip.Rows+2*f.lanes)*f.lanes)
		f.factor(&strip.Data[0], strip.Stride*sizeOf[T](), strip.Rows, &pivots[0], len(pivots), &scratch[0])
	default:
		factorTwin(strip, pivots)
	}
	f.Swap(a.Slice(from, a.Rows, 0, from), pivots)
	f.Swap(a.Slice(from, a.Rows, to, a.Cols), pivots)
	for i := range pivots {
		pivots[i] += from
	}
}
