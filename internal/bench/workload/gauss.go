package workload

import (
	"slices"

	"github.com/parley-mpi/parley/internal/kernel/probe"
	"github.com/parley-mpi/parley/internal/work"
	"github.com/parley-mpi/parley/mpi"
)

// Gauss is BECAUSE 3.4.1, the solution of a dense system of order n. Each row in turn is broadcast
// whole, and every rank finds the pivot along it. Each unknown is broadcast as soon as it is found.
//
// Row i starts on rank i mod p with its element of b, and x ends on every rank.
func Gauss(n int) Builder {
	return func(c *mpi.Comm) (Problem, error) {
		g := &gauss{
			comm: c, meter: work.On(c), kernels: probe.Fastest(), n: n,
			received: make([]float64, n+1), swaps: make([]int, n), x: make([]float64, n),
		}
		g.rows = slices.Collect(slices.Chunk(make([]float64, g.before(n)*(n+1)), n+1))
		return g, nil
	}
}

type gauss struct {
	comm    *mpi.Comm
	meter   work.Meter
	kernels *probe.Kernels
	n       int

	rows     [][]float64 // the caller's
	received []float64
	swaps    []int // at step k, column k was swapped with this one
	x        []float64
}

func (g *gauss) owner(row int) int { return row % g.comm.Size() }

// before returns how many of the caller's rows precede a row.
func (g *gauss) before(row int) int { return (row + g.comm.Size() - 1 - g.comm.Rank()) / g.comm.Size() }

func (g *gauss) flops() float64           { return eliminationFlops(g.n) }
func (g *gauss) check() (Accuracy, error) { return judgeSolution(g.comm, g.x) }
func (g *gauss) free() error              { return nil }

func (g *gauss) reset() {
	for own, row := range g.rows {
		i := own*g.comm.Size() + g.comm.Rank()
		for j := range row {
			row[j] = randomElement(i, j)
		}
	}
}

func (g *gauss) run() error {
	for k := range g.n {
		if err := g.eliminate(k); err != nil {
			return err
		}
	}
	for k := g.n - 1; k >= 0; k-- {
		if err := g.substitute(k); err != nil {
			return err
		}
	}
	for k, j := range slices.Backward(g.swaps) {
		g.x[k], g.x[j] = g.x[j], g.x[k]
	}
	return nil
}

// eliminate takes unknown k out of the rows below row k.
func (g *gauss) eliminate(k int) error {
	pivot := g.received
	if g.owner(k) == g.comm.Rank() {
		pivot = g.rows[g.before(k)]
	}
	if err := mpi.Bcast(g.comm, pivot, g.owner(k)); err != nil {
		return err
	}
	below := g.rows[g.before(k+1):]
	g.meter.Do(float64(len(below)*(2*(g.n-k)+1)), func() {
		j := k + idamax(pivot[k:g.n])
		g.swaps[k] = j
		g.received[k], g.received[j] = g.received[j], g.received[k]
		for _, row := range g.rows {
			row[k], row[j] = row[j], row[k]
		}
		for _, row := range below {
			g.kernels.Triad(row[k+1:], row[k+1:], pivot[k+1:], -row[k]/pivot[k])
		}
	})
	return nil
}

// substitute finds unknown k, and takes it out of the rows above row k.
func (g *gauss) substitute(k int) error {
	if g.owner(k) == g.comm.Rank() {
		row := g.rows[g.before(k)]
		g.meter.Do(1, func() { g.x[k] = row[g.n] / row[k] })
	}
	if err := mpi.Bcast(g.comm, g.x[k:k+1], g.owner(k)); err != nil {
		return err
	}
	above := g.rows[:g.before(k)]
	g.meter.Do(float64(2*len(above)), func() {
		for _, row := range above {
			row[g.n] -= row[k] * g.x[k]
		}
	})
	return nil
}
