package solve

import (
	"cmp"
	"errors"
	"runtime/debug"

	"gonum.org/v1/gonum/mat"

	"github.com/parley-mpi/parley/dense"
	"github.com/parley-mpi/parley/mpi"
	"github.com/parley-mpi/parley/sparse"
)

// A crew is what every rank holds of the method that is being tried.
type crew struct {
	world *mpi.Comm

	grid *dense.Grid
	lu   *dense.LU

	matrix         *sparse.Matrix
	preconditioner sparse.Preconditioner
	// persevere says on rank 0 whether an iteration should go on.
	persevere func(sparse.Result) bool
}

// An order is a collective step.
type order struct {
	Step      step
	Krylov    krylov
	Rows      int
	Tolerance float64
}

type step int

const (
	dismiss step = iota
	release
	factorDense
	solveDense
	prepareKrylov
	solveKrylov
)

type krylov int

const (
	conjugateGradients krylov = iota // with Gauss-Seidel
	biCGStab                         // with ILU
	minres
	gmres
)

// The crew hears from rank 0 after this many iterations.
const stint = 25

// command has all ranks carry out an order, on rank 0's matrix or vector.
func (c *crew) command(o order, a mat.Matrix, b []float64) ([]float64, error) {
	if _, err := mpi.BcastValue(c.world, o, 0); err != nil {
		return nil, err
	}
	return c.obey(o, a, b)
}

// follow obeys until it is dismissed. Errors of the methods reach rank 0 too, which acts on them.
func (c *crew) follow() error {
	for {
		o, err := mpi.BcastValue(c.world, order{}, 0)
		if err == nil {
			_, err = c.obey(o, nil, nil)
		}
		if o.Step == dismiss || IsBreakdown(err) {
			return err
		}
	}
}

func (c *crew) obey(o order, a mat.Matrix, b []float64) ([]float64, error) {
	switch o.Step {
	case factorDense:
		return nil, c.factorDense(a)
	case solveDense:
		if b == nil {
			b = make([]float64, o.Rows)
		}
		if err := mpi.Bcast(c.world, b, 0); err != nil {
			return nil, err
		}
		return c.lu.SolveVec(b)
	case prepareKrylov:
		return nil, c.prepareKrylov(o.Krylov, a)
	case solveKrylov:
		return c.solveKrylov(o, b)
	}
	return nil, c.release()
}

func (c *crew) release() (err error) {
	if c.grid != nil {
		err = c.grid.Free()
	}
	if c.matrix != nil {
		err = errors.Join(err, c.matrix.Free())
	}
	*c = crew{world: c.world}
	debug.FreeOSMemory() // which the next method, or another rank's part of it, may need
	return err
}

func (c *crew) factorDense(a mat.Matrix) (err error) {
	if c.grid, err = dense.NewGrid(c.world, dense.Options{}); err != nil {
		return err
	}
	m, err := dense.Scatter(c.grid, a, 0)
	if err == nil {
		c.lu, err = dense.Factor(m)
	}
	return err
}

func (c *crew) prepareKrylov(k krylov, a mat.Matrix) (err error) {
	if c.matrix, err = sparse.Scatter(c.world, a, 0); err != nil {
		return err
	}
	ghosts, err := mpi.AllreduceValue(c.world, len(c.matrix.Halo().Indices()), mpi.Sum)
	if err != nil {
		return err
	}
	if n, _ := c.matrix.Dims(); ghosts > n/2 { // slices do not suit the numbering
		sliced := c.matrix
		c.matrix, err = sliced.Bisect()
		if err = cmp.Or(err, sliced.Free()); err != nil {
			return err
		}
	}
	switch k {
	case conjugateGradients:
		c.preconditioner, err = c.matrix.GaussSeidel()
	case biCGStab:
		c.preconditioner, err = c.matrix.ILU()
	}
	return err
}

// solveKrylov returns the last iterate even if it is not good enough.
func (c *crew) solveKrylov(o order, whole []float64) ([]float64, error) {
	a := c.matrix
	var v mat.Vector
	if whole != nil {
		v = mat.NewVecDense(len(whole), whole)
	}
	b, err := a.ScatterVec(v, 0)
	if err != nil {
		return nil, err
	}
	var unheard error
	ask := func(r sparse.Result) bool {
		goOn := []bool{c.persevere == nil || c.persevere(r)}
		if r.Iterations%stint != 0 {
			return true
		}
		unheard = mpi.Bcast(c.world, goOn, 0)
		return goOn[0] && unheard == nil
	}
	solve := [...]func(x, b []float64, o sparse.Options) (sparse.Result, error){
		conjugateGradients: a.CG, biCGStab: a.BiCGStab, minres: a.MINRES, gmres: a.GMRES,
	}[o.Krylov]
	x := make([]float64, len(b))
	_, verdict := solve(x, b, sparse.Options{Preconditioner: c.preconditioner, Tolerance: o.Tolerance, Continue: ask})
	if unheard != nil || IsBreakdown(verdict) {
		return nil, cmp.Or(unheard, verdict)
	}
	all, err := a.GatherVec(x, 0)
	if all == nil {
		return nil, err
	}
	return all.RawVector().Data, verdict
}
