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
		err = m.eachBatch(g.all.Rank(), func(batch linalg.Mat[float64], first int, _, _ []int) error {
			_, err := mpi.Recv(g.all, batch.Data, root, 0)
			m.local.Slice(first, first+batch.Rows, 0, batch.Cols).Copy(batch)
			return err
		})
	} else {
		m.Fill(a.At)
		err = m.eachOtherBatch(func(rank int, batch linalg.Mat[float64], rows, cols []int) error {
			for r, i := range rows {
				for c, j := range cols {
					batch.Data[r*batch.Stride+c] = a.At(i, j)
				}
			}
			return mpi.Send(g.all, batch.Data, rank, 0)
		})
	}
	if err != nil {
		return nil, err
	}
	return m, nil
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
		return nil, m.eachBatch(all.Rank(), func(batch linalg.Mat[float64], first int, _, _ []int) error {
			batch.Copy(m.local.Slice(first, first+batch.Rows, 0, batch.Cols))
			return mpi.Send(all, batch.Data, root, 0)
		})
	}

	whole := mat.NewDense(m.rows.n, m.cols.n, nil)
	place := func(batch linalg.Mat[float64], rows, cols []int) {
		for r, i := range rows {
			from, to := batch.Row(r), whole.RawRowView(i)
			for c, j := range cols {
				to[j] = from[c]
			}
		}
	}
	place(m.local, m.rows.indices(), m.cols.indices())
	err := m.eachOtherBatch(func(rank int, batch linalg.Mat[float64], rows, cols []int) error {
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
func (m *Matrix) eachBatch(rank int, f func(batch linalg.Mat[float64], first int, rows, cols []int) error) error {
	const elements = 1 << 16
	rows, cols := m.rows.at(rank/m.cols.ranks).indices(), m.cols.at(rank%m.cols.ranks).indices()
	if len(cols) == 0 {
		return nil
	}
	step := min(max(1, elements/len(cols)), len(rows))
	buffer := make([]float64, step*len(cols))
	for first := 0; first < len(rows); first += step {
		some := rows[first:min(first+step, len(rows))]
		if err := f(linalg.Shape(buffer, len(some), len(cols)), first, some, cols); err != nil {
			return err
		}
	}
	return nil
}

// eachOtherBatch is eachBatch for all ranks but this one.
func (m *Matrix) eachOtherBatch(f func(rank int, batch linalg.Mat[float64], rows, cols []int) error) error {
	for rank := range m.grid.all.Size() {
		if rank == m.grid.all.Rank() {
			continue
		}
		err := m.eachBatch(rank, func(batch linalg.Mat[float64], _ int, rows, cols []int) error {
			return f(rank, batch, rows, cols)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
