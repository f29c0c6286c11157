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
	for j, cols := 0, k.blockCols(n); j < top.Cols; j += cols {
		end := min(j+cols, top.Cols)
		k.Swap(top.Slice(0, n+below.Rows, j, end), pivots)
		if end = min(end, whole); j >= end {
			continue
		}
		u, step := k.room(n, end-j)
		k.sweep(top.at(0, j), panel.at(0, 0), u, step, n, end-j, n, substitute)
		if below.Rows > 0 {
			k.sweep(below.at(0, j), panel.at(n, 0), u, step, below.Rows, end-j, n, Subtract)
		}
	}
	if whole < top.Cols {
		u := top.Slice(0, n, whole, top.Cols)
		solveTwin(panel, u)
		multiplyTwin(below.Slice(0, below.Rows, whole, top.Cols), panel.Slice(n, n+below.Rows, 0, n), u, Subtract)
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
	_, _ = a.Row(a.Rows-1), a.Row(len(pivots)-1) // the assembly checks nothing
	if a.Rows <= tiny && choose == nil {
		factorTwin(a.Slice(0, a.Rows, 0, len(pivots)), pivots)
		return
	}
	f := factoring[T]{k, a, pivots, choose}
	f.columns(0, a.Cols)
}

// tiny is the most rows that the twin factors in less time than the assembly takes to transpose them.
const tiny = 4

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
	f.columns(from, mid)
	if a, n := &f.a, mid-from; f.whole(to) == to {
		// This is Eliminate, for columns that are in the cache already.
		u := a.at(from, mid)
		f.sweep(u, a.at(from, from), u, f.width(), n, to-mid, n, substitute)
		f.sweep(a.at(mid, mid), a.at(mid, from), u, f.width(), a.Rows-mid, to-mid, n, Subtract)
	} else {
		f.Eliminate(a.Slice(from, a.Rows, from, mid), a.Slice(from, mid, mid, to), a.Slice(mid, a.Rows, mid, to), nil)
	}
	f.columns(mid, to)
}

// narrow is columns for at most a vector of them. It swaps whole rows.
func (f *factoring[T]) narrow(from, to int) {
	a, pivots := &f.a, f.pivots[from:min(to, len(f.pivots))]
	switch {
	case f.choose != nil:
		strip := a.Slice(from, a.Rows, from, to)
		for c := range pivots {
			f.choose(from+c, from+largest(&strip, c))
			eliminate(&strip, c)
		}
		return
	case to-from == f.lanes:
		rows, whole, size := a.Rows-from, f.whole(a.Cols), sizeOf[T]()
		scratch := Grow(&f.strip, (rows+2*f.lanes)*f.lanes)
		first := a.Data[from*a.Stride:]
		f.factor(&first[from], a.Stride*size, rows, &pivots[0], len(pivots), &scratch[0], &first[0], whole*size)
		if whole < a.Cols {
			swapTwin(a.Slice(from, a.Rows, whole, a.Cols), pivots)
		}
	default:
		factorTwin(a.Slice(from, a.Rows, from, to), pivots)
		f.Swap(a.Slice(from, a.Rows, 0, from), pivots)
		f.Swap(a.Slice(from, a.Rows, to, a.Cols), pivots)
	}
	for i := range pivots {
		pivots[i] += from
	}
}
