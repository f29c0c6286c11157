package sparse

import (
	"math"
	"math/bits"
	"slices"

	"github.com/parley-mpi/parley/internal/argcheck"
	"github.com/parley-mpi/parley/internal/kernel/huge"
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
			if uint(j) < uint(cols) {
				b.add(j, value)
			} else if outside == nil {
				outside = b.outside(i, j)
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
	b.own.starts, b.ghost.starts = huge.List[int](rows.held() + 1)[:1], huge.List[int](rows.held() + 1)[:1]
	return b
}

func (b *builder) outside(i, j int) error {
	return failf(ErrShape, "entry (%d, %d) is outside a matrix of %d by %d", i, j, b.rows.total(), b.cols.total())
}

func (b *builder) add(position int, value float64) { b.open = append(b.open, cell{position, value}) }

// endRow adds the open row, whose cells may be in any order and may share positions.
func (b *builder) endRow() {
	cells := b.open
	b.open = b.open[:0]
	sortCells(cells)
	b.reserve(len(cells))
	for len(cells) > 0 {
		sum := cells[0]
		for cells = cells[1:]; len(cells) > 0 && cells[0].position == sum.position; cells = cells[1:] {
			sum.value += cells[0].value
		}
		b.append(sum.position, sum.value)
	}
	b.closeRow()
}

// sortCells is stable, so values add up in the order in which they were given.
func sortCells(cells []cell) {
	const short = 64 // for which calling a function to compare is most of the time
	if len(cells) > short {
		slices.SortStableFunc(cells, func(x, y cell) int { return x.position - y.position })
		return
	}
	for i, c := range cells {
		for ; i > 0 && cells[i-1].position > c.position; i-- {
			cells[i] = cells[i-1]
		}
		cells[i] = c
	}
}

// append adds an entry straight to its block, in which positions must ascend until closeRow.
func (b *builder) append(position int, value float64) {
	switch {
	case value == 0:
	case b.cols.holds(position):
		b.own.cols = append(b.own.cols, int32(position-b.cols.first))
		b.own.values = append(b.own.values, value)
	default:
		b.positions = append(b.positions, position)
		b.ghost.values = append(b.ghost.values, value)
	}
}

func (b *builder) closeRow() {
	b.own.starts = append(b.own.starts, len(b.own.values))
	b.ghost.starts = append(b.ghost.starts, len(b.ghost.values))
}

// reserve makes room for n more entries of the own block. It grows towards the
// size that the rows so far predict, in fewer steps than append would take.
func (b *builder) reserve(n int) {
	have := len(b.own.values)
	if have+n <= min(cap(b.own.cols), cap(b.own.values)) {
		return
	}
	predicted := float64(have+n) / float64(len(b.own.starts)) * float64(b.rows.held())
	entries := have + n + int(min(max(1.05*predicted-float64(have), float64(have)/8), 7*float64(have)))
	b.own.cols = append(huge.List[int32](entries)[:0], b.own.cols...)
	b.own.values = append(huge.List[float64](entries)[:0], b.own.values...)
}

// finish numbers the ghosts and sets up their exchange.
func (b *builder) finish() (_ *part, err error) {
	ghosts, cols := number(b.positions, b.cols.total())
	var tooMany error
	if len(ghosts) >= math.MaxInt32 {
		tooMany = failf(mpi.ErrSize, "the rows of rank %d use %d columns of other ranks", b.comm.Rank(), len(ghosts))
	}
	if err := agree(b.comm, tooMany); err != nil {
		return nil, err
	}
	p := b.part
	p.ghost.cols = cols
	p.halo, err = newHalo(p.comm, p.cols, ghosts)
	return &p, err
}

// number returns the distinct positions in ascending order, and the place of each position among them. They are below limit.
func number(positions []int, limit int) (distinct []int, places []int32) {
	places = make([]int32, len(positions))
	if len(positions) < limit/64 {
		distinct = slices.Clone(slices.Compact(slices.Sorted(slices.Values(positions))))
		for k, position := range positions {
			j, _ := slices.BinarySearch(distinct, position)
			places[k] = int32(j)
		}
		return distinct, places
	}
	// A bit for every position takes no more memory than these do, and a tenth of the time of sorting them.
	set, before := make([]uint64, limit/64+1), make([]int32, limit/64+1)
	for _, position := range positions {
		set[position/64] |= 1 << (position % 64)
	}
	for w, word := range set {
		for before[w] = int32(len(distinct)); word != 0; word &= word - 1 {
			distinct = append(distinct, 64*w+bits.TrailingZeros64(word))
		}
	}
	for k, position := range positions {
		places[k] = before[position/64] + int32(bits.OnesCount64(set[position/64]&(1<<(position%64)-1)))
	}
	return distinct, places
}
