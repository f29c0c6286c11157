package workload

import (
	"math"

	"github.com/parley-mpi/parley/internal/work"
	"github.com/parley-mpi/parley/mpi"
)

// Unblocked is LINPACK as Dongarra and Dunigan's rule for order 100 has it: DGEFA and DGESL on a
// matrix that is stored by columns, over IDAMAX, DSCAL and DAXPY as the compiler leaves them.
// Each rank solves the whole system, so it is meant for one.
func Unblocked(n int) Builder {
	return func(c *mpi.Comm) (Problem, error) {
		u := &unblocked{comm: c, meter: work.On(c), columns: make([][]float64, n+1), pivots: make([]int, n)}
		all := make([]float64, n*(n+1))
		for j := range u.columns {
			u.columns[j] = all[j*n:][:n]
		}
		return u, nil
	}
}

type unblocked struct {
	comm    *mpi.Comm
	meter   work.Meter
	columns [][]float64 // of A, and then b, which becomes x
	pivots  []int
}

// flops is the count of the LINPACK report, which is a little above HPL's.
func (u *unblocked) flops() float64 {
	n := len(u.pivots)
	return eliminationFlops(n) + 2*float64(n*n)
}

func (u *unblocked) reset() {
	for j, column := range u.columns {
		for i := range column {
			column[i] = randomElement(i, j)
		}
	}
}

func (u *unblocked) run() error {
	n := len(u.pivots)
	u.meter.Do(u.flops(), func() {
		dgefa(u.columns[:n], u.pivots)
		dgesl(u.columns[:n], u.pivots, u.columns[n])
	})
	return nil
}

func (u *unblocked) check() (Accuracy, error) { return judgeSolution(u.comm, u.columns[len(u.pivots)]) }
func (u *unblocked) free() error              { return nil }

// dgefa factors with partial pivoting, and leaves the multipliers negated. A zero pivot shows in the residual.
func dgefa(a [][]float64, pivots []int) {
	for k, column := range a {
		l := k + idamax(column[k:])
		pivots[k] = l
		column[k], column[l] = column[l], column[k]
		dscal(-1/column[k], column[k+1:])
		for _, other := range a[k+1:] {
			other[k], other[l] = other[l], other[k]
			daxpy(other[k], column[k+1:], other[k+1:])
		}
	}
}

// dgesl overwrites b with the solution.
func dgesl(a [][]float64, pivots []int, b []float64) {
	for k, l := range pivots {
		b[k], b[l] = b[l], b[k]
		daxpy(b[k], a[k][k+1:], b[k+1:])
	}
	for k := len(b) - 1; k >= 0; k-- {
		b[k] /= a[k][k]
		daxpy(-b[k], a[k][:k], b)
	}
}

func idamax(x []float64) (index int) {
	largest := 0.0
	for i, v := range x {
		if v = math.Abs(v); v > largest {
			index, largest = i, v
		}
	}
	return index
}

func dscal(s float64, x []float64) {
	for i := range x {
		x[i] *= s
	}
}

// daxpy is unrolled by four, as is the one in Fortran that comes with the benchmark.
func daxpy(s float64, x, y []float64) {
	y = y[:len(x)]
	i := 0
	for ; i < len(x)-3; i += 4 {
		y[i] += s * x[i]
		y[i+1] += s * x[i+1]
		y[i+2] += s * x[i+2]
		y[i+3] += s * x[i+3]
	}
	for ; i < len(x); i++ {
		y[i] += s * x[i]
	}
}
