package fft

import (
	"github.com/parley-mpi/parley/internal/kernel/butterfly"
	"github.com/parley-mpi/parley/internal/kernel/isa"
	"github.com/parley-mpi/parley/mpi"
)

// A sharedFold is a [fold] whose columns and rows are divided among a team.
type sharedFold struct {
	team       *team
	rows, cols int
	exchange   *exchange
	folds      *perDirection[*fold]

	// Unless the ranks' blocks are whole rows of the matrix and of its transpose,
	// they are shifted to be so in this memory.
	shifted []complex128
	in, out *shift
}

func newSharedFold(set isa.Set, t *team, n int) (*sharedFold, error) {
	rows, cols := foldShape(n)
	x, err := newExchange(t, rows, cols)
	if err != nil {
		return nil, err
	}
	f := &sharedFold{team: t, rows: rows, cols: cols, exchange: x}
	f.folds = newPerDirection(func(d direction) *fold {
		return new(newEngine(set, d).newFold(rows, cols, x.ownRows, x.ownCols.len(), x.cols.Stride, d.scale(n)))
	})
	if rows%t.size != 0 || cols%t.size != 0 {
		f.shifted = butterfly.Make(max(x.ownRows.len()*cols, x.ownCols.len()*rows))
		f.in, f.out = newShift(t, blocks{n, 1}, blocks{rows, cols}), newShift(t, blocks{cols, rows}, blocks{n, 1})
	}
	return f, nil
}

// run must follow a barrier, since other ranks read the exchange until they return.
func (f *sharedFold) run(d direction, dst, src []complex128) error {
	if f.in == nil {
		return f.runAligned(d, dst, src)
	}
	if err := f.in.run(f.shifted, src); err != nil {
		return err
	}
	if err := f.runAligned(d, f.shifted, f.shifted); err != nil {
		return err
	}
	return f.out.run(dst, f.shifted)
}

func (f *sharedFold) runAligned(d direction, dst, src []complex128) error {
	fold, x := f.folds.get(d), f.exchange
	copyRows(x.rows, packed(src, f.cols), x.ownRows.len(), f.cols)
	if err := x.toColumns(); err != nil {
		return err
	}
	f.team.meter.Do(flops(x.ownCols.len(), f.rows), func() { fold.columns.run(x.cols, x.cols, x.ownCols.len()) })
	if err := x.toRows(); err != nil {
		return err
	}
	f.team.meter.Do(flops(x.ownRows.len(), f.cols), func() { fold.finishRows(x.rows, x.rows, 0, x.ownRows.len()) })
	if err := x.toColumns(); err != nil {
		return err
	}
	inBlocks(x.ownCols.len(), loadWidth, func(j, count int) {
		fold.Transpose(packed(dst, f.rows).From(j, 0), x.cols.From(0, j), f.rows, count)
	})
	return nil
}

// A sharedChirp is [bluestein] over a sharedFold.
type sharedChirp struct {
	fold    *sharedFold
	n       int
	in, out *shift
	own     []complex128 // a block of the n elements
	work    []complex128 // a block of the convolution
	tables  *perDirection[*chirpTables]
}

type chirpTables struct {
	engine
	chirp, filter []complex128
	ready         bool // the filter has been transformed
}

func newSharedChirp(set isa.Set, f *sharedFold, n int) *sharedChirp {
	t, m := f.team, f.rows*f.cols
	return &sharedChirp{
		f, n, newShift(t, blocks{n, 1}, blocks{m, 1}), newShift(t, blocks{m, 1}, blocks{n, 1}),
		butterfly.Make(t.own(n).len()), butterfly.Make(t.own(m).len()),
		newPerDirection(func(d direction) *chirpTables {
			e := newEngine(set, d)
			filter := chirpFilter(n, m, t.own(m), d.scale(n), func(k int) complex128 { return e.chirpAt(k, n) })
			return &chirpTables{engine: e, chirp: e.chirp(n, t.own(n)), filter: filter}
		}),
	}
}

func (c *sharedChirp) run(d direction, dst, src []complex128) error {
	t := c.tables.get(d)
	if !t.ready {
		if err := c.transform(forward, t.filter); err != nil {
			return err
		}
		t.ready = true
	}
	t.Multiply(c.own, src, t.chirp)
	clear(c.work)
	if err := c.in.run(c.work, c.own); err != nil {
		return err
	}
	if err := c.transform(forward, c.work); err != nil {
		return err
	}
	t.Multiply(c.work, c.work, t.filter)
	if err := c.transform(inverse, c.work); err != nil {
		return err
	}
	if err := c.out.run(dst, c.work); err != nil {
		return err
	}
	t.Multiply(dst, dst, t.chirp)
	return nil
}

func (c *sharedChirp) transform(d direction, x []complex128) error {
	if err := c.fold.team.comm.Barrier(); err != nil {
		return err
	}
	return c.fold.run(d, x, x)
}

// blocks divides a sequence among a team: each rank has a [Block] of n runs of unit elements.
type blocks struct{ n, unit int }

func (b blocks) of(t *team, rank int) span {
	s := t.block(b.n, rank)
	return span{s.start * b.unit, s.end * b.unit}
}

// A shift moves the elements that two divisions have in common, from one to the other.
type shift struct {
	comm                   *mpi.Comm
	sendCounts, sendDispls []int
	recvCounts, recvDispls []int
}

func newShift(t *team, from, to blocks) *shift {
	s := &shift{comm: t.comm}
	for rank := range t.size {
		send, recv := to.of(t, rank).within(from.of(t, t.rank)), from.of(t, rank).within(to.of(t, t.rank))
		s.sendCounts, s.sendDispls = append(s.sendCounts, send.len()), append(s.sendDispls, send.start)
		s.recvCounts, s.recvDispls = append(s.recvCounts, recv.len()), append(s.recvDispls, recv.start)
	}
	return s
}

func (s *shift) run(dst, src []complex128) error {
	return mpi.Alltoallv(s.comm, src, s.sendCounts, s.sendDispls, dst, s.recvCounts, s.recvDispls)
}
