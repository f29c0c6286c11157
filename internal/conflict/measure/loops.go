package measure

import (
	"unsafe"

	"github.com/parley-mpi/parley/internal/kernel"
)

// Invariant: the one unsafe pointer here goes only to Prefetch, which never reads through it.

const (
	// blockRows is how much of y the blocked product keeps in the first-level cache.
	blockRows = 128
	// rowWords is the length of a row of the matrix that is summed. A step of that size always leads
	// to the same set of the cache, and to another page, where a prefetcher does not follow.
	rowWords = 512
)

// streamingProduct adds a*x to y, where a is stored by columns. All of y passes through the caches
// once for each column, and every load is needed at once.
func streamingProduct(y, a, x []float64) {
	for j, factor := range x {
		addMultiple(y, a[j*len(y):], factor)
	}
}

// blockedProduct does the same for a y of whole blocks. It finishes one block of y at a time, and
// asks for each piece of a a whole block before it is needed.
func blockedProduct(y, a, x []float64) {
	for i := 0; i < len(y); i += blockRows {
		for j, factor := range x {
			piece := a[j*len(y)+i:]
			if len(piece) > blockRows {
				kernel.Prefetch((*byte)(unsafe.Pointer(&piece[blockRows])), blockRows/lineWords)
			}
			addMultiple(y[i:][:blockRows], piece, factor)
		}
	}
}

func addMultiple(y, column []float64, factor float64) {
	for i, v := range column[:len(y)] {
		y[i] += factor * v
	}
}

// sumRows adds each row of a to its total.
func sumRows(totals, a []float64) {
	for i := range totals {
		var s0, s1, s2, s3 float64 // or the adder would set the pace
		for row := a[i*rowWords:][:rowWords]; len(row) >= 4; row = row[4:] {
			s0, s1, s2, s3 = s0+row[0], s1+row[1], s2+row[2], s3+row[3]
		}
		totals[i] += s0 + s1 + s2 + s3
	}
}

// sumColumns adds a word from each cache line of a to the total of its row, a column at a time.
func sumColumns(totals, a []float64) {
	for j := 0; j < rowWords; j += lineWords {
		for i := range totals {
			totals[i] += a[i*rowWords+j]
		}
	}
}
