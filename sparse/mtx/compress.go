package mtx

import (
	"fmt"
	"math"
	"slices"

	"github.com/parley-mpi/parley/internal/kernel/huge"
)

type entry struct {
	row, col int32
	value    float64
}

// An entryList grows by chunks, so that it is never copied, and a size line that
// promises too much costs nothing.
type entryList [][]entry

func (l *entryList) add(e entry) {
	if n := len(*l); n == 0 || len((*l)[n-1]) == cap((*l)[n-1]) {
		*l = append(*l, huge.List[entry](64 << min(n, 13))[:0])
	}
	last := &(*l)[len(*l)-1]
	*last = append(*last, e)
}

// compress makes the matrix of the entries and their mirror images, and counts
// the entries that it adds to earlier ones.
func compress(h Header, entries entryList) (m *Matrix, duplicates int, err error) {
	mirror := h.Symmetry.mirror()
	each := func(visit func(entry)) {
		for _, chunk := range entries {
			for _, e := range chunk {
				if visit(e); mirror != 0 && e.row != e.col {
					visit(entry{e.col, e.row, mirror * e.value})
				}
			}
		}
	}
	// Each row's cursor starts one place on, and ends as the next row's start.
	starts := make([]int, h.Rows+2)
	each(func(e entry) { starts[int(e.row)+2]++ })
	for i := range h.Rows + 1 {
		starts[i+1] += starts[i]
	}
	total := starts[h.Rows+1]
	all := &Matrix{h.Cols, starts[:h.Rows+1], huge.List[int32](total), huge.List[float64](total)}
	each(func(e entry) {
		k := &starts[int(e.row)+1]
		all.cols[*k], all.values[*k] = e.col, e.value
		*k++
	})

	m = &Matrix{h.Cols, all.starts, all.cols[:0], all.values[:0]}
	var row []entry
	for i := range h.Rows {
		cols, values := all.Row(i)
		row = row[:0]
		for k, j := range cols {
			row = append(row, entry{col: j, value: values[k]})
		}
		if !slices.IsSorted(cols) {
			slices.SortStableFunc(row, func(a, b entry) int { return int(a.col - b.col) })
		}
		m.starts[i] = len(m.values)
		for k := 0; k < len(row); {
			sum := row[k]
			for k++; k < len(row) && row[k].col == sum.col; k++ {
				if !h.Pattern {
					sum.value += row[k].value
				}
				if mirror == 0 || int(sum.col) <= i {
					duplicates++
				}
			}
			if math.IsInf(sum.value, 0) {
				return nil, 0, fmt.Errorf("the entries at (%d, %d) add up to infinity", i+1, sum.col+1)
			}
			if sum.value != 0 {
				m.cols, m.values = append(m.cols, sum.col), append(m.values, sum.value)
			}
		}
	}
	m.starts[h.Rows] = len(m.values)
	return m, duplicates, nil
}
