package sparse

import (
	"cmp"
	"math"
	"slices"

	"github.com/parley-mpi/parley/internal/argcheck"
	"github.com/parley-mpi/parley/mpi"
)

// FromRows returns the matrix of the given size whose row i has the entries that
// row(i, add) adds. Each rank asks once for each of its own rows, in ascending
// order. Columns may come in any order, and values for the same one add up.
func FromRows(c *mpi.Comm, rows, cols int, row func(i int, add func(j int, value float64))) (*Matrix, error) {
	return create(c, rows, cols, func(b *builder) error {
		var outside error
		var i int
		add := func(j int, value float64) {
			if outside = cmp.Or(outside, b.checkIndex(i, j)); outside == nil {
				b.add(j, value)
			}
		}
		for i = b.rows.first; i < b.rows.end && outside == nil; i++ {
			row(i, add)
			b.endRow()
		}
		return agree(b.comm, outside)
	})
}

// create makes a matrix in slices, whose rows fill gives to the builder.
func create(c *mpi.Comm, rows, cols int, fill func(*builder) error) (*Matrix, error) {
	if err := argcheck.Same(c, "a matrix's size", rows, cols); err != nil {
		return nil, err
	}
	switch {
	case min(rows, cols) < 0:
		return nil, failf(ErrShape, "a size of %d by %d", rows, cols)
	case max(rows, cols)/c.Size() >= math.MaxInt32:
		return nil, failf(mpi.ErrSize, "%d by %d, where a rank can hold up to 2^31-2 rows and columns", rows, cols)
	}
	const emptyRow = 48 // bytes, while it is being made
	if err := argcheck.Room(c, emptyRow*float64(rows/c.Size()), "a sparse matrix of %d rows", rows); err != nil {
		return nil, err
	}
	return createIn(c, bySlices(rows, c.Rank(), c.Size()), bySlices(cols, c.Rank(), c.Size()), fill)
}

func createIn(c *mpi.Comm, rows, cols *partition, fill func(*builder) error) (_ *Matrix, err error) {
	if c, err = c.Dup(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = c.Free() // it has no attributes of ours that could fail
		}
	}()
	b := newBuilder(c, rows, cols)
	if err := fill(b); err != nil {
		return nil, err
	}
	p, err := b.finish()
	if err != nil {
		return nil, err
	}
	return newMatrix(p)
}

// A builder makes a part, row by row.
type builder struct {
	part
	open      []cell // the unfinished row
	positions []int  // of the ghost block's entries, whose columns are numbered at the end
}

type cell struct {
	position int
	value    float64
}

func newBuilder(c *mpi.Comm, rows, cols *partition) *builder {
	b := &builder{part: part{comm: c, rows: rows, cols: cols}}
	b.own.starts, b.ghost.starts = make([]int, 1, rows.held()+1), make([]int, 1, rows.held()+1)
	return b
}

func (b *builder) checkIndex(i, j int) error {
	if rows, cols := b.rows.total(), b.cols.total(); i < 0 || i >= rows || j < 0 || j >= cols {
		return failf(ErrShape, "entry (%d, %d) is outside a matrix of %d by %d", i, j, rows, cols)
	}
	return nil
}

func (b *builder) add(position int, value float64) { b.open = append(b.open, cell{position, value}) }

func (b *builder) endRow() {
	slices.SortStableFunc(b.open, func(x, y cell) int { return x.position - y.position })
	b.reserve(len(b.open))
	for rest := b.open; len(rest) > 0; {
		sum := cell{position: rest[0].position}
		for ; len(rest) > 0 && rest[0].position == sum.position; rest = rest[1:] {
			sum.value += rest[0].value
		}
		switch {
		case sum.value == 0:
		case b.cols.holds(sum.position):
			b.own.cols, b.own.values = append(b.own.cols, int32(sum.position-b.cols.first)), append(b.own.values, sum.value)
		default:
			b.positions, b.ghost.values = append(b.positions, sum.position), append(b.ghost.values, sum.value)
		}
	}
	b.own.starts, b.ghost.starts = append(b.own.starts, len(b.own.values)), append(b.ghost.starts, len(b.ghost.values))
	b.open = b.open[:0]
}

// reserve makes room for n more entries of the own block. It grows towards the
// size that the rows so far predict, in fewer steps than append would take.
func (b *builder) reserve(n int) {
	have := len(b.own.values)
	if have+n <= min(cap(b.own.cols), cap(b.own.values)) {
		return
	}
	predicted := float64(have+n) / float64(len(b.own.starts)) * float64(b.rows.held())
	more := n + int(min(1.05*predicted-float64(have), 7*float64(have)))
	b.own.cols, b.own.values = slices.Grow(b.own.cols, more), slices.Grow(b.own.values, more)
}

// finish numbers the ghosts and sets up their exchange.
func (b *builder) finish() (_ *part, err error) {
	ghosts := slices.Clone(slices.Compact(slices.Sorted(slices.Values(b.positions))))
	var tooMany error
	if len(ghosts) >= math.MaxInt32 {
		tooMany = failf(mpi.ErrSize, "the rows of rank %d use %d columns of other ranks", b.comm.Rank(), len(ghosts))
	}
	if err := agree(b.comm, tooMany); err != nil {
		return nil, err
	}
	p := b.part
	p.ghost.cols = make([]int32, len(b.positions))
	for k, position := range b.positions {
		j, _ := slices.BinarySearch(ghosts, position)
		p.ghost.cols[k] = int32(j)
	}
	p.halo, err = newHalo(p.comm, p.cols, ghosts)
	return &p, err
}
