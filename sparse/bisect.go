package sparse

import (
	"math"

	"github.com/parley-mpi/parley/internal/graph"
	"github.com/parley-mpi/parley/mpi"
)

// Bisect returns the same square matrix with its rows dealt out by recursive
// graph bisection: each rank gets a connected region, as far as may be, with an
// equal share of the entries. That shrinks the halos if the numbering is poor, or
// if the ranks are so many that slices are thin.
//
// Rank 0 cuts the graph, and needs 16 bytes for each entry of the whole matrix.
// Every rank keeps 8 bytes for each row, of which there must be fewer than 2³¹.
func (a *Matrix) Bisect() (*Matrix, error) {
	c, n := a.comm, a.rows.total()
	if err := a.checkSquare(); err != nil {
		return nil, err
	}
	if n > math.MaxInt32 {
		return nil, failf(mpi.ErrSize, "%d rows are too many to bisect", n)
	}
	edges := make([][2]int32, 0, len(a.own.cols)+len(a.ghost.cols))
	for e := range a.Entries() {
		edges = append(edges, [2]int32{int32(e.Row), int32(e.Col)})
	}
	parts, err := mpi.GatherSlices(c, edges, 0)
	if err != nil {
		return nil, err
	}
	owners := make([]int32, n)
	if c.Rank() == 0 {
		owners = graph.New(n, func(join func(i, j int32)) {
			for _, part := range parts {
				for _, edge := range part {
					join(edge[0], edge[1])
				}
			}
		}).Bisect(c.Size())
	}
	if err := mpi.Bcast(c, owners, 0); err != nil {
		return nil, err
	}
	rows := byOwners(owners, c.Rank(), c.Size())
	return createIn(c, rows, rows, func(b *builder) error { return b.assemble(a.Entries()) })
}
