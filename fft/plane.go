package fft

import (
	"cmp"

	"github.com/parley-mpi/parley/internal/kernel/butterfly"
	"github.com/parley-mpi/parley/internal/kernel/isa"
	"github.com/parley-mpi/parley/mpi"
)

// A plane is what real and complex 2-D transforms have in common: everything but
// the transform of the rows.
type plane struct {
	team               *team
	order              Order
	height             int
	cols, width        int     // of the data, and of the spectrum
	ownRows, ownCols   int     // how many of the spectrum's the caller works on
	rowFlops, colFlops float64 // in transforming those
	exchange           *exchange
	columns            *perDirection[transform] // in Transposed order, into rows and back
}

func newPlane(set isa.Set, c *mpi.Comm, rows, cols, width int, order Order) (*plane, error) {
	var own error
	if order != Natural && order != Transposed {
		own = complain("the order is %d: want Natural or Transposed", order)
	}
	t, err := newTeam(c, own, 2*width+int(order), rows, cols)
	if err != nil {
		return nil, err
	}
	p := &plane{team: t, order: order, height: rows, cols: cols, width: width, ownRows: t.own(rows).len(), ownCols: t.own(width).len()}
	share := 1.0
	if width < cols { // real numbers
		share = 0.5
	}
	p.rowFlops = share * flops(p.ownRows, cols)
	p.colFlops = flops(p.ownCols, rows)
	stride := width
	if !p.inDestination() {
		if err := p.connect(); err != nil {
			return nil, err
		}
		stride = p.exchange.cols.Stride
	}
	p.columns = newPerDirection(func(d direction) transform {
		e := newEngine(set, d)
		switch {
		case order == Natural:
			return e.newColumns(rows, p.ownCols, stride, d.scale(rows))
		case d == forward:
			return e.newGather(rows, p.ownCols, 1)
		}
		return scatter{e.newTurner(rows, min(p.ownCols, storeWidth)), e.newRows(rows, d.scale(rows))}
	})
	return p, nil
}

// inDestination reports whether rowsFirst needs no matrix but its destination.
func (p *plane) inDestination() bool { return p.team.alone() && p.order == Natural }

// connect makes the exchange, unless there is one.
func (p *plane) connect() (err error) {
	if p.exchange == nil {
		p.exchange, err = newExchange(p.team, p.height, p.width)
	}
	return err
}

func (p *plane) checkLens(d direction, dst, src int) error {
	wantDst, wantSrc := p.ownRows*p.width, p.ownRows*p.cols
	if p.order == Transposed {
		wantDst = p.ownCols * p.height
	}
	if d == inverse {
		wantDst, wantSrc = wantSrc, wantDst
	}
	return cmp.Or(checkLen("src", src, wantSrc), checkLen("dst", dst, wantDst))
}

// A rowWriter transforms count of the caller's rows, from the first on, into the start of dst.
type rowWriter func(dst matrix, first, count int)

// rowsFirst has transformRows store the caller's transformed rows, and then transforms the columns into dst.
func (p *plane) rowsFirst(d direction, dst []complex128, transformRows rowWriter) error {
	columns, x, meter := p.columns.get(d), p.exchange, p.team.meter
	if p.inDestination() {
		m := packed(dst, p.width)
		meter.Do(p.rowFlops, func() { transformRows(m, 0, p.ownRows) })
		meter.Do(p.colFlops, func() { columns.run(m, m, p.width) })
		return nil
	}
	meter.Do(p.rowFlops, func() { p.storeRows(transformRows) })
	if err := x.toColumns(); err != nil {
		return err
	}
	if p.order == Transposed {
		meter.Do(p.colFlops, func() { columns.run(packed(dst, p.height), x.cols, p.ownCols) })
		return nil
	}
	meter.Do(p.colFlops, func() { columns.run(x.cols, x.cols, p.ownCols) })
	if err := x.toRows(); err != nil {
		return err
	}
	copyRows(packed(dst, p.width), x.rows, p.ownRows, p.width)
	return nil
}

// storeRows transforms the caller's rows into the exchange.
//
// In Transposed order other ranks only read their columns, so they keep copies of those cache
// lines. Stores would take the lines back one by one, which between dies doubles the time.
func (p *plane) storeRows(transformRows rowWriter) {
	const longRun, ahead = 64, 2
	x := p.exchange
	switch {
	case x.window == nil || p.order != Transposed || p.width-p.ownCols < longRun:
	case p.ownRows*p.width <= 4*cached:
		for i := -ahead; i < p.ownRows; i++ {
			if i+ahead < p.ownRows {
				x.lent(i+ahead, p.width, butterfly.Claim)
			}
			if i >= 0 {
				transformRows(x.rows.From(i, 0), i, 1)
			}
		}
		return
	case p.ownRows*p.width <= 16*cached && p.width-p.ownCols >= 4*longRun:
		// The kernels are busy prefetching the source. Clearing takes whole lines without reading them.
		for i := range p.ownRows {
			x.lent(i, p.width, func(run []complex128) { clear(run) })
		}
	}
	transformRows(x.rows, 0, p.ownRows)
}

// columnsFirst undoes rowsFirst: it transforms the columns of src, and hands the caller's rows to transformRows.
func (p *plane) columnsFirst(src []complex128, transformRows func(src matrix)) error {
	if err := p.connect(); err != nil {
		return err
	}
	columns, x, meter := p.columns.get(inverse), p.exchange, p.team.meter
	switch {
	case p.order == Transposed:
		meter.Do(p.colFlops, func() { columns.run(x.cols, packed(src, p.height), p.ownCols) })
	case p.team.alone():
		meter.Do(p.colFlops, func() { columns.run(x.cols, packed(src, p.width), p.width) })
	default:
		copyRows(x.rows, packed(src, p.width), p.ownRows, p.width)
		if err := x.toColumns(); err != nil {
			return err
		}
		meter.Do(p.colFlops, func() { columns.run(x.cols, x.cols, p.ownCols) })
	}
	if err := x.toRows(); err != nil {
		return err
	}
	meter.Do(p.rowFlops, func() { transformRows(x.rows) })
	return nil
}

func (p *plane) free() error { return failed("Free", p.team.free(p.exchange)) }
