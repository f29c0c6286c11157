package dense

import (
	"gonum.org/v1/gonum/mat"

	"github.com/parley-mpi/parley/internal/argcheck"
	"github.com/parley-mpi/parley/internal/kernel/linalg"
	"github.com/parley-mpi/parley/mpi"
)

// Scatter spreads a copy of the root's matrix over the grid. The other ranks may pass nil.
func Scatter(g *Grid, a mat.Matrix, root int) (*Matrix, error) {
	if err := argcheck.Source(g.all, a, root); err != nil {
		return nil, err
	}
	var dims [2]int
	if g.all.Rank() == root {
		dims[0], dims[1] = a.Dims()
	}
	if err := mpi.Bcast(g.all, dims[:], root); err != nil {
		return nil, err
	}
	m, err := New(g, dims[0], dims[1])
	if err != nil {
		return nil, err
	}
	if g.all.Rank() != root {
		err = m.eachBatch(g.all.Rank(), func(batch linalg.Mat[float64], first int, _ []int, _ axis) error {
			_, err := mpi.Recv(g.all, batch.Data, root, 0)
			m.local.Slice(first, first+batch.Rows, 0, batch.Cols).Copy(batch)
			return err
		})
	} else {
		extract(m.elements(), a, m.rows.indices(), m.cols)
		err = m.eachOtherBatch(func(rank int, batch linalg.Mat[float64], rows []int, cols axis) error {
			extract(batch, a, rows, cols)
			return mpi.Send(g.all, batch.Data, rank, 0)
		})
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// extract sets dst to the given rows and columns of a, in the quickest way that a allows.
func extract(dst linalg.Mat[float64], a mat.Matrix, rows []int, cols axis) {
	switch a := a.(type) {
	case mat.RawRowViewer:
		for r, i := range rows {
			cols.take(dst.Row(r), a.RawRowView(i))
		}
	case mat.RowNonZeroDoer:
		whole := make([]float64, cols.n)
		for r, i := range rows {
			a.DoRowNonZero(i, func(_, j int, value float64) { whole[j] = value })
			cols.take(dst.Row(r), whole)
			a.DoRowNonZero(i, func(_, j int, _ float64) { whole[j] = 0 })
		}
	default:
		indices := cols.indices()
		for r, i := range rows {
			for c, j := range indices {
				dst.Row(r)[c] = a.At(i, j)
			}
		}
	}
}

// Gather returns the whole matrix on the root, and nil on the other ranks.
func (m *Matrix) Gather(root int) (*mat.Dense, error) {
	all := m.grid.all
	if err := argcheck.Root(all, root); err != nil {
		return nil, err
	}
	elements := 0
	if all.Rank() == root {
		elements = m.rows.n * m.cols.n
	}
	if err := checkRoom(m.grid, m.rows.n, m.cols.n, elements); err != nil {
		return nil, err
	}
	if all.Rank() != root {
		return nil, m.eachBatch(all.Rank(), func(batch linalg.Mat[float64], first int, _ []int, _ axis) error {
			batch.Copy(m.local.Slice(first, first+batch.Rows, 0, batch.Cols))
			return mpi.Send(all, batch.Data, root, 0)
		})
	}

	whole := mat.NewDense(m.rows.n, m.cols.n, nil)
	place := func(batch linalg.Mat[float64], rows []int, cols axis) {
		for r, i := range rows {
			cols.put(whole.RawRowView(i), batch.Row(r))
		}
	}
	place(m.local, m.rows.indices(), m.cols)
	err := m.eachOtherBatch(func(rank int, batch linalg.Mat[float64], rows []int, cols axis) error {
		_, err := mpi.Recv(all, batch.Data, rank, 0)
		place(batch, rows, cols)
		return err
	})
	if err != nil {
		return nil, err
	}
	return whole, nil
}

// eachBatch cuts a rank's part into messages of whole rows. It calls f with a buffer for each,
// the local index of its first row, and its rows and columns in the whole matrix.
func (m *Matrix) eachBatch(rank int, f func(batch linalg.Mat[float64], first int, rows []int, cols axis) error) error {
	const elements = 1 << 16
	rows, cols := m.rows.at(rank/m.cols.ranks).indices(), m.cols.at(rank%m.cols.ranks)
	width := cols.count()
	if width == 0 {
		return nil
	}
	step := min(max(1, elements/width), len(rows))
	buffer := make([]float64, step*width)
	for first := 0; first < len(rows); first += step {
		some := rows[first:min(first+step, len(rows))]
		if err := f(linalg.Shape(buffer, len(some), width), first, some, cols); err != nil {
			return err
		}
	}
	return nil
}

// eachOtherBatch is eachBatch for all ranks but this one.
func (m *Matrix) eachOtherBatch(f func(rank int, batch linalg.Mat[float64], rows []int, cols axis) error) error {
	for rank := range m.grid.all.Size() {
		if rank == m.grid.all.Rank() {
			continue
		}
		err := m.eachBatch(rank, func(batch linalg.Mat[float64], _ int, rows []int, cols axis) error {
			return f(rank, batch, rows, cols)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
