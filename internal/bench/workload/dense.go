package workload

import (
	"errors"

	"github.com/parley-mpi/parley/dense"
	"github.com/parley-mpi/parley/mpi"
)

// A System is A·x = b in package dense, with A dealt in blocks over a grid, and b and x on every rank.
type System struct {
	N        int
	Mixed    bool               // solve by float32 factors and refinement
	Progress func(done float64) // of each factorization; called on rank 0, unless it is nil

	// These are set by Build, and the last by each mixed run.
	Block, GridRows, GridCols int
	Refinement                dense.Refinement

	grid *dense.Grid
	a    *dense.Matrix
	b, x []float64
}

// Build is the [Builder] of HPL's problem: it times the factorization and the solve.
func (s *System) Build(c *mpi.Comm) (Problem, error) { return s, s.setUp(c, dense.Options{}) }

func (s *System) setUp(c *mpi.Comm, options dense.Options) (err error) {
	if c.Rank() == 0 {
		options.Progress = s.Progress
	}
	if s.grid, err = dense.NewGrid(c, options); err != nil {
		return err
	}
	if s.a, err = dense.New(s.grid, s.N, s.N); err != nil {
		return err
	}
	s.Block, _ = s.a.Block()
	s.GridRows, s.GridCols = s.grid.Dims()
	s.b = make([]float64, s.N)
	for i := range s.b {
		s.b[i] = randomElement(i, s.N)
	}
	return nil
}

// eliminationFlops is the leading term in the cost of a system of order n.
func eliminationFlops(n int) float64 { return 2 * float64(n) * float64(n) * float64(n) / 3 }

func (s *System) flops() float64 { return eliminationFlops(s.N) + 1.5*float64(s.N)*float64(s.N) }
func (s *System) reset()         { s.a.Fill(randomElement) }
func (s *System) free() error    { return s.grid.Free() }

func (s *System) run() (err error) {
	if s.Mixed {
		s.x, s.Refinement, err = dense.SolveMixed(s.a, s.b)
		return err
	}
	lu, err := dense.Factor(s.a)
	if err == nil {
		s.x, err = lu.SolveVec(s.b)
	}
	return err
}

func (s *System) check() (Accuracy, error) {
	s.reset() // in place of a copy, which would double the memory
	residual, err := dense.Residual(s.a, s.x, s.b)
	return scaledResidual(residual), err
}

// LU is the factorization of the workstation paper: blocked kji-SAXPY, in which the next block
// column is factored and shipped while the updates from the last go on. That is [dense.Factor] on one row of ranks.
//
// The matrix starts in block columns that are dealt round the ranks, and its factors end in their place.
func LU(n int) Builder {
	return func(c *mpi.Comm) (Problem, error) {
		p := &pipelinedLU{System: System{N: n}}
		return p, p.setUp(c, dense.Options{Rows: 1})
	}
}

type pipelinedLU struct {
	System
	factors *dense.LU
}

func (p *pipelinedLU) flops() float64 { return eliminationFlops(p.N) }

func (p *pipelinedLU) run() (err error) {
	p.factors, err = dense.Factor(p.a)
	return err
}

func (p *pipelinedLU) check() (_ Accuracy, err error) {
	if p.x, err = p.factors.SolveVec(p.b); err != nil {
		return Accuracy{}, err
	}
	return p.System.check()
}

// judgeSolution is check for a solver that keeps the system in its own way, and leaves x on every rank.
func judgeSolution(c *mpi.Comm, x []float64) (Accuracy, error) {
	s := &System{N: len(x), x: x}
	if err := s.setUp(c, dense.Options{}); err != nil {
		return Accuracy{}, err
	}
	a, err := s.check()
	return a, errors.Join(err, s.free())
}
