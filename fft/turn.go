package fft

// A turner transposes a matrix a few rows at a time, through a block that stays in
// the cache while those rows are transformed.
type turner struct {
	engine
	n     int // the length of a row
	rows  int // in the block
	block matrix
}

// newTurner returns a turner whose block has count rows of n elements, or one if count is 0.
func (e engine) newTurner(n, count int) turner {
	rows := max(1, count)
	return turner{e, n, rows, newMatrix(rows, n)}
}

// How many columns are transposed at once. Loads gain from longer runs, and
// stores from a smaller block.
const loadWidth, storeWidth = 32, 16

// store has fill make blocks of rows, and stores them as the columns of dst.
func (t turner) store(dst matrix, count int, fill func(block matrix, first, count int)) {
	inBlocks(count, t.rows, func(j, rows int) {
		fill(t.block, j, rows)
		inBlocks(t.n, storeWidth, func(i, cols int) {
			t.Transpose(dst.From(i, j), t.block.From(0, i), rows, cols)
		})
	})
}

// turnedRows transforms columns as rows, for the lengths that a strip cannot take.
type turnedRows struct {
	turner
	transform transform
}

func (t turnedRows) run(dst, src matrix, count int) {
	t.store(dst, count, func(block matrix, j, count int) {
		t.Transpose(block, src.From(0, j), t.n, count)
		t.transform.run(block, block, count)
	})
}

// scatter transforms rows into columns, which are apart from them.
type scatter struct {
	turner
	transform transform
}

func (s scatter) run(dst, src matrix, count int) {
	s.store(dst, count, func(block matrix, first, count int) { s.transform.run(block, src.From(first, 0), count) })
}

// newGather returns a transform of count columns of n elements into as many rows, which are apart from them.
func (e engine) newGather(n, count int, scale float64) transform {
	t, rows := e.newTurner(n, min(count, loadWidth)), e.newRows(n, scale)
	if b, ok := rows.(*brief); ok {
		rows = b.many
	}
	if d, ok := rows.(*direct); ok && count >= e.Lanes() {
		return directGather{t, d, e.ColumnTwiddles(d.radix, e.passTwiddles(n, d.radix, scale))}
	}
	return gather{t, rows}
}

type gather struct {
	turner
	transform transform
}

func (g gather) run(dst, src matrix, count int) {
	inBlocks(count, g.rows, func(j, rows int) {
		g.Transpose(g.block, src.From(0, j), g.n, rows)
		g.transform.run(dst.From(j, 0), g.block, rows)
	})
}

// directGather saves a pass, since the first of [direct] transposes anyway.
type directGather struct {
	turner
	direct   *direct
	twiddles []complex128
}

func (g directGather) run(dst, src matrix, count int) {
	d, lanes := g.direct, g.Lanes()
	inBlocks(count, g.rows, func(j, rows int) {
		if rows < lanes {
			j, rows = count-lanes, lanes
		}
		g.SpreadColumns(d.radix, g.block, src.From(0, j), g.n/d.radix, rows, g.twiddles)
		if next := j + rows; next < count && g.n*count > 2*cached {
			g.Prefetch(src.From(0, next), g.n, min(rows, count-next), g.n*rows*d.rest.passes)
		}
		d.finish(dst.From(j, 0), g.block, rows)
	})
}
