// Package sell holds sparse rows in the sliced ELLPACK form, and sweeps over
// them at the speed of memory. One sweep serves to multiply and to substitute.
//
// A slice is eight rows, one in each lane of a vector. It takes one entry from
// each in a step, and is padded with zeros. A zero stands for no entry: it adds
// nothing, even against an infinity. In a run, which is a step whose columns are
// consecutive, one index serves all lanes and one load fetches their operands.
// Rows that would need too much padding are kept singly.
//
// Slices lie in two streams:
//
//	index:  runs, gathers, first row or -1, [8 rows], a column for each run, 8 for each gather
//	values: 8 for each step, [8 divisors]
//
// and so do single rows:
//
//	index:  row, entries, their columns
//	values: the entries, [divisor]
//
// All instruction sets give the same bits, except in the payload of a NaN.
package sell

//go:generate go run -C ../gen ./sell -dir ../sell

const lanes = 8

// A Matrix is a sequence of rows. A [Packer] makes it.
type Matrix struct {
	segments   []segment
	rows, cols int // the lengths that the vectors need
	divide     bool
}

// A segment is some slices or some single rows. It is short, because a
// goroutine cannot be preempted in assembly.
type segment struct {
	index  []int32
	values []float64
	count  int
	single bool
}

// Sweep takes the rows in their order, and for each row i sets
//
//	y[i] = (b[i] + Σ a[i,j]·x[j]) / divisor[i]
//
// A nil b stands for zeros. Any of the vectors may be the same.
func (m *Matrix) Sweep(y, b, x []float64) {
	if len(y) < m.rows || b != nil && len(b) < m.rows || len(x) < m.cols {
		panic("sell: a vector is too short")
	}
	for i := range m.segments {
		if s := &m.segments[i]; s.single {
			sweepSingles(s, y, b, x, m.divide)
		} else {
			sweepSlices(s, y, b, x, m.divide)
		}
	}
}

// Bytes returns the size of the streams, all of which a sweep reads once.
func (m *Matrix) Bytes() (n int) {
	for _, s := range m.segments {
		n += 4*len(s.index) + 8*len(s.values)
	}
	return n
}
