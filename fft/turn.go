package fft

// A turner transposes a matrix a few rows at a time, through a block that stays in
// the cache while those rows are transformed.
type turner struct {
	engine
	n     int // the length of a row
	rows  int // in the block
	block matrix
}

// newTurner returns a turner for up to count rows of n elements.
func (e engine) newTurner(n, count int) turner {
	rows := max(1, min(count, turnWidth))
	return turner{e, n, rows, newMatrix(rows, n)}
}

// turnWidth is how many columns are transposed at once.
const turnWidth = 16

// gather hands the columns of src to take, as the rows of blocks.
func (t turner) gather(src matrix, count int, take func(block matrix, first, count int)) {
	inBlocks(count, t.rows, func(j, rows int) {
		t.Transpose(t.block, src.From(0, j), t.n, rows)
		take(t.block, j, rows)
	})
}

// scatter has fill make blocks of rows, and stores them as the columns of dst.
func (t turner) scatter(dst matrix, count int, fill func(block matrix, first, count int)) {
	inBlocks(count, t.rows, func(j, rows int) {
		fill(t.block, j, rows)
		inBlocks(t.n, turnWidth, func(i, cols int) {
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
	t.scatter(dst, count, func(block matrix, j, count int) {
		t.Transpose(block, src.From(0, j), t.n, count)
		t.transform.run(block, block, count)
	})
}
