// Package mtx reads and writes Matrix Market files of real matrices.
//
// It reads the coordinate and array formats; real, integer and pattern entries;
// and general, symmetric and skew-symmetric storage. A file may be compressed
// with gzip, start with a byte order mark, end its lines in any way, have blank
// lines and comments anywhere, and spell exponents as Fortran does.
//
// A matrix has fewer than 2³¹ rows and columns, and a line at most a mebibyte.
package mtx

import (
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A Matrix is a sparse matrix on one rank, in compressed rows. It is a
// [mat.Matrix], a [mat.NonZeroDoer] and a [mat.RowNonZeroDoer], and takes 12 bytes an entry.
type Matrix struct {
	width  int
	starts []int // row i is from starts[i] to starts[i+1]
	cols   []int32
	values []float64
}

// Dims returns the numbers of rows and columns.
func (m *Matrix) Dims() (rows, cols int) { return len(m.starts) - 1, m.width }

// NonZeros returns the number of elements that are not zero.
func (m *Matrix) NonZeros() int { return len(m.values) }

// Row returns the elements of row i that are not zero, by ascending column. The
// slices are the matrix's own: the values may be changed, but not to zero.
func (m *Matrix) Row(i int) (cols []int32, values []float64) {
	start, end := m.starts[i], m.starts[i+1]
	return m.cols[start:end:end], m.values[start:end:end]
}

// At returns an element. It panics outside the matrix.
func (m *Matrix) At(i, j int) float64 {
	if j < 0 || j >= m.width {
		panic(mat.ErrColAccess)
	}
	cols, values := m.Row(i)
	if k, found := slices.BinarySearch(cols, int32(j)); found {
		return values[k]
	}
	return 0
}

// T returns the transpose, without copying.
func (m *Matrix) T() mat.Matrix { return mat.Transpose{Matrix: m} }

// DoNonZero calls f for each element that is not zero, row by row.
func (m *Matrix) DoNonZero(f func(i, j int, value float64)) {
	for i := range len(m.starts) - 1 {
		m.DoRowNonZero(i, f)
	}
}

// DoRowNonZero calls f for each element of row i that is not zero.
func (m *Matrix) DoRowNonZero(i int, f func(i, j int, value float64)) {
	cols, values := m.Row(i)
	for k, j := range cols {
		f(i, int(j), values[k])
	}
}
