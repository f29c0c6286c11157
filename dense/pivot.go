package dense

import (
	"github.com/parley-mpi/parley/internal/kernel/linalg"
	"github.com/parley-mpi/parley/mpi"
)

// factorTogether factors a panel whose rows are spread over a column of ranks. Each works on its
// own rows under a copy of the square on the diagonal, so a swap needs only the pivot's row to travel.
func (p *panel[T]) factorTogether() error {
	width, j := len(p.pivots), p.cols.before(p.k)
	first, below := p.rows.before(p.k), p.rows.before(p.k+width)
	ownTop, ownRest := p.local.Slice(first, below, j, j+width), p.local.Slice(below, p.local.Rows, j, j+width)
	top, rest := p.block.Slice(0, width, 0, width), p.block.Slice(width, p.block.Rows, 0, width)
	column, root := p.grid.column, p.rows.owner(p.k)

	top.Slice(0, ownTop.Rows, 0, width).Copy(ownTop)
	err := mpi.Bcast(column, top.Data[:width*top.Stride], root)
	rest.Copy(ownRest)

	indices := p.rows.indices()[below:]
	winner := make([]T, width)
	choose := func(c, row int) {
		if err != nil {
			return
		}
		own := mpi.Loc[uint64]{Value: linalg.Magnitude(p.block.Row(row)[c]), Index: p.k + row}
		if row >= width {
			own.Index = indices[row-width]
		}
		var best mpi.Loc[uint64]
		if best, err = mpi.AllreduceValue(column, own, mpi.MaxLoc); err != nil {
			return
		}
		if p.pivots[c] = best.Index - p.k; p.pivots[c] < width {
			row = p.pivots[c]
		}
		if p.pivots[c] < width || best == own {
			copy(winner, p.block.Row(row))
			copy(p.block.Row(row), top.Row(c))
		}
		err = mpi.Bcast(column, winner, p.rows.owner(best.Index))
		copy(top.Row(c), winner)
	}
	// It communicates, so it is not for the meter.
	column.Compute(panelFlops(p.block.Rows, width), func() { p.kernels.Factor(p.block.Slice(0, p.block.Rows, 0, p.kernels.Pad(width)), p.pivots, choose) })
	ownTop.Copy(top)
	ownRest.Copy(rest)
	return err
}
