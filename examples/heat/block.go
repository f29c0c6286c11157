package main

import "github.com/parley-mpi/parley/mpi"

// courant is the time step over the square of the spacing. The method is stable up to 1/6.
const courant = 1.0 / 8

// A point has an index in each dimension.
type point = [3]int

// A block is one rank's part of the cube. Its points are numbered from 1, inside a halo one point deep.
type block struct {
	grid        *mpi.Comm
	side, step  int
	start, size point     // where it lies in the cube
	u, next     []float64 // this step's temperatures and the next's
	faces       []face
	requests    []mpi.Request
}

// A face is what a block exchanges with one neighbour.
type face struct {
	neighbour  int
	edge, halo mpi.Layout
}

// newBlock returns this rank's block at step 0.
func newBlock(grid *mpi.Comm, side int) (*block, error) {
	dims, _, coords, err := grid.CartGet()
	if err != nil {
		return nil, err
	}
	b := &block{grid: grid, side: side}
	for d := range dims {
		b.start[d] = coords[d] * side / dims[d]
		b.size[d] = (coords[d]+1)*side/dims[d] - b.start[d]
	}
	for d, n := range b.size {
		// Beyond the cube is ProcNull, from which nothing comes, so that halo stays at zero.
		before, after, err := grid.CartShift(d, 1)
		if err != nil {
			return nil, err
		}
		b.faces = append(b.faces, face{before, b.plane(d, 1), b.plane(d, 0)}, face{after, b.plane(d, n), b.plane(d, n+1)})
	}
	points := b.index(b.size[0]+2, 0, 0)
	b.u, b.next = make([]float64, points), make([]float64, points)
	b.analytic(func(i int, temperature float64) { b.u[i] = temperature })
	return b, nil
}

func (b *block) spacing() float64 { return 1 / float64(b.side+1) }

func (b *block) index(i, j, k int) int { return (i*(b.size[1]+2)+j)*(b.size[2]+2) + k }

// box selects the points of the given size from start on.
func (b *block) box(start, size point) mpi.Layout {
	return mpi.Subarray([]int{b.size[0] + 2, b.size[1] + 2, b.size[2] + 2}, size[:], start[:], mpi.RowMajor)
}

// plane selects the points whose index in dimension d is i.
func (b *block) plane(d, i int) mpi.Layout {
	start, size := point{1, 1, 1}, b.size
	start[d], size[d] = i, 1
	return b.box(start, size)
}

// advance takes one step. It is collective.
func (b *block) advance() error {
	const tag = 0
	b.requests = b.requests[:0]
	for _, f := range b.faces {
		b.requests = append(b.requests,
			b.grid.Irecv(mpi.View(b.u, f.halo), f.neighbour, tag),
			b.grid.Isend(mpi.View(b.u, f.edge), f.neighbour, tag))
	}
	// The points that touch no halo are computed while the faces travel.
	b.relax(point{2, 2, 2}, point{b.size[0] - 1, b.size[1] - 1, b.size[2] - 1})
	if err := mpi.Waitall(b.requests...); err != nil {
		return err
	}
	for d, n := range b.size {
		for _, i := range []int{1, n} {
			first, last := point{1, 1, 1}, b.size
			first[d], last[d] = i, i
			b.relax(first, last)
		}
	}
	b.u, b.next = b.next, b.u
	b.step++
	return nil
}

// relax computes the next step of the points from first to last.
func (b *block) relax(first, last point) {
	u, next, row, plane := b.u, b.next, b.index(0, 1, 0), b.index(1, 0, 0)
	for i := first[0]; i <= last[0]; i++ {
		for j := first[1]; j <= last[1]; j++ {
			for p, end := b.index(i, j, first[2]), b.index(i, j, last[2]); p <= end; p++ {
				next[p] = u[p] + courant*(u[p-1]+u[p+1]+u[p-row]+u[p+row]+u[p-plane]+u[p+plane]-6*u[p])
			}
		}
	}
}
