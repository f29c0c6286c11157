package fft

import (
	"cmp"

	"github.com/parley-mpi/parley/internal/kernel/butterfly"
	"github.com/parley-mpi/parley/internal/kernel/isa"
)

func fastestSet() isa.Set { return isa.Usable()[0] }

// A Plan transforms sequences of complex numbers in the caller's memory.
type Plan struct {
	n    int
	rows *perDirection[transform]
}

// NewPlan returns a plan for sequences of n elements.
func NewPlan(n int) (*Plan, error) { return newPlan(fastestSet(), n) }

func newPlan(set isa.Set, n int) (*Plan, error) {
	if err := checkLocal(n); err != nil {
		return nil, failed("NewPlan", err)
	}
	return &Plan{n, newLocalRows(set, n)}, nil
}

func newLocalRows(set isa.Set, n int) *perDirection[transform] {
	return newPerDirection(func(d direction) transform { return newEngine(set, d).newRows(n, d.scale(n)) })
}

// Forward sets dst to the transform of src, which may be the same slice. They hold
// any number of sequences, one after another, and each is transformed by itself.
func (p *Plan) Forward(dst, src []complex128) error { return p.run(forward, dst, src) }

// Inverse undoes [Plan.Forward].
func (p *Plan) Inverse(dst, src []complex128) error { return p.run(inverse, dst, src) }

func (p *Plan) run(d direction, dst, src []complex128) error {
	count, err := checkBatch(len(dst), p.n, len(src), p.n)
	if err != nil || butterfly.Askew(dst, src) {
		return failed(d.String(), cmp.Or(err, checkOverlap(dst, src)))
	}
	p.rows.get(d).run(packed(dst, p.n), packed(src, p.n), count)
	return nil
}

// A RealPlan transforms sequences of real numbers in the caller's memory. The
// spectrum of n of them is kept as its first n/2+1 elements, since X[n-k] is the
// conjugate of X[k]. An even n takes about half the time of a complex transform.
type RealPlan struct {
	n    int
	rows *perDirection[realRows]
}

// NewRealPlan returns a plan for sequences of n elements.
func NewRealPlan(n int) (*RealPlan, error) { return newRealPlan(fastestSet(), n) }

func newRealPlan(set isa.Set, n int) (*RealPlan, error) {
	if err := checkLocal(n); err != nil {
		return nil, failed("NewRealPlan", err)
	}
	return &RealPlan{n, newLocalRealRows(set, n)}, nil
}

func newLocalRealRows(set isa.Set, n int) *perDirection[realRows] {
	return newPerDirection(func(d direction) realRows { return newEngine(set, d).newRealRows(n, d) })
}

// Forward sets dst to the spectrum of src. They hold any number of sequences, one
// after another: n/2+1 elements in dst for each n in src.
func (p *RealPlan) Forward(dst []complex128, src []float64) error {
	if _, err := checkBatch(len(dst), halfLen(p.n), len(src), p.n); err != nil {
		return failed(forward.String(), err)
	}
	p.rows.get(forward).forward(packed(dst, halfLen(p.n)), src)
	return nil
}

// Inverse undoes [RealPlan.Forward]. It ignores the imaginary parts that are zero in
// any spectrum of real numbers: that of X[0], and for an even n that of X[n/2].
func (p *RealPlan) Inverse(dst []float64, src []complex128) error {
	if _, err := checkBatch(len(dst), p.n, len(src), halfLen(p.n)); err != nil {
		return failed(inverse.String(), err)
	}
	p.rows.get(inverse).inverse(dst, packed(src, halfLen(p.n)))
	return nil
}
