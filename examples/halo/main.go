// Halo relaxes the temperature of a square plate by Jacobi's method, and checks the result against
// a serial run.
//
// Each rank owns a strip of columns, and keeps a copy of the column on either side: its halo. The
// grid is stored by rows, so a column travels as an [mpi.Vector], with no packing by hand.
//
//	parley run -n 4 go run ./examples/halo
package main

import (
	"fmt"
	"slices"

	"github.com/parley-mpi/parley/mpi"
)

func main() {
	const n, steps = 256, 500
	mpi.Main(func(world *mpi.Comm) error {
		mine, err := solve(world, n, steps)
		if err != nil {
			return err
		}
		wrong, err := mpi.AllreduceValue(world, mine.differences(solveSerial(n, steps)), mpi.Sum)
		switch {
		case err != nil:
			return err
		case wrong > 0:
			return fmt.Errorf("%d cells differ from the serial result", wrong)
		case world.Rank() == 0:
			fmt.Printf("%d steps on a %dx%d plate match the serial result (ranks: %d)\n", steps, n, n, world.Size())
		}
		return nil
	})
}

// solve returns this rank's strip of an n×n plate after so many steps.
func solve(world *mpi.Comm, n, steps int) (*strip, error) {
	rank, workers := world.Rank(), min(world.Size(), n)
	if rank >= workers {
		return newStrip(n, 0, 0), nil // there are more ranks than columns
	}
	s := newStrip(n, rank*n/workers, (rank+1)*n/workers)

	// Messages to and from ProcNull do nothing, so the outermost halos stay the plate's edges.
	left, right := rank-1, rank+1
	if left < 0 {
		left = mpi.ProcNull
	}
	if right == workers {
		right = mpi.ProcNull
	}
	layout := mpi.Vector(n, 1, s.stride)
	column := func(j int) mpi.Buffer { return mpi.View(s.cells[s.stride+j:], layout) }

	const tag = 0
	for range steps {
		requests := []mpi.Request{
			world.Irecv(column(0), left, tag),
			world.Irecv(column(s.width+1), right, tag),
			world.Isend(column(1), left, tag),
			world.Isend(column(s.width), right, tag),
		}
		s.relax(2, s.width-1) // these columns need no halo, so they overlap the exchange
		if err := mpi.Waitall(requests...); err != nil {
			return nil, err
		}
		s.relax(1, 1)
		s.relax(s.width, s.width)
		s.advance()
	}
	return s, nil
}

func solveSerial(n, steps int) *strip {
	s := newStrip(n, 0, n)
	for range steps {
		s.relax(1, n)
		s.advance()
	}
	return s
}

// A strip is some columns of the plate, numbered from 1, inside a border one cell wide.
type strip struct {
	rows, width, stride int
	offset              int       // the columns of the plate that lie to its left
	cells, next         []float64 // this step's temperatures and the next's, by rows
}

// newStrip returns the columns from to to-1 of a cold plate whose top edge grows hotter to the right.
func newStrip(n, from, to int) *strip {
	s := &strip{rows: n, width: to - from, stride: to - from + 2, offset: from}
	s.cells = make([]float64, (n+2)*s.stride)
	for j := range s.stride {
		s.cells[j] = float64(from + j)
	}
	s.next = slices.Clone(s.cells)
	return s
}

// relax computes the next step of the columns first to last: each cell is its neighbours' mean.
func (s *strip) relax(first, last int) {
	for i := 1; i <= s.rows; i++ {
		for k := i*s.stride + first; k <= i*s.stride+last; k++ {
			s.next[k] = (s.cells[k-1] + s.cells[k+1] + s.cells[k-s.stride] + s.cells[k+s.stride]) / 4
		}
	}
}

func (s *strip) advance() { s.cells, s.next = s.next, s.cells }

// differences counts the cells that are not exactly as they are in the whole plate.
func (s *strip) differences(plate *strip) int {
	count := 0
	for i := 1; i <= s.rows; i++ {
		for j := 1; j <= s.width; j++ {
			if s.cells[i*s.stride+j] != plate.cells[i*plate.stride+s.offset+j] {
				count++
			}
		}
	}
	return count
}
