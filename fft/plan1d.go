package fft

import (
	"cmp"

	"github.com/parley-mpi/parley/internal/kernel/isa"
	"github.com/parley-mpi/parley/mpi"
)

// A Plan1D transforms one sequence of complex numbers, of which each rank holds a
// [Block]. The spectrum is in its natural order, and is divided in the same way.
type Plan1D struct {
	team     *team
	n        int
	exchange *exchange
	run      func(d direction, dst, src []complex128) error
}

// NewPlan1D returns a plan for a sequence of n elements. [Plan1D.Free] releases it.
func NewPlan1D(c *mpi.Comm, n int) (*Plan1D, error) { return newPlan1D(fastestSet(), c, n) }

func newPlan1D(set isa.Set, c *mpi.Comm, n int) (*Plan1D, error) {
	t, err := newTeam(c, nil, 0, n)
	if err != nil {
		return nil, failed("NewPlan1D", err)
	}
	p := &Plan1D{team: t, n: n}
	if t.alone() {
		rows, work := newLocalRows(set, n), flops(1, n)
		p.run = func(d direction, dst, src []complex128) error {
			t.meter.Do(work, func() { runOne(rows.get(d), dst, src) })
			return nil
		}
		return p, nil
	}
	// A length that does not fold into a row for each rank is padded to one that does.
	length := n
	if rows, _ := foldShape(n); rows < t.size && n > minChirp {
		length = convolutionLen(n)
	}
	f, err := newSharedFold(set, t, length)
	if err != nil {
		return nil, failed("NewPlan1D", err)
	}
	p.exchange, p.run = f.exchange, f.run
	if length != n {
		p.run = newSharedChirp(set, f, n).run
	}
	return p, nil
}

// minChirp is the length up to which some ranks may as well be idle.
const minChirp = 1024

// Forward sets dst to the caller's block of the transform of src, which may be the same slice.
func (p *Plan1D) Forward(dst, src []complex128) error { return p.checkAndRun(forward, dst, src) }

// Inverse undoes [Plan1D.Forward].
func (p *Plan1D) Inverse(dst, src []complex128) error { return p.checkAndRun(inverse, dst, src) }

func (p *Plan1D) checkAndRun(d direction, dst, src []complex128) error {
	want := p.team.own(p.n).len()
	err := p.team.begin(d, cmp.Or(checkLen("src", len(src), want), checkLen("dst", len(dst), want), checkOverlap(dst, src)))
	if err == nil {
		err = p.run(d, dst, src)
	}
	return failed(d.String(), err)
}

// Free releases the plan's communicator and shared memory.
func (p *Plan1D) Free() error { return failed("Free", p.team.free(p.exchange)) }
