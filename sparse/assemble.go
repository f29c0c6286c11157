package sparse

import (
	"cmp"
	"iter"
	"slices"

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
// rows. It ranges over entries several times, to save copying them.
func (b *builder) assemble(entries iter.Seq[Entry]) error {
	received, err := b.forward(entries)
	if err != nil {
		return err
	}
	mine := func(visit func(i int, e Entry)) {
		for _, source := range []iter.Seq[Entry]{entries, slices.Values(received)} {
			for e := range source {
				if position := b.rows.position(e.Row); b.rows.holds(position) {
					visit(position-b.rows.first, e)
				}
			}
		}
	}
	counts := make([]int, b.rows.held())
	mine(func(i int, _ Entry) { counts[i]++ })
	next := offsets(counts)
	cells := make([]cell, next[len(counts)])
	mine(func(i int, e Entry) {
		cells[next[i]] = cell{b.cols.position(e.Col), e.Value}
		next[i]++
	})
	for _, n := range counts {
		b.open, cells = append(b.open, cells[:n]...), cells[n:]
		b.endRow()
	}
	return nil
}

// forward checks the entries, sends off those of other ranks' rows, and returns
// those that arrive.
func (b *builder) forward(entries iter.Seq[Entry]) ([]Entry, error) {
	counts := make([]int, b.comm.Size())
	var outside error
	for e := range entries {
		if outside = cmp.Or(outside, b.checkIndex(e.Row, e.Col)); outside != nil {
			break
		}
		if position := b.rows.position(e.Row); !b.rows.holds(position) {
			counts[b.rows.owner(position)]++
		}
	}
	if err := agree(b.comm, outside); err != nil {
		return nil, err
	}
	next := offsets(counts)
	leaving := make([]Entry, next[len(counts)])
	for e := range entries {
		if position := b.rows.position(e.Row); !b.rows.holds(position) {
			owner := b.rows.owner(position)
			leaving[next[owner]] = e
			next[owner]++
		}
	}
	received, _, err := deal(b.comm, leaving, counts)
	return received, err
}

// deal sends each rank the next counts[rank] elements, and returns the like.
func deal[T any](c *mpi.Comm, send []T, counts []int) (received []T, receivedCounts []int, err error) {
	receivedCounts = make([]int, len(counts))
	if err := mpi.Alltoall(c, counts, receivedCounts); err != nil {
		return nil, nil, err
	}
	received = make([]T, offsets(receivedCounts)[len(counts)])
	return received, receivedCounts, mpi.Alltoallv(c, send, counts, nil, received, receivedCounts, nil)
}
