package solve

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/parley-mpi/parley/internal/graph"
	"github.com/parley-mpi/parley/sparse/mtx"
)

// A view is a matrix with its rows and columns scaled, and its rows reordered.
// The scales are powers of two, so they round nothing.
type view struct {
	a                  *mtx.Matrix
	rowScale, colScale []float64 // by the indices of a
	rows               []int32   // the row of a for each of the view's
}

func unscaled(a *mtx.Matrix) *view {
	n, _ := a.Dims()
	v := &view{a, slices.Repeat([]float64{1}, n), slices.Repeat([]float64{1}, n), make([]int32, n)}
	for i := range v.rows {
		v.rows[i] = int32(i)
	}
	return v
}

func (v *view) Dims() (rows, cols int) { return v.a.Dims() }
func (v *view) T() mat.Matrix          { return mat.Transpose{Matrix: v} }

func (v *view) At(i, j int) float64 {
	i = int(v.rows[i])
	return v.a.At(i, j) * v.rowScale[i] * v.colScale[j]
}

func (v *view) DoNonZero(f func(i, j int, value float64)) {
	for i := range v.rows {
		v.DoRowNonZero(i, f)
	}
}

func (v *view) DoRowNonZero(i int, f func(i, j int, value float64)) {
	cols, values := v.a.Row(int(v.rows[i]))
	scale := v.rowScale[v.rows[i]]
	for k, j := range cols {
		f(i, int(j), values[k]*scale*v.colScale[j])
	}
}

func (v *view) graph() *graph.Graph {
	return graph.New(len(v.rows), func(join func(i, j int32)) {
		v.DoNonZero(func(i, j int, _ float64) { join(int32(i), int32(j)) })
	})
}

func (v *view) mul(x []float64) []float64 {
	y := make([]float64, len(x))
	v.DoNonZero(func(i, j int, value float64) { y[i] += value * x[j] })
	return y
}

// mulMagnitudes returns |A|·|x|.
func (v *view) mulMagnitudes(x []float64) []float64 {
	y := make([]float64, len(x))
	v.DoNonZero(func(i, j int, value float64) { y[i] += math.Abs(value * x[j]) })
	return y
}

// rightHandSide returns the view's counterpart of b.
func (v *view) rightHandSide(b []float64) []float64 {
	scaled := make([]float64, len(b))
	for k, i := range v.rows {
		scaled[k] = b[i] * v.rowScale[i]
	}
	return scaled
}

// greatest returns the greatest magnitude in each row and in each column.
func (v *view) greatest() (rows, cols []float64) {
	rows, cols = make([]float64, len(v.rows)), make([]float64, len(v.rows))
	v.DoNonZero(func(i, j int, value float64) {
		rows[i], cols[j] = max(rows[i], math.Abs(value)), max(cols[j], math.Abs(value))
	})
	return rows, cols
}

// shrink divides each scale by about the root'th root of its size.
func shrink(scales, sizes []float64, root int) (changed bool) {
	for i, size := range sizes {
		_, exponent := math.Frexp(size)
		step := (exponent - 1) / root
		scales[i] = min(math.Ldexp(scales[i], -step), 0x1p1023)
		changed = changed || step != 0
	}
	return changed
}
