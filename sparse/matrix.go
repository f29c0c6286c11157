package sparse

import (
	"cmp"
	"iter"

	"github.com/parley-mpi/parley/internal/kernel/sell"
	"github.com/parley-mpi/parley/internal/work"
	"github.com/parley-mpi/parley/mpi"
)

// A Matrix is one rank's rows of a sparse matrix, which never changes. It takes
// up to about 25 bytes an entry.
type Matrix struct {
	part
	nonZeros int
	meter    work.Meter

	// The blocks again, packed for multiplying.
	packedOwn, packedGhost sell.Matrix
}

// A part is a rank's rows in two blocks. The columns of own are the elements of
// a vector that the rank holds, and those of ghost are what the halo fetches.
type part struct {
	comm       *mpi.Comm
	rows, cols *partition
	own, ghost block
	halo       *Halo
}

// newMatrix packs p.
func newMatrix(p *part) (*Matrix, error) {
	a := &Matrix{part: *p, meter: work.On(p.comm)}
	own, ghost := newPacker(&p.own, p.cols.held(), productBatch, nil), newPacker(&p.ghost, len(p.halo.ghosts), productBatch, nil)
	for i := range int32(p.rows.held()) {
		own.add(i)
		if p.ghost.length(i) > 0 {
			ghost.add(i)
		}
	}
	a.packedOwn, a.packedGhost = own.finish(), ghost.finish()
	var err error
	a.nonZeros, err = mpi.AllreduceValue(p.comm, len(p.own.values)+len(p.ghost.values), mpi.Sum)
	return a, err
}

// Dims returns the size of the whole matrix.
func (a *Matrix) Dims() (rows, cols int) { return a.rows.total(), a.cols.total() }

// NonZeros returns the number of entries in the whole matrix.
func (a *Matrix) NonZeros() int { return a.nonZeros }

// Rows returns the indices of this rank's rows, in ascending order. They are
// also those of its elements of a product or a right-hand side.
func (a *Matrix) Rows() []int { return a.rows.heldIndices() }

// Cols returns the indices of this rank's elements of a vector that a multiplies.
// For a square matrix they are those of [Matrix.Rows].
func (a *Matrix) Cols() []int { return a.cols.heldIndices() }

// Entries yields the entries of this rank's rows, row by row.
func (a *Matrix) Entries() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for i := range int32(a.rows.held()) {
			row := a.rows.index(a.rows.first + int(i))
			for position, value := range a.row(i) {
				if !yield(Entry{row, a.cols.index(position), value}) {
					return
				}
			}
		}
	}
}

// row yields the positions of the columns of local row i, with their values.
func (p *part) row(i int32) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		cols, values := p.own.row(i)
		for k, j := range cols {
			if !yield(p.cols.first+int(j), values[k]) {
				return
			}
		}
		cols, values = p.ghost.row(i)
		for k, j := range cols {
			if !yield(p.halo.positions[j], values[k]) {
				return
			}
		}
	}
}

// Halo returns the exchange that fetches what this rank's rows need of other
// ranks' elements. Mul uses it too, so it must not be in progress then.
func (a *Matrix) Halo() *Halo { return a.halo }

// Mul sets y = A·x. The vectors must not overlap. It works on the columns that
// this rank holds while the elements for the others are on their way.
func (a *Matrix) Mul(y, x []float64) error {
	c := a.comm
	refusal := cmp.Or(checkLength(c, "y", y, a.rows.held()), checkLength(c, "x", x, a.cols.held()), checkApart(c, "y and x", y, x))
	if a.halo.start(x, refusal); refusal == nil {
		a.meter.Do(2*float64(len(a.own.values)), func() { a.packedOwn.Sweep(y, nil, x) })
	}
	ghosts, err := a.halo.Wait()
	if err != nil {
		return err
	}
	a.meter.Do(2*float64(len(a.ghost.values)), func() { a.packedGhost.Sweep(y, y, ghosts) })
	return nil
}

// Traffic returns the bytes that this rank must move to or from memory in a Mul:
// its packed rows and each element of the two vectors, once. Over the time of a
// call, it is the rate to compare with the machine's bandwidth.
func (a *Matrix) Traffic() int {
	return a.packedOwn.Bytes() + a.packedGhost.Bytes() + 8*(a.rows.held()+a.cols.held())
}

// Free releases the matrix's communicator, which ends the use of a and of the
// triangles and preconditioners that were made from it. A matrix that is not
// freed is collected as usual, but strict mode reports it as a leak.
func (a *Matrix) Free() error { return a.comm.Free() }

func (a *Matrix) checkSquare() error {
	if rows, cols := a.Dims(); rows != cols {
		return failf(ErrShape, "the matrix is %d by %d, and not square", rows, cols)
	}
	return nil
}
