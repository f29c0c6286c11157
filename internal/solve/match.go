package solve

import (
	"math"
	"slices"
)

const unmatched = -1

// match gives as many columns as it can a row of their own that has an entry in
// them, and returns those rows and their number. It admits small entries only
// when large ones do not suffice, since they will be the pivots.
//
// The method is Pothen and Fan's: in each pass, searches from all free rows look
// for paths that share no column.
func match(v *view) (rowOf []int32, matches int) {
	n := len(v.rows)
	m := matcher{view: v, rowOf: slices.Repeat([]int32{unmatched}, n), seen: make([]int, n)}
	free := slices.Clone(v.rows)
	for _, m.least = range []float64{0.25, 1e-2, 1e-5, 0} {
		const enough = 20 // passes, unless all entries count and the answer must be exact
		for pass, before := 0, n+1; len(free) < before && (pass < enough || m.least == 0); pass++ {
			m.pass++
			before, free = len(free), slices.DeleteFunc(free, m.augment)
		}
	}
	return m.rowOf, n - len(free)
}

type matcher struct {
	*view
	least float64 // of the entries that count
	rowOf []int32
	seen  []int // the last pass that came to each column
	pass  int
	path  []hop
}

// A hop is a row on a path, and the column by which the path leaves it.
type hop struct {
	row, col int32
	tried    int
}

func (m *matcher) size(i, j int32, value float64) float64 {
	return math.Abs(value * m.rowScale[i] * m.colScale[j])
}

// augment looks for a path from a free row to a free column, and matches along it.
func (m *matcher) augment(root int32) bool {
	m.path = append(m.path[:0], hop{row: root})
	for len(m.path) > 0 {
		top := &m.path[len(m.path)-1]
		if top.tried == 0 {
			if top.col = m.bestFree(top.row); top.col != unmatched {
				for _, h := range m.path {
					m.rowOf[h.col] = h.row
				}
				return true
			}
		}
		cols, values := m.a.Row(int(top.row))
		if top.tried == len(cols) {
			m.path = m.path[:len(m.path)-1]
			continue
		}
		k := top.tried
		if top.tried++; m.pass%2 == 0 { // taking turns in direction saves many passes
			k = len(cols) - 1 - k
		}
		if j := cols[k]; m.seen[j] != m.pass && m.size(top.row, j, values[k]) >= m.least {
			m.seen[j], top.col = m.pass, j
			m.path = append(m.path, hop{row: m.rowOf[j]})
		}
	}
	return false
}

// bestFree returns the free column in which row i is greatest, if any counts.
func (m *matcher) bestFree(i int32) int32 {
	best, greatest := int32(unmatched), m.least
	cols, values := m.a.Row(int(i))
	for k, j := range cols {
		if size := m.size(i, j, values[k]); m.rowOf[j] == unmatched && size >= greatest {
			best, greatest = j, size
		}
	}
	return best
}
