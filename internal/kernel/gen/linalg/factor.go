package main

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
)

// A strip is the factorization of a matrix that is one vector wide.
//
// Its scratch space starts with a square for the finished rows. The rest holds the matrix in
// squares, each transposed, so that a vector is part of a column. A pivot's row is moved out to
// the finished ones and zeros are left at the top, so each step can treat all rows alike.
//
// What limits it is the chain from one search to the next. So rows are swapped only after
// a step's arithmetic, while the next search is being reduced, and that search must pass
// over the pivot's row, and knows the top row by its old place.
type strip struct {
	routines
	square int // bytes

	// A search keeps, for each lane, the best magnitude and its row, counted from the last pivot's.
	best, where, here, step, mask, x, y vector
}

// The registers of a strip. The first six are its parameters.
const (
	sA scalar = iota
	sStride
	sRows
	sPivots
	sSteps
	sScratch
	sEnd    // of the squares
	sSquare // the current one
	sRow    // in a, or of the pivot in scratch
	sLeft   // rows, while transposing
	sPivot  // its row's number
	sNext   // the result of a search
	sX
	sY
)

func (e routines) factor() string {
	name := e.function("factor", "a *T", "stride int", "rows int", "pivots *int", "steps int", "scratch *T", "whole *T", "bytes int")
	last := vector(e.vectorRegisters() - 1)
	s := strip{e, e.lanes() * e.bytes, last, last - 1, last - 2, last - 3, last - 4, last - 5, last - 6}
	e.magnitudeMask(s.mask, sX)
	e.move(sX, constant(e.lanes()))
	e.spread(s.step, sX)

	s.transposeIn()
	done := e.newLabel("done")
	for c := range e.lanes() {
		s.takePivot(c)
		s.eliminate(c)
		if c+1 < e.lanes() {
			s.endSearch(c + 1)
		}
		s.swapInSquares(c)
		s.swapWholeRows(c)
		e.jumpIf(sSteps, equal, constant(c+1), done)
	}
	e.label(done)
	s.transposeOut()
	e.leave()

	fmt.Fprintln(e.text)
	for lane := range e.lanes() {
		fmt.Fprintf(e.text, "DATA %s+%d(SB)/%d, $%d\n", s.laneNumbers(), lane*e.size, e.size, lane)
	}
	fmt.Fprintf(e.text, "GLOBL %s(SB), RODATA|NOPTR, $%d\n", s.laneNumbers(), e.bytes)
	return name
}

// laneNumbers names a vector that holds 0, 1, 2 and so on.
func (s strip) laneNumbers() string { return fmt.Sprintf("lanesF%d%s<>", 8*s.size, s.name) }

func (s strip) firstSquare() {
	s.move(sSquare, sScratch)
	s.add(sSquare, constant(s.square))
}

// startSearch begins one that passes over row sPivot.
func (s strip) startSearch() {
	s.zero(s.best)
	s.zero(s.where)
	s.move(sX, constant(0))
	s.subtract(sX, sPivot)
	s.spread(s.here, sX)
	s.locate(sX, s.laneNumbers())
	s.loadVector(s.y, at(sX, 0))
	s.addIntegers(s.here, s.y)
}

// search considers the next vector of a column. It spoils x and y.
func (s strip) search(v vector) {
	s.andUnlessZero(s.x, v, s.mask, s.here, s.y)
	s.keepLarger(s.best, s.where, s.x, s.here, s.y)
	s.addIntegers(s.here, s.step)
}

// eachRow calls f for each row of the next square that the matrix has, with sRow pointing to it.
// Before a square that the matrix ends in, it calls short.
func (s strip) eachRow(short func(), f func(i int)) {
	partial, past := s.newLabel("partial"), s.newLabel("past")
	s.jumpIf(sLeft, less, constant(s.lanes()), partial)
	for i := range s.lanes() {
		f(i)
		s.add(sRow, sStride)
	}
	s.line("JMP %s", past)
	s.label(partial)
	short()
	for i := range s.lanes() - 1 {
		s.jumpIf(sLeft, equal, constant(i), past)
		f(i)
		s.add(sRow, sStride)
	}
	s.label(past)
	s.add(sLeft, constant(-s.lanes()))
}

// eachSquare repeats body, which calls eachRow once, down the matrix.
func (s strip) eachSquare(body func()) {
	s.firstSquare()
	s.move(sRow, sA)
	s.move(sLeft, sRows)
	s.doWhile(sLeft, atLeast, constant(1), func() {
		body()
		s.add(sSquare, constant(s.square))
	})
}

// transposeIn fills the squares, and searches the first column.
func (s strip) transposeIn() {
	s.move(sPivot, constant(-1))
	s.startSearch()
	s.eachSquare(func() {
		s.eachRow(func() {
			for i := range s.lanes() {
				s.zero(vector(i))
			}
		}, func(i int) { s.loadVector(vector(i), at(sRow, 0)) })
		columns := s.transpose()
		for j, v := range columns {
			s.storeVector(at(sSquare, j*s.bytes), v)
		}
		s.search(columns[0])
	})
	s.move(sEnd, sSquare)
	s.endSearch(0)
}

// transposeOut writes back the squares, and then the finished rows over the top of them.
func (s strip) transposeOut() {
	s.eachSquare(func() {
		for j := range s.lanes() {
			s.loadVector(vector(j), at(sSquare, j*s.bytes))
		}
		rows := s.transpose()
		s.eachRow(func() {}, func(i int) { s.storeVector(at(sRow, 0), rows[i]) })
	})
	s.doWhile(sSteps, unequal, constant(0), func() {
		s.loadVector(0, at(sScratch, 0))
		s.storeVector(at(sA, 0), 0)
		s.add(sScratch, constant(s.bytes))
		s.add(sA, sStride)
		s.add(sSteps, constant(-1))
	})
}

// transpose transposes the square in the lowest registers, with one more to spare, and says where
// its rows then are. Unzipping n vectors of n units, log n times over, transposes them. That is done
// first to the elements within each 16 bytes, and then to those runs of 16 bytes.
func (s strip) transpose() []vector {
	rows := make([]vector, s.lanes())
	for i := range rows {
		rows[i] = vector(i)
	}
	spare := vector(len(rows))
	group := func(first, stride, n int, wide bool) {
		for range bits.Len(uint(n)) - 1 {
			old := slices.Clone(rows)
			for i := range n / 2 {
				x, y := old[first+2*i*stride], old[first+(2*i+1)*stride]
				s.unzip(spare, x, y, false, wide)
				s.unzip(y, x, y, true, wide)
				rows[first+i*stride], rows[first+(i+n/2)*stride], spare = spare, y, x
			}
		}
	}
	run := 16 / s.size
	for first := 0; first < len(rows); first += run {
		group(first, 1, run, false)
	}
	for first := range run {
		group(first, run, len(rows)/run, true)
	}
	return rows
}

// endSearch sets sNext to the best row for column c, and x to the reciprocal of its magnitude.
func (s strip) endSearch(c int) {
	if quick, ok := s.machine.(quickSearcher); ok {
		quick.bestLane(sNext, s.best, s.where, s.x, s.y)
	} else {
		// The vector for this column's finished row is still free.
		s.storeVector(at(sScratch, c*s.bytes), s.best)
		s.move(sY, constant(-1))
		for lane := range s.lanes() {
			s.loadElement(sX, at(sScratch, c*s.bytes+lane*s.size))
			s.unless(sY, atLeast, sX, func() {
				s.move(sY, sX)
				s.move(sNext, constant(lane*s.size))
			})
		}
		s.spread(s.x, sY)
		s.storeVector(at(sScratch, c*s.bytes), s.where)
		s.add(sNext, sScratch)
		s.loadElement(sNext, at(sNext, c*s.bytes))
	}
	s.add(sNext, sPivot)
	if s.size == 4 {
		s.and(sNext, math.MaxInt32) // the sum is of 32 bits
	}
	one := constant(math.Float64bits(1))
	if s.size == 4 {
		one = constant(math.Float32bits(1))
	}
	s.move(sX, one)
	s.spread(s.y, sX)
	s.invertFactor(s.x, s.y)
}

// takePivot records the row of column c's pivot, and points sRow at that row in the squares.
func (s strip) takePivot(c int) {
	// If the winner was the top row, it is now where the last pivot was.
	s.unless(sNext, equal, constant(c-1), func() { s.move(sPivot, sNext) })
	// A column of zeros or of NaN can lead to a finished row, or one past the end.
	s.unless(sPivot, atLeast, constant(c), func() { s.move(sPivot, constant(c)) })
	s.unless(sPivot, less, sRows, func() { s.move(sPivot, constant(c)) })
	s.store(at(sPivots, 8*c), sPivot)

	s.move(sRow, sPivot)
	s.and(sRow, constant(-s.lanes()))
	s.shiftLeft(sRow, log2(s.bytes))
	s.move(sX, sPivot)
	s.and(sX, constant(s.lanes()-1))
	s.shiftLeft(sX, log2(s.size))
	s.firstSquare()
	s.add(sX, sSquare)
	s.add(sRow, sX)
}

// eliminate is step c. It scales column c, updates those after it, and searches the next.
func (s strip) eliminate(c int) {
	for j := c; j < s.lanes(); j++ {
		s.loadFactor(vector(j), at(sRow, j*s.bytes))
	}
	s.takeMagnitude(vector(c), s.x, s.mask)
	for j := range s.lanes() {
		s.loadElement(sX, at(sRow, j*s.bytes))
		s.storeElement(at(sScratch, c*s.bytes+j*s.size), sX)
	}

	multipliers := vector(s.lanes())
	s.startSearch()
	s.doWhile(sSquare, unequal, sEnd, func() {
		s.loadVector(multipliers, at(sSquare, c*s.bytes))
		s.scale(multipliers, vector(c))
		for j := c + 1; j < s.lanes(); j++ {
			s.loadVector(s.x, at(sSquare, j*s.bytes))
			s.subtractScaled(s.x, multipliers, vector(j))
			s.storeVector(at(sSquare, j*s.bytes), s.x)
			if j == c+1 {
				s.search(s.x)
			}
		}
		s.storeVector(at(sSquare, c*s.bytes), multipliers)
		s.add(sSquare, constant(s.square))
	})
}

// swapInSquares moves row c to the pivot's place, and clears it in the columns to come, which go first.
func (s strip) swapInSquares(c int) {
	s.move(sY, constant(0))
	for i := range s.lanes() {
		j := (c + 1 + i) % s.lanes()
		top := at(sScratch, s.square+j*s.bytes+c*s.size)
		s.loadElement(sX, top)
		s.storeElement(at(sRow, j*s.bytes), sX)
		if j > c {
			s.storeElement(top, sY)
		}
	}
}

// swapWholeRows swaps row c and the pivot's in the wider matrix. Within the strip that moves only stale values.
func (s strip) swapWholeRows(c int) {
	const near, far, left = sX, sY, sLeft
	s.argument(left, "whole", 6)
	s.move(near, constant(c))
	s.move(far, sPivot)
	for _, r := range []scalar{near, far} {
		s.multiply(r, sStride)
		s.add(r, left)
	}
	s.argument(left, "bytes", 7)
	s.add(left, near)
	s.doWhile(near, unequal, left, func() { s.swapVectors(near, far) })
}

func log2(n int) int { return bits.TrailingZeros(uint(n)) }
