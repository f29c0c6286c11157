package sparse

import (
	"gonum.org/v1/gonum/mat"

	"github.com/parley-mpi/parley/internal/argcheck"
	"github.com/parley-mpi/parley/mpi"
)

// Scatter deals out the root's matrix m; the other ranks' is ignored. If m is a
// [mat.NonZeroDoer], as band matrices and those of package mtx are, only its
// entries are visited.
func Scatter(c *mpi.Comm, m mat.Matrix, root int) (*Matrix, error) {
	if err := argcheck.Source(c, m, root); err != nil {
		return nil, err
	}
	size := make([]int, 2)
	if c.Rank() == root {
		size[0], size[1] = m.Dims()
	}
	if err := mpi.Bcast(c, size, root); err != nil {
		return nil, err
	}
	entries := func(yield func(Entry) bool) {
		more := true
		if c.Rank() == root {
			eachElement(m, func(i, j int, v float64) { more = more && (v == 0 || yield(Entry{i, j, v})) })
		}
	}
	return create(c, size[0], size[1], func(b *builder) error { return b.assemble(entries) })
}

func eachElement(m mat.Matrix, visit func(i, j int, v float64)) {
	if sparse, ok := m.(mat.NonZeroDoer); ok {
		sparse.DoNonZero(visit)
		return
	}
	rows, cols := m.Dims()
	for i := range rows {
		for j := range cols {
			visit(i, j, m.At(i, j))
		}
	}
}

// Gather returns the whole matrix on the root, and nil on the other ranks. It
// refuses one that is too large to be dense, for which there is [Matrix.Entries].
func (a *Matrix) Gather(root int) (*mat.Dense, error) {
	if err := argcheck.Root(a.comm, root); err != nil {
		return nil, err
	}
	rows, cols := a.Dims()
	var tooLarge error
	if a.comm.Rank() == root {
		tooLarge = argcheck.RoomHere(8*float64(rows)*float64(cols), "a dense matrix of %d by %d", rows, cols)
	}
	if err := agree(a.comm, tooLarge); err != nil {
		return nil, err
	}
	var mine []Entry
	for e := range a.Entries() {
		mine = append(mine, e)
	}
	parts, err := mpi.GatherSlices(a.comm, mine, root)
	if err != nil || a.comm.Rank() != root {
		return nil, err
	}
	if rows == 0 || cols == 0 {
		return new(mat.Dense), nil
	}
	m := mat.NewDense(rows, cols, nil)
	for _, part := range parts {
		for _, e := range part {
			m.Set(e.Row, e.Col, e.Value)
		}
	}
	return m, nil
}

// ScatterVec returns this rank's elements of the root's vector v, as
// [Matrix.Cols] names them. The other ranks' v is ignored.
func (a *Matrix) ScatterVec(v mat.Vector, root int) ([]float64, error) {
	if err := argcheck.Source(a.comm, v, root); err != nil {
		return nil, err
	}
	var all []float64
	var refusal error
	switch n := a.cols.total(); {
	case a.comm.Rank() != root:
	case v.Len() != n:
		refusal = failf(ErrShape, "the vector has %d elements, and the matrix %d columns", v.Len(), n)
	default:
		all = make([]float64, n)
		for position := range all {
			all[position] = v.AtVec(a.cols.index(position))
		}
	}
	if err := agree(a.comm, refusal); err != nil {
		return nil, err
	}
	x := make([]float64, a.cols.held())
	return x, mpi.Scatterv(a.comm, all, a.cols.counts(), nil, x, root)
}

// GatherVec returns on the root the vector of which y has the elements that
// [Matrix.Rows] names, and nil on the other ranks.
func (a *Matrix) GatherVec(y []float64, root int) (*mat.VecDense, error) {
	if err := argcheck.Root(a.comm, root); err != nil {
		return nil, err
	}
	var all []float64
	if a.comm.Rank() == root {
		all = make([]float64, a.rows.total())
	}
	if err := agree(a.comm, checkLength(a.comm, "y", y, a.rows.held())); err != nil {
		return nil, err
	}
	if err := mpi.Gatherv(a.comm, y, all, a.rows.counts(), nil, root); err != nil || a.comm.Rank() != root {
		return nil, err
	}
	if len(all) == 0 {
		return new(mat.VecDense), nil
	}
	v := mat.NewVecDense(len(all), nil)
	for position, value := range all {
		v.SetVec(a.rows.index(position), value)
	}
	return v, nil
}
