package sparse

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/parley-mpi/parley/internal/kernel/huge"
	"github.com/parley-mpi/parley/internal/work"
	"github.com/parley-mpi/parley/mpi"
)

// A Preconditioner is a matrix M that resembles A and is easy to solve with.
type Preconditioner interface {
	// Precondition sets z so that M·z = r. All ranks call it together. It leaves
	// r as it is. If it fails on any rank, a solver returns that error on all.
	Precondition(z, r []float64) error
}

// Jacobi returns the diagonal of a, which must have no zero, as a preconditioner.
func (a *Matrix) Jacobi() (Preconditioner, error) {
	diagonal, err := a.diagonal()
	if err != nil {
		return nil, err
	}
	return &jacobi{a.comm, a.meter, diagonal}, nil
}

type jacobi struct {
	comm     *mpi.Comm
	meter    work.Meter
	diagonal []float64
}

func (m *jacobi) Precondition(z, r []float64) error {
	if err := cmp.Or(checkLength(m.comm, "z", z, len(m.diagonal)), checkLength(m.comm, "r", r, len(m.diagonal))); err != nil {
		return err
	}
	m.meter.Do(float64(len(z)), func() { floats.DivTo(z, r, m.diagonal) })
	return nil
}

// GaussSeidel returns the symmetric Gauss-Seidel preconditioner L·D⁻¹·U, where D
// is the diagonal, and L and U are the triangles in the order of [Matrix.Color].
// It is positive definite whenever a is, and so suits [Matrix.CG].
func (a *Matrix) GaussSeidel() (Preconditioner, error) {
	m := new(factors)
	var err error
	if m.diagonal, err = a.diagonal(); err != nil {
		return nil, err
	}
	colors, err := a.Color()
	if err != nil {
		return nil, err
	}
	if m.lower, err = a.Lower(colors); err != nil {
		return nil, err
	}
	if m.upper, err = a.Upper(colors); err != nil {
		return nil, err
	}
	return m, nil
}

// factors is the preconditioner lower·diagonal⁻¹·upper, where nil stands for ones.
type factors struct {
	lower, upper *Triangle
	diagonal     []float64
}

func (m *factors) Precondition(z, r []float64) error {
	err := m.lower.Solve(z, r)
	if err == nil && m.diagonal != nil {
		floats.Mul(z, m.diagonal)
	}
	return m.upper.solve(z, z, err)
}

// ILU returns a preconditioner of incomplete LU factors without fill, which each
// rank makes of the entries that join its own rows. It needs no messages, and is
// usually the strongest here, though it weakens as the ranks grow in number. It
// may meet a zero pivot, and may be indefinite even though a is not.
func (a *Matrix) ILU() (Preconditioner, error) {
	if _, err := a.diagonal(); err != nil {
		return nil, err
	}
	lu := a.own
	lu.values = append(huge.List[float64](len(lu.values))[:0], lu.values...)
	pivots, row := factorIncompletely(&lu)
	var zero error
	if row < len(pivots) {
		zero = failf(ErrZeroPivot, "the incomplete factors break down in row %d", a.rows.index(a.rows.first+row))
	}
	if err := agree(a.comm, zero); err != nil {
		return nil, err
	}
	side := func(d direction, diagonal []float64) (*Triangle, error) {
		b := newBuilder(a.comm, a.rows, a.cols)
		for i := range int32(len(pivots)) {
			cols, values := lu.row(i)
			b.reserve(len(cols))
			for k, j := range cols {
				if cmp.Compare(i, j) == int(d) {
					b.append(a.cols.first+int(j), -values[k])
				}
			}
			b.closeRow()
		}
		return schedule(b, diagonal, d, plainBatch)
	}
	m := new(factors)
	var err error
	if m.lower, err = side(forward, slices.Repeat([]float64{1}, len(pivots))); err != nil {
		return nil, err
	}
	if m.upper, err = side(backward, pivots); err != nil {
		return nil, err
	}
	return m, nil
}

// factorIncompletely replaces a square block that has a full diagonal by its
// factors. It returns their pivots, and how many rows it did before a zero one.
func factorIncompletely(lu *block) (pivots []float64, rows int) {
	n := len(lu.starts) - 1
	pivots = make([]float64, n)
	// The row in hand is spread out in work. What lands beside its entries is never read.
	work, uppers := make([]float64, n), make([]int, n)
	for i := range int32(n) {
		cols, values := lu.row(i)
		for k, j := range cols {
			work[j] = values[k]
		}
		k := 0
		for ; cols[k] < i; k++ {
			j := cols[k]
			work[j] /= pivots[j]
			subtractRow(work, cols[k+1:], work[j], lu.cols[uppers[j]:lu.starts[j+1]], lu.values[uppers[j]:])
		}
		for k, j := range cols {
			values[k] = work[j]
		}
		if pivots[i], uppers[i] = work[i], lu.starts[i]+k+1; pivots[i] == 0 {
			return pivots, int(i)
		}
	}
	return pivots, n
}

// subtractRow subtracts a multiple of a row from x, in the wanted columns at least.
// It searches a long row, which would otherwise cost its length for each short one.
func subtractRow(x []float64, wanted []int32, times float64, cols []int32, values []float64) {
	if len(cols) <= 32*len(wanted) {
		for k, j := range cols {
			x[j] -= times * values[k]
		}
		return
	}
	for _, j := range wanted {
		if k, found := slices.BinarySearch(cols, j); found {
			x[j] -= times * values[k]
		}
	}
}
