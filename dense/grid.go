package dense

import (
	"errors"
	"fmt"

	"github.com/parley-mpi/parley/internal/argcheck"
	"github.com/parley-mpi/parley/internal/kernel/isa"
	"github.com/parley-mpi/parley/internal/kernel/linalg"
	"github.com/parley-mpi/parley/internal/work"
	"github.com/parley-mpi/parley/mpi"
)

// Options adjust a grid. The zero value suits most programs.
type Options struct {
	// Rows and Cols arrange the ranks, row by row. Their product is the number of ranks.
	// If one is zero it follows from the other. If both are, the grid is wider than it is tall,
	// and up to 8 ranks form one row.
	Rows, Cols int

	// Block is the side of a block; multiples of 48 are the fastest. If it is zero, each side
	// of a matrix gets blocks that suit its length.
	Block int

	// Progress, if not nil, is called on this rank during a factorization, with the fraction
	// of the arithmetic that is done.
	Progress func(done float64)
}

// A Grid is the ranks of a communicator, in rows and columns.
type Grid struct {
	all         *mpi.Comm
	row, column *mpi.Comm // those of this rank
	block       int
	progress    func(done float64)
	meter       work.Meter
	set         isa.Set
	kernels     *linalg.Kernels[float64]
	ballot      argcheck.Ballot
}

// NewGrid arranges the ranks of c. The grid's messages never meet those on c.
func NewGrid(c *mpi.Comm, options Options) (*Grid, error) {
	if err := argcheck.Same(c, "the grid's rows, columns or block", options.Rows, options.Cols, options.Block); err != nil {
		return nil, err
	}
	all, err := c.Dup()
	if err != nil {
		return nil, err
	}
	g := &Grid{all: all, block: options.Block, progress: options.Progress, meter: work.On(all)}
	g.use(isa.Usable()[0])
	if err := g.arrange(options); err != nil {
		return nil, errors.Join(err, all.Free())
	}
	return g, nil
}

func (g *Grid) use(set isa.Set) { g.set, g.kernels = set, linalg.New[float64](set) }

func (g *Grid) arrange(o Options) (err error) {
	ranks, rows, cols := g.all.Size(), o.Rows, o.Cols
	if rows == 0 && cols == 0 {
		rows = defaultRows(ranks)
	}
	if rows == 0 {
		rows = ranks / cols
	} else if cols == 0 {
		cols = ranks / rows
	}
	if rows < 1 || ranks%rows != 0 || cols != ranks/rows {
		return fmt.Errorf("%w: %d ranks do not form a grid of %d x %d", ErrShape, ranks, o.Rows, o.Cols)
	}
	if o.Block < 0 || o.Block > maxSide {
		return fmt.Errorf("%w: blocks of side %d", ErrShape, o.Block)
	}
	if g.row, err = g.all.Split(g.all.Rank()/cols, 0); err != nil {
		return err
	}
	g.column, err = g.all.Split(g.all.Rank()%cols, 0)
	return err
}

// defaultRows prefers flat grids, since each pivot costs a reduction down a column of ranks.
func defaultRows(ranks int) int {
	rows := 1
	for r := 2; ranks > 8 && r*r <= ranks; r++ {
		if ranks%r == 0 {
			rows = r
		}
	}
	return rows
}

// Dims returns the numbers of rows and columns of ranks. It is local.
func (g *Grid) Dims() (rows, cols int) { return g.column.Size(), g.row.Size() }

// Free ends the use of the grid and of its matrices. It is local.
func (g *Grid) Free() error { return errors.Join(g.row.Free(), g.column.Free(), g.all.Free()) }

func (g *Grid) alone() bool { return g.all.Size() == 1 }

// rank returns the rank at a place in the grid.
func (g *Grid) rank(row, col int) int { return row*g.row.Size() + col }

// onePanel is the widest block that the kernels take at their full speed.
const onePanel = 384

// blockFor returns the block for a side of n. It depends on nothing else about a matrix,
// so sides of equal length always conform.
//
// Products are near their best from blocks of 96 on, and slow below 48. Small blocks balance
// the load, and keep the two panels that a rank holds to about a twentieth of its share of the matrix.
func (g *Grid) blockFor(n int) int {
	const vector, tile, largest = 16, 48, 240
	if g.block > 0 {
		return g.block
	}
	if g.alone() {
		if n <= onePanel {
			return onePanel
		}
		return min(n/8/tile*tile, largest)
	}
	share := n / max(g.Dims())
	if share < 20*tile {
		return max(share/20/vector, 1) * vector
	}
	return min(max(share/40/tile, 1)*tile, largest)
}
