package main

import (
	"math"
	"math/bits"
	"slices"
)

// A strip is the factorization of a matrix that is one vector wide.
//
// Its scratch space starts with a square for the finished rows. The rest holds the matrix in
// squares, each transposed, so that a vector is part of a column. A pivot's row is moved out to
// the finished ones and zeros are left at the top, so each step can treat all rows alike.
type strip struct {
	routines
	square int // bytes

	// A search keeps, for each lane, the best magnitude and the first row of its square.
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
	sLeft   // rows
	sPivot  // its number
	sX
	sY
	sZero
)

func (e routines) factor() string {
	name := e.function("factor", "a *T", "stride int", "rows int", "pivots *int", "steps int", "scratch *T")
	last := vector(e.vectorRegisters() - 1)
	s := strip{e, e.lanes() * e.bytes, last, last - 1, last - 2, last - 3, last - 4, last - 5, last - 6}
	e.magnitudeMask(s.mask, sX)
	e.move(sX, constant(e.lanes()))
	e.spread(s.step, sX)
	e.move(sZero, constant(0))

	s.transposeIn()
	done := e.newLabel("done")
	for c := range e.lanes() {
		s.findPivot(c)
		s.eliminate(c)
		e.jumpIf(sSteps, equal, constant(c+1), done)
	}
	e.label(done)
	s.transposeOut()
	e.leave()
	return name
}

func (s strip) firstSquare() {
	s.move(sSquare, sScratch)
	s.add(sSquare, constant(s.square))
}

func (s strip) startSearch() {
	s.zero(s.best)
	s.zero(s.where)
	s.zero(s.here)
}

// search considers the next vector of a column. It spoils x and y.
func (s strip) search(v vector) {
	s.andVectors(s.x, v, s.mask)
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

// findPivot ends the search of column c, records its row, and points sRow at that row in the squares.
func (s strip) findPivot(c int) {
	if quick, ok := s.machine.(quickSearcher); ok {
		quick.bestLane(sPivot, sX, s.best, s.where, s.x, s.y)
	} else {
		// The vector for this step's finished row is still free.
		lanes := func(v vector) { s.storeVector(at(sScratch, c*s.bytes), v) }
		lanes(s.best)
		s.move(sY, constant(-1))
		for lane := range s.lanes() {
			s.loadElement(sX, at(sScratch, c*s.bytes+lane*s.size))
			s.unless(sY, atLeast, sX, func() {
				s.move(sY, sX)
				s.move(sPivot, constant(lane))
			})
		}
		lanes(s.where)
		s.move(sX, sPivot)
		s.shiftLeft(sX, log2(s.size))
		s.add(sX, sScratch)
		s.loadElement(sX, at(sX, c*s.bytes))
		s.add(sPivot, sX)
	}
	// A column of zeros or of NaN can lead to a finished row, or one past the end.
	s.unless(sPivot, atLeast, constant(c), func() { s.move(sPivot, constant(c)) })
	s.unless(sPivot, less, sRows, func() { s.move(sPivot, constant(c)) })
	s.store(at(sPivots, 8*c), sPivot)

	s.move(sRow, sPivot)
	s.and(sRow, constant(-s.lanes()))
	s.shiftLeft(sRow, log2(s.bytes))
	s.and(sPivot, constant(s.lanes()-1))
	s.shiftLeft(sPivot, log2(s.size))
	s.firstSquare()
	s.add(sPivot, sSquare)
	s.add(sRow, sPivot)
}

// eliminate is step c. It scales column c, updates those after it, and searches the next.
func (s strip) eliminate(c int) {
	one := constant(math.Float64bits(1))
	if s.size == 4 {
		one = constant(math.Float32bits(1))
	}
	s.move(sX, one)
	s.spread(s.x, sX)
	for j := c; j < s.lanes(); j++ {
		s.loadFactor(vector(j), at(sRow, j*s.bytes))
	}
	s.invertFactor(vector(c), s.x)
	for j := c; j < s.lanes(); j++ {
		s.swapElement(c, j)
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
	// Nothing waits for the earlier columns, so they come last.
	for j := range c {
		s.swapElement(c, j)
	}
}

// swapElement moves, in column j, the pivot's row to the finished ones, and row c to its place.
func (s strip) swapElement(c, j int) {
	pivot, top := at(sRow, j*s.bytes), at(sScratch, s.square+j*s.bytes+c*s.size)
	s.loadElement(sX, pivot)
	s.loadElement(sY, top)
	s.storeElement(pivot, sY)
	if j >= c {
		s.storeElement(top, sZero)
	}
	s.storeElement(at(sScratch, c*s.bytes+j*s.size), sX)
}

func log2(n int) int { return bits.TrailingZeros(uint(n)) }
