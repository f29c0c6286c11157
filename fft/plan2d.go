package fft

import (
	"cmp"

	"github.com/parley-mpi/parley/internal/kernel/isa"
	"github.com/parley-mpi/parley/mpi"
)

// An Order says how the spectrum of a matrix is laid out.
type Order int

const (
	// Natural keeps element (i, j) of the spectrum in row i.
	Natural Order = iota

	// Transposed keeps element (i, j) in row j, so each rank holds a [Block] of the
	// spectrum's columns, as rows. That halves the communication, and is just as
	// good for a product with a filter.
	Transposed
)

// A Plan2D transforms a matrix of complex numbers, of which each rank holds a [Block] of rows.
type Plan2D struct {
	*plane
	rows *perDirection[transform]
}

// NewPlan2D returns a plan for a rows × cols matrix. [Plan2D.Free] releases it.
func NewPlan2D(c *mpi.Comm, rows, cols int, order Order) (*Plan2D, error) {
	return newPlan2D(fastestSet(), c, rows, cols, order)
}

func newPlan2D(set isa.Set, c *mpi.Comm, rows, cols int, order Order) (*Plan2D, error) {
	p, err := newPlane(set, c, rows, cols, cols, order)
	if err != nil {
		return nil, failed("NewPlan2D", err)
	}
	return &Plan2D{p, newLocalRows(set, cols)}, nil
}

// Forward sets dst to the caller's part of the spectrum of src. They may begin at
// the same element.
func (p *Plan2D) Forward(dst, src []complex128) error { return p.run(forward, dst, src) }

// Inverse undoes [Plan2D.Forward].
func (p *Plan2D) Inverse(dst, src []complex128) error { return p.run(inverse, dst, src) }

func (p *Plan2D) run(d direction, dst, src []complex128) error {
	err := p.team.begin(d, cmp.Or(p.checkLens(d, len(dst), len(src)), checkOverlap(dst, src)))
	if err != nil {
		return failed(d.String(), err)
	}
	rows := p.rows.get(d)
	if d == inverse && p.order == Transposed {
		err = p.columnsFirst(src, func(m matrix) { rows.run(packed(dst, p.cols), m, p.ownRows) })
	} else {
		err = p.rowsFirst(d, dst, func(m matrix, first, count int) { rows.run(m, packed(src, p.cols).From(first, 0), count) })
	}
	return failed(d.String(), err)
}

// Free releases the plan's communicator and shared memory.
func (p *Plan2D) Free() error { return p.free() }

// A RealPlan2D transforms a matrix of real numbers, of which each rank holds a
// [Block] of rows. As in a [RealPlan], the spectrum has cols/2+1 columns.
type RealPlan2D struct {
	*plane
	rows *perDirection[realRows]
}

// NewRealPlan2D returns a plan for a rows × cols matrix. [RealPlan2D.Free] releases it.
func NewRealPlan2D(c *mpi.Comm, rows, cols int, order Order) (*RealPlan2D, error) {
	return newRealPlan2D(fastestSet(), c, rows, cols, order)
}

func newRealPlan2D(set isa.Set, c *mpi.Comm, rows, cols int, order Order) (*RealPlan2D, error) {
	p, err := newPlane(set, c, rows, cols, halfLen(cols), order)
	if err != nil {
		return nil, failed("NewRealPlan2D", err)
	}
	return &RealPlan2D{p, newLocalRealRows(set, cols)}, nil
}

// Forward sets dst to the caller's part of the spectrum of src.
func (p *RealPlan2D) Forward(dst []complex128, src []float64) error {
	err := p.team.begin(forward, p.checkLens(forward, len(dst), len(src)))
	if err == nil {
		err = p.rowsFirst(forward, dst, func(m matrix, first, count int) { p.rows.get(forward).forward(m, src[first*p.cols:][:count*p.cols]) })
	}
	return failed(forward.String(), err)
}

// Inverse undoes [RealPlan2D.Forward].
func (p *RealPlan2D) Inverse(dst []float64, src []complex128) error {
	err := p.team.begin(inverse, p.checkLens(inverse, len(dst), len(src)))
	if err == nil {
		err = p.columnsFirst(src, func(m matrix) { p.rows.get(inverse).inverse(dst, m) })
	}
	return failed(inverse.String(), err)
}

// Free releases the plan's communicator and shared memory.
func (p *RealPlan2D) Free() error { return p.free() }
