package sparse

import (
	"github.com/parley-mpi/parley/internal/kernel/huge"
	"github.com/parley-mpi/parley/internal/kernel/sell"
)

// A block holds compressed rows, in each of which the columns ascend.
type block struct {
	starts []int // row i is from starts[i] to starts[i+1]
	cols   []int32
	values []float64
}

func (b *block) length(i int32) int { return b.starts[i+1] - b.starts[i] }

func (b *block) columns(i int32) []int32 { return b.cols[b.starts[i]:b.starts[i+1]] }

func (b *block) row(i int32) ([]int32, []float64) {
	return b.columns(i), b.values[b.starts[i]:b.starts[i+1]]
}

// users returns, for each of so many columns, the rows that have an entry in it.
// The result has no values.
func (b *block) users(width int) block {
	counts := huge.List[int](width)
	for _, j := range b.cols {
		counts[j]++
	}
	t := block{starts: offsets(counts), cols: huge.List[int32](len(b.cols))}
	next := counts
	copy(next, t.starts)
	for i := range int32(len(b.starts) - 1) {
		for _, j := range b.columns(i) {
			t.cols[next[j]] = i
			next[j]++
		}
	}
	return t
}

// Rows are packed in batches, within which they may be sorted by length. A larger
// batch needs less padding, and more of the vectors in the cache at once.
const (
	productBatch = 64
	coloredBatch = 256 // whose rows lie in a few ranges, one for each colour
	plainBatch   = 32  // whose rows lie far apart, along a wavefront
)

// A packer puts chosen rows of a block into the form that the kernels sweep.
type packer struct {
	from     *block
	divisors []float64 // or nil
	to       *sell.Packer
	batch    []sell.Row
	most     int // rows in a batch
}

func newPacker(from *block, width, batch int, divisors []float64) *packer {
	return &packer{from: from, most: batch, divisors: divisors, to: sell.NewPacker(width, divisors != nil)}
}

// add appends row i, which must not need the result of a row that was added
// since the last flush.
func (p *packer) add(i int32) {
	p.batch = append(p.batch, sell.Row{})
	row := &p.batch[len(p.batch)-1] // filled in place, since a copy would wait for its parts
	row.Index = i
	row.Cols, row.Values = p.from.row(i)
	if p.divisors != nil {
		row.Divisor = p.divisors[i]
	}
	if len(p.batch) == p.most {
		p.flush()
	}
}

func (p *packer) flush() {
	p.to.Add(p.batch)
	p.batch = p.batch[:0]
}

// finish returns the rows so far, and starts afresh.
func (p *packer) finish() sell.Matrix {
	p.flush()
	return p.to.Matrix()
}
