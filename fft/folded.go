package fft

import (
	"math"

	"github.com/parley-mpi/parley/internal/kernel/butterfly"
)

// A fold is one step of decimation in frequency, for a long sequence that is laid
// out as a matrix. Transform its columns, multiply element (i, j) by the root of
// unity to the power i*j, and transform its rows: then the transpose is the result.
// A fold does the work of some of the columns and some of the rows.
type fold struct {
	engine
	cols          int
	columns, rows transform

	// A table of all roots would be as large as the data. So each row has one for
	// the low digit of j, and one for the high.
	fine, coarse matrix
}

// foldShape returns the shape of the matrix for n elements.
func foldShape(n int) (rows, cols int) {
	rows = squarest(n)
	return rows, n / rows
}

// newFold returns a fold of a rows × cols matrix, for some rows and for count columns whose elements lie stride apart.
func (e engine) newFold(rows, cols int, own span, count, stride int, scale float64) fold {
	low := roundUp(int(math.Sqrt(float64(cols))), 4*cacheLine)
	table := func(digits, unit int, scale float64) matrix {
		m := packed(butterfly.Make(own.len()*digits), digits)
		for i := range m.Data {
			m.Data[i] = e.root((own.start+i/digits)*(i%digits*unit), rows*cols, scale)
		}
		return m
	}
	return fold{
		e, cols, e.newColumns(rows, count, stride, 1), e.newRows(cols, 1),
		table(low, 1, 1), table((cols+low-1)/low, low, scale),
	}
}

// finishRows twists and transforms count rows, of which the first is the fold's row first.
func (f *fold) finishRows(dst, src matrix, first, count int) {
	for i := range count {
		f.Twist(dst.Row(i, f.cols), src.Row(i, f.cols), f.fine.Row(first+i, f.fine.Stride), f.coarse.Row(first+i, f.coarse.Stride))
		if i+1 < count {
			f.Prefetch(src.From(i+1, 0), 1, f.cols, 2*f.cols)
		}
		f.rows.run(dst.From(i, 0), dst.From(i, 0), 1)
	}
}

// folded transforms rows that are too long for the cache, in two sweeps over memory.
type folded struct {
	fold
	height int
	turner turner
	work   matrix
}

func (e engine) newFolded(n int, scale float64) *folded {
	rows, cols := foldShape(n)
	return &folded{e.newFold(rows, cols, span{0, rows}, cols, cols, scale), rows, e.newTurner(cols, min(rows, storeWidth)), newMatrix(rows, cols)}
}

func (f *folded) run(dst, src matrix, count int) {
	for i := range count {
		f.columns.run(f.work, packed(src.From(i, 0).Data, f.cols), f.cols)
		f.turner.store(packed(dst.From(i, 0).Data, f.height), f.height, func(block matrix, first, count int) {
			f.finishRows(block, f.work.From(first, 0), first, count)
		})
	}
}
