package sparse

import (
	"iter"
	"slices"

	"github.com/parley-mpi/parley/internal/kernel/huge"
	"github.com/parley-mpi/parley/mpi"
)

// An Entry is an element of a matrix. Indices start at 0.
type Entry struct {
	Row, Col int
	Value    float64
}

// New returns the matrix of the given size that is the sum of all ranks'
// entries. Any rank may give any entry, any number of times, as when finite
// elements are assembled.
func New(c *mpi.Comm, rows, cols int, entries []Entry) (*Matrix, error) {
	return create(c, rows, cols, func(b *builder) error { return b.assemble(slices.Values(entries)) })
}

// assemble sends the entries to the ranks that hold their rows, and adds all
// rows. It ranges over entries twice, to save copying them: to count, and to sort.
func (b *builder) assemble(entries iter.Seq[Entry]) error {
	rows := b.rows
	counts, leavingCounts := make([]int, rows.held()), make([]int, b.comm.Size())
	var outside error
	for e := range entries {
		if uint(e.Row) >= uint(rows.total()) || uint(e.Col) >= uint(b.cols.total()) {
			outside = b.outside(e.Row, e.Col)
			break
		}
		if position := rows.position(e.Row); rows.holds(position) {
			counts[position-rows.first]++
		} else {
			leavingCounts[rows.owner(position)]++
		}
	}
	if err := agree(b.comm, outside); err != nil {
		return err
	}
	next, nextLeaving := offsets(counts), offsets(leavingCounts)
	cells, leaving := huge.List[cell](next[len(counts)]), huge.List[Entry](nextLeaving[len(leavingCounts)])
	for e := range entries {
		if position := rows.position(e.Row); rows.holds(position) {
			cells[next[position-rows.first]] = cell{b.cols.position(e.Col), e.Value}
			next[position-rows.first]++
		} else {
			owner := rows.owner(position)
			leaving[nextLeaving[owner]] = e
			nextLeaving[owner]++
		}
	}
	received, _, err := deal(b.comm, leaving, leavingCounts)
	if err != nil {
		return err
	}
	arrived, starts := b.byRows(received)
	for i, n := range counts {
		b.open, cells = append(append(b.open, cells[:n]...), arrived[starts[i]:starts[i+1]]...), cells[n:]
		b.endRow()
	}
	return nil
}

// byRows sorts entries of this rank's rows, and returns where each row starts.
func (b *builder) byRows(entries []Entry) (cells []cell, starts []int) {
	// Each row's cursor starts one place on, and ends as the next row's start.
	cells, starts = huge.List[cell](len(entries)), huge.List[int](b.rows.held()+2)
	for _, e := range entries {
		starts[b.rows.position(e.Row)-b.rows.first+2]++
	}
	for i := range b.rows.held() {
		starts[i+2] += starts[i+1]
	}
	for _, e := range entries {
		cursor := &starts[b.rows.position(e.Row)-b.rows.first+1]
		cells[*cursor] = cell{b.cols.position(e.Col), e.Value}
		*cursor++
	}
	return cells, starts
}

// deal sends each rank the next counts[rank] elements, and returns the like.
func deal[T any](c *mpi.Comm, send []T, counts []int) (received []T, receivedCounts []int, err error) {
	receivedCounts = make([]int, len(counts))
	if err := mpi.Alltoall(c, counts, receivedCounts); err != nil {
		return nil, nil, err
	}
	received = huge.List[T](offsets(receivedCounts)[len(counts)])
	return received, receivedCounts, mpi.Alltoallv(c, send, counts, nil, received, receivedCounts, nil)
}
