package mtx

import (
	"bufio"
	"fmt"
	"io"
	"strconv"

	"gonum.org/v1/gonum/mat"
)

// Write writes m as a general real matrix, with as many digits as Read needs to
// get the same values. A [mat.NonZeroDoer] is written in the coordinate format,
// and any other matrix or vector as an array.
func Write(w io.Writer, m mat.Matrix) error {
	out := bufio.NewWriterSize(w, 1<<16) // which keeps its first error for Flush
	finishLine := func(start []byte, value float64) {
		_, _ = out.Write(append(strconv.AppendFloat(start, value, 'g', -1, 64), '\n'))
	}
	rows, cols := m.Dims()
	if sparse, ok := m.(mat.NonZeroDoer); ok {
		entries := 0
		sparse.DoNonZero(func(int, int, float64) { entries++ })
		fmt.Fprintf(out, "%%%%MatrixMarket matrix coordinate real general\n%d %d %d\n", rows, cols, entries)
		sparse.DoNonZero(func(i, j int, value float64) {
			line := append(strconv.AppendInt(out.AvailableBuffer(), int64(i+1), 10), ' ')
			finishLine(append(strconv.AppendInt(line, int64(j+1), 10), ' '), value)
		})
		return out.Flush()
	}
	fmt.Fprintf(out, "%%%%MatrixMarket matrix array real general\n%d %d\n", rows, cols)
	for j := range cols {
		for i := range rows {
			finishLine(out.AvailableBuffer(), m.At(i, j))
		}
	}
	return out.Flush()
}
