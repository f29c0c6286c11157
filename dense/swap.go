package dense

import (
	"maps"
	"slices"

	"github.com/parley-mpi/parley/internal/kernel/linalg"
	"github.com/parley-mpi/parley/mpi"
)

// batchCols is how many columns are updated between looks at the next panel's broadcast,
// and how many a message of swapped rows holds.
const batchCols = 960

// A swapper applies the pivots and multipliers of panels to ranges of local columns.
type swapper[T linalg.Float] struct {
	*part[T]
	top, transit []T
}

// eliminateRest applies a panel to the columns from a given one on, while the next panel travels.
func (s *swapper[T]) eliminateRest(p *panel[T], from int, next *panel[T]) error {
	for count := s.cols.count(); from < count; from += batchCols {
		if err := s.eliminate(p, from, min(from+batchCols, count)); err != nil {
			return err
		}
		if err := next.advance(); err != nil {
			return err
		}
	}
	return nil
}

// eliminate applies a panel to columns [from, to).
func (s *swapper[T]) eliminate(p *panel[T], from, to int) error {
	first, end := s.rows.before(p.k), s.rows.before(p.k+len(p.pivots))
	own := s.local.Slice(first, end, from, s.padded(to))
	below := s.local.Slice(end, s.local.Rows, from, s.padded(to))
	flops := float64(len(p.pivots)*(to-from)) * float64(len(p.pivots)+2*below.Rows)
	if s.rows.ranks == 1 {
		s.grid.meter.Do(flops, func() { s.kernels.Eliminate(p.block, own, below, p.pivots) })
		return nil
	}
	top, err := s.exchange(p.k, p.pivots, from, to)
	if err != nil {
		return err
	}
	s.grid.meter.Do(flops, func() { s.kernels.Eliminate(p.block, top, below, nil) })
	own.Copy(top)
	return nil
}

// swap exchanges row k+i with row k+pivots[i], for each i in turn, in columns [from, to).
func (s *swapper[T]) swap(k int, pivots []int, from, to int) error {
	if s.rows.ranks == 1 && from < to {
		s.grid.meter.Do(0, func() { s.kernels.Swap(s.local.Slice(k, s.local.Rows, from, s.padded(to)), pivots) })
		return nil
	}
	for ; from < to; from += batchCols {
		end := min(from+batchCols, to)
		top, err := s.exchange(k, pivots, from, end)
		if err != nil {
			return err
		}
		s.local.Slice(s.rows.before(k), s.rows.before(k+len(pivots)), from, s.padded(end)).Copy(top)
	}
	return nil
}

// exchange is swap across a column of ranks, except that the rows which belong in
// the block at k are not stored, but returned, with their padding, on every rank.
func (s *swapper[T]) exchange(k int, pivots []int, from, to int) (linalg.Mat[T], error) {
	rising, sinking := netMoves(k, pivots)
	column, width := s.grid.column, to-from
	row := func(i int) []T { return s.local.Row(s.rows.before(i))[from:to] }
	transit := linalg.Shape(linalg.Grow(&s.transit, len(pivots)*width), len(pivots), width)
	padded := s.padded(to) - from
	top := linalg.Shape(linalg.Grow(&s.top, len(pivots)*padded), len(pivots), padded)

	counts, displs := s.group(rising, width, func(m move) int { return m.from })
	for slot, m := range rising {
		if s.rows.owns(m.from) {
			copy(transit.Row(slot), row(m.from))
		}
	}
	if err := column.Allgatherv(mpi.InPlace, mpi.Slice(transit.Data), counts, displs); err != nil {
		return top, err
	}
	for slot, m := range rising {
		t := top.Row(m.to - k)
		clear(t[copy(t, transit.Row(slot)):])
	}

	counts, displs = s.group(sinking, width, func(m move) int { return m.to })
	send, recv := mpi.Slice(transit.Data), mpi.Slice(transit.Data[displs[s.rows.me]:][:counts[s.rows.me]])
	if s.rows.owns(k) {
		for slot, m := range sinking {
			copy(transit.Row(slot), row(m.from))
		}
		recv = mpi.InPlace
	}
	if err := column.Scatterv(send, counts, displs, recv, s.rows.owner(k)); err != nil {
		return top, err
	}
	for slot, m := range sinking {
		if s.rows.owns(m.to) {
			copy(row(m.to), transit.Row(slot))
		}
	}
	return top, nil
}

// A move takes a row to another place.
type move struct{ from, to int }

// netMoves returns the effect of the swaps for the block of rows at k: a move to
// each row of the block, and those to rows below it, which all come from the block.
func netMoves(k int, pivots []int) (rising, sinking []move) {
	source := make(map[int]int, 2*len(pivots))
	for i, p := range pivots {
		source[i], source[p] = i, p
	}
	for i, p := range pivots {
		source[i], source[p] = source[p], source[i]
	}
	var moves []move
	for _, to := range slices.Sorted(maps.Keys(source)) {
		moves = append(moves, move{k + source[to], k + to})
	}
	return moves[:len(pivots)], moves[len(pivots):]
}

// group sorts moves by the owner of one of their rows, and returns where each rank's lie, in elements.
func (s *swapper[T]) group(moves []move, width int, row func(move) int) (counts, displs []int) {
	slices.SortStableFunc(moves, func(a, b move) int { return s.rows.owner(row(a)) - s.rows.owner(row(b)) })
	counts, displs = make([]int, s.rows.ranks), make([]int, s.rows.ranks)
	for _, m := range moves {
		counts[s.rows.owner(row(m))] += width
	}
	for rank := 1; rank < len(displs); rank++ {
		displs[rank] = displs[rank-1] + counts[rank-1]
	}
	return counts, displs
}
