package dense

import (
	"errors"

	"github.com/parley-mpi/parley/internal/kernel/linalg"
	"github.com/parley-mpi/parley/mpi"
)

// A panel is a block of columns from the diagonal down, on its way from the column of ranks
// that factors it to the others. Each rank gets the square on the diagonal, and its own rows below that.
type panel[T linalg.Float] struct {
	*part[T]
	k      int // the first column
	block  linalg.Mat[T]
	pivots []int // counted from k

	memory   []T
	requests [2]mpi.Request
}

// start factors the panel at column k if it is here, and begins its broadcast along the rows of the grid.
func (p *panel[T]) start(k int, pivots []int) error {
	if err := p.wait(); err != nil {
		return err
	}
	end := p.cols.end(k)
	p.k, p.pivots = k, pivots[k:end]
	width, below, j := end-k, p.rows.before(end), p.cols.before(k)
	height := width + p.local.Rows - below
	alone := p.grid.alone()
	if !alone {
		stride := width
		if p.rows.ranks > 1 {
			stride = linalg.Stride[T](width) // since it is factored there
		}
		if p.memory == nil {
			// No later panel is wider or taller.
			p.memory = mpi.Make[T](p.grid.all, height*stride)
		}
		p.block = linalg.Mat[T]{Data: p.memory[:height*stride], Rows: height, Cols: width, Stride: stride}
	}

	switch {
	case !p.cols.owns(k):
	case p.rows.ranks > 1:
		if err := p.factorTogether(); err != nil {
			return err
		}
	default:
		own := p.local.Slice(k, p.local.Rows, j, p.padded(j+width))
		p.grid.meter.Do(panelFlops(height, width), func() {
			p.kernels.Factor(own.Slice(0, height, 0, min(own.Cols, p.kernels.Pad(width))), p.pivots, nil)
		})
		if own.Cols = width; alone {
			p.block = own
		} else {
			p.block.Copy(own)
		}
	}
	if row := p.grid.row; row.Size() > 1 {
		p.requests[0] = mpi.Ibcast(row, p.pivots, p.cols.owner(k))
		p.requests[1] = mpi.Ibcast(row, p.block.Data, p.cols.owner(k))
	}
	return nil
}

func panelFlops(height, width int) float64 {
	return float64(width*width) * (float64(height) - float64(width)/3)
}

// padded extends a range of local columns over the padding, if it ends there.
func (p *part[T]) padded(to int) int {
	if to == p.cols.count() {
		return p.local.Cols
	}
	return to
}

// await returns when the panel is here, with an error if its pivots are unfit. Every rank sees the same pivots.
func (p *panel[T]) await() error {
	if !p.cols.owns(p.k) {
		if err := p.wait(); err != nil {
			return err
		}
	}
	return checkPivots(p.block, p.k, len(p.pivots))
}

// advance lets the broadcast move on.
func (p *panel[T]) advance() error {
	if p.cols.ranks == 1 {
		return nil
	}
	_, err := mpi.Testall(p.requests[:]...)
	return err
}

func (p *panel[T]) wait() error {
	if p.cols.ranks == 1 {
		return nil
	}
	return mpi.Waitall(p.requests[:]...)
}

func (p *panel[T]) release() error {
	if p.memory == nil {
		return nil
	}
	return errors.Join(p.wait(), mpi.Free(p.grid.all, p.memory))
}
