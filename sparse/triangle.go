package sparse

import (
	"cmp"
	"slices"

	"github.com/parley-mpi/parley/internal/kernel/sell"
	"github.com/parley-mpi/parley/internal/work"
	"github.com/parley-mpi/parley/mpi"
)

// A Triangle is the diagonal of a matrix and the entries on one side of it,
// arranged for substitution. It takes about 12 bytes an entry and 16 a row.
type Triangle struct {
	comm   *mpi.Comm
	meter  work.Meter
	rows   int
	stages []stage
	ghosts []float64
}

// A stage is the rows that a rank can finish before it has to hear from others
// again. Their entries are negated, so that a sweep subtracts them.
type stage struct {
	ghost, own  sell.Matrix
	needsGhosts bool
	flops       float64
	results     exchange
}

func (s *stage) sweep(x, b, ghosts []float64) {
	if s.needsGhosts {
		s.ghost.Sweep(x, b, ghosts)
		b = x
	}
	s.own.Sweep(x, b, x)
}

// Lower returns the lower triangle of a square matrix, for forward substitution.
// Its diagonal must have no zero.
//
// With colours, one for each of this rank's rows, it is the lower triangle that
// the matrix would have if it were renumbered by colour: it has the entry (i, j)
// if j has a lower colour than i, or the same and j ≤ i. Vectors keep their own
// numbering. With those of [Matrix.Color], all ranks work at once, and exchange
// less often than once a colour. With nil it is the plain triangle, for which the
// ranks of a mesh mostly wait for each other.
func (a *Matrix) Lower(colors []int) (*Triangle, error) { return a.triangle(colors, forward) }

// Upper is like [Matrix.Lower], for backward substitution. It has the diagonal
// and the entries that Lower leaves out.
func (a *Matrix) Upper(colors []int) (*Triangle, error) { return a.triangle(colors, backward) }

// A direction is the sign of the step from a row to the next in a substitution.
type direction int

const (
	forward  direction = 1
	backward direction = -1
)

func (a *Matrix) triangle(colors []int, d direction) (*Triangle, error) {
	diagonal, err := a.diagonal()
	if err != nil {
		return nil, err
	}
	keys := make([]float64, a.rows.held())
	var refusal error
	if len(colors) > 0 {
		refusal = checkLength(a.comm, "colors", colors, len(keys))
	}
	if err := agree(a.comm, refusal); err != nil {
		return nil, err
	}
	for i, color := range colors {
		keys[i] = float64(color)
	}
	ghostKeys, err := a.halo.fetch(keys)
	if err != nil {
		return nil, err
	}

	b := newBuilder(a.comm, a.rows, a.cols)
	for i := range int32(len(keys)) {
		// The row comes after those of a lower key, and after those of its own that have a lower index.
		key, index := keys[i], a.rows.index(a.rows.first+int(i))
		keep := func(other float64, position int, value float64) {
			if other != key && (other < key) == (d == forward) || other == key && (index-a.cols.index(position))*int(d) > 0 {
				b.append(position, -value)
			}
		}
		cols, values := a.own.row(i)
		b.reserve(len(cols))
		for k, j := range cols {
			keep(keys[j], a.cols.first+int(j), values[k])
		}
		cols, values = a.ghost.row(i)
		for k, j := range cols {
			keep(ghostKeys[j], a.halo.positions[j], values[k])
		}
		b.closeRow()
	}
	if len(colors) > 0 {
		// Rows wait only for a few colours, whichever way they go, and memory is quicker upwards.
		return schedule(b, diagonal, forward, coloredBatch)
	}
	return schedule(b, diagonal, d, plainBatch)
}

// diagonal returns this rank's part of a diagonal that has no zero.
func (a *Matrix) diagonal() ([]float64, error) {
	if err := a.checkSquare(); err != nil {
		return nil, err
	}
	diagonal := make([]float64, a.rows.held())
	var zero error
	for i := range int32(len(diagonal)) {
		cols, values := a.own.row(i)
		k, found := slices.BinarySearch(cols, i)
		if !found {
			zero = failf(ErrZeroPivot, "row %d has nothing on the diagonal", a.rows.index(a.rows.first+int(i)))
			break
		}
		diagonal[i] = values[k]
	}
	return diagonal, agree(a.comm, zero)
}

// Solve sets x so that T·x = b. Each element is computed from the final values
// of those that it depends on, wherever they are, so the result is that of a
// sequential substitution but for the order of each row's sum. The vectors may
// be the same, but must not otherwise overlap.
func (t *Triangle) Solve(x, b []float64) error { return t.solve(x, b, nil) }

// solve takes part in every exchange even after a refusal, so that no rank is left waiting.
func (t *Triangle) solve(x, b []float64, refusal error) (err error) {
	refusal = cmp.Or(refusal, checkLength(t.comm, "x", x, t.rows), checkLength(t.comm, "b", b, t.rows))
	for i := range t.stages {
		s := &t.stages[i]
		s.results.receive()
		if refusal == nil {
			t.meter.Do(s.flops, func() { s.sweep(x, b, t.ghosts) })
		}
		s.results.send(x, refusal)
		if refusal, err = s.results.wait(); err != nil {
			return err
		}
		for _, l := range s.results.in {
			for k, ghost := range l.places {
				t.ghosts[ghost] = l.buffer[k]
			}
		}
	}
	return refusal
}

// Traffic is like [Matrix.Traffic], for a Solve.
func (t *Triangle) Traffic() int {
	bytes := 2 * 8 * t.rows
	for _, s := range t.stages {
		bytes += s.own.Bytes() + s.ghost.Bytes()
	}
	return bytes
}
