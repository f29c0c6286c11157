package linalg

// Float is an element type that there are kernels for.
type Float interface{ float32 | float64 }

// A Mat is a view of a matrix that is stored by rows.
type Mat[T Float] struct {
	Data               []T // from the first element on
	Rows, Cols, Stride int
}

// Shape returns a matrix without gaps at the start of memory.
func Shape[T Float](memory []T, rows, cols int) Mat[T] {
	return Mat[T]{memory[:rows*cols], rows, cols, cols}
}

// Row returns row i.
func (m *Mat[T]) Row(i int) []T { return m.Data[i*m.Stride:][:m.Cols] }

// Slice returns a view of rows [i0, i1) and columns [j0, j1).
func (m Mat[T]) Slice(i0, i1, j0, j1 int) Mat[T] {
	return Mat[T]{m.Data[min(i0*m.Stride+j0, len(m.Data)):], i1 - i0, j1 - j0, m.Stride}
}

// Copy sets m to src, which has the same shape.
func (m Mat[T]) Copy(src Mat[T]) {
	if m.Cols == 0 {
		return
	}
	for i := range m.Rows {
		copy(m.Row(i), src.Row(i))
	}
}

// Stride returns the stride to give a matrix of so many columns: an odd number
// of cache lines, so that a column spreads over all the sets of a cache.
func Stride[T Float](cols int) int {
	line := cacheLine / sizeOf[T]()
	return ((cols+line-1)/line | 1) * line
}
