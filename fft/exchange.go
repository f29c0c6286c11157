package fft

import (
	"errors"

	"github.com/parley-mpi/parley/internal/record"
	"github.com/parley-mpi/parley/internal/trace"
	"github.com/parley-mpi/parley/mpi"
)

// An exchange is a matrix that a team holds by blocks of rows, and then by blocks
// of columns. On one host the whole matrix lies in shared memory, so nothing
// moves: the ranks only wait for each other. Between hosts they send the pieces.
type exchange struct {
	ownRows, ownCols span
	rows             matrix // the caller's rows, of every column
	cols             matrix // the caller's columns, of every row

	comm           *mpi.Comm
	window         *mpi.Win
	ofRows, ofCols []mpi.Buffer // the piece for each rank, if there is no window

	// What would be sent without the window. A trace needs it to predict a network.
	recorder          *record.Recorder // nil unless the rank is traced
	asColumns, asRows trace.Shape
}

func newExchange(t *team, rows, cols int) (*exchange, error) {
	x := &exchange{ownRows: t.own(rows), ownCols: t.own(cols), comm: t.comm}
	if t.alone() {
		x.view(newMatrix(rows, cols))
		return x, nil
	}
	host, err := t.comm.SplitType(mpi.CommTypeShared, 0)
	if err != nil {
		return nil, err
	}
	oneHost := host.Size() == t.size
	if err := host.Free(); err != nil {
		return nil, err
	}
	if oneHost {
		x.imply(t, rows, cols)
		return x, x.share(rows, cols)
	}
	x.rows, x.cols = newMatrix(x.ownRows.len(), cols), newMatrix(rows, x.ownCols.len())
	for rank := range t.size {
		x.ofRows = append(x.ofRows, piece(x.rows, span{0, x.ownRows.len()}, t.block(cols, rank)))
		x.ofCols = append(x.ofCols, piece(x.cols, t.block(rows, rank), span{0, x.ownCols.len()}))
	}
	return x, nil
}

func (x *exchange) imply(t *team, rows, cols int) {
	if x.recorder = record.Of(t.comm); x.recorder == nil {
		return
	}
	var ofRows, ofCols []int
	for rank := range t.size {
		ofRows = append(ofRows, x.ownRows.len()*t.block(cols, rank).len()*elementSize)
		ofCols = append(ofCols, t.block(rows, rank).len()*x.ownCols.len()*elementSize)
	}
	x.asColumns = trace.Shape{Operation: "Alltoallw", Ins: ofRows, Outs: ofCols}
	x.asRows = trace.Shape{Operation: "Alltoallw", Ins: ofCols, Outs: ofRows}
}

func piece(m matrix, rows, cols span) mpi.Buffer {
	if rows.len() == 0 || cols.len() == 0 {
		return mpi.Slice(m.Data[:0])
	}
	return mpi.View(m.From(rows.start, cols.start).Data, mpi.Vector(rows.len(), cols.len(), m.Stride))
}

func (x *exchange) share(rows, cols int) (err error) {
	stride := padded(cols)
	if _, x.window, err = mpi.WinAllocateShared[complex128](x.comm, x.ownRows.len()*stride); err != nil {
		return err
	}
	first, err := mpi.SharedQuery[complex128](x.window, 0)
	if err != nil {
		return err
	}
	x.view(matrix{Data: first[:rows*stride], Stride: stride})
	return nil
}

func (x *exchange) view(whole matrix) {
	x.rows, x.cols = whole.From(x.ownRows.start, 0), whole.From(0, x.ownCols.start)
}

// lent calls f for the parts of the caller's row i, of so many columns, that other ranks read.
func (x *exchange) lent(i, cols int, f func([]complex128)) {
	row := x.rows.Row(i, cols)
	f(row[:x.ownCols.start])
	f(row[x.ownCols.end:])
}

// toColumns makes what the ranks have stored in rows appear in cols.
func (x *exchange) toColumns() error { return x.move(x.ofRows, x.ofCols, &x.asColumns) }

// toRows makes what the ranks have stored in cols appear in rows.
func (x *exchange) toRows() error { return x.move(x.ofCols, x.ofRows, &x.asRows) }

func (x *exchange) move(from, to []mpi.Buffer, shape *trace.Shape) error {
	switch {
	case x.comm == nil:
		return nil
	case x.window == nil:
		return x.comm.Alltoallw(from, to)
	}
	x.recorder.Imply(shape)
	return errors.Join(x.window.Sync(), x.comm.Barrier(), x.window.Sync())
}

func (x *exchange) free() error {
	if x.window == nil {
		return nil
	}
	return x.window.Free()
}
