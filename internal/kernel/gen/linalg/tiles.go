package main

import "fmt"

const (
	tileVectors = 3 // as in package linalg
	cacheLine   = 64

	unroll = 4
	// prefetchDepth is the least depth at which a tile lasts long enough to hide a prefetch.
	prefetchDepth = 40
)

// The offsets of the fields of linalg.tiles.
const (
	fieldA = 8 * iota
	fieldB
	fieldC
	fieldAStride
	fieldBStride
	fieldCStride
	fieldAStep
	fieldBStep
	fieldCStep
	fieldDepth
	fieldCount
	fieldEffect
)

// The values of linalg.Effect.
const (
	effectSubtract constant = iota
	effectAdd
)

// A tile is the rows*vectors sums that stay in registers.
type tile struct {
	routines
	rows, vectors int
}

// The registers of a tile.
const (
	rRun    scalar = iota // the linalg.tiles
	rB                    // the next row of b
	rStride               // of b
	rLeft                 // of the depth, and then scratch
	rAhead                // in a later row of a, and then in c
	rNext                 // how far ahead that row is
	rA                    // and up, one for each row
)

func (t tile) sum(i, j int) vector { return vector(i*t.vectors + j) }
func (t tile) b(j int) vector      { return t.sum(t.rows, j) }

// factor takes turns among the spare registers.
func (t tile) factor(i int) vector {
	first := t.b(t.vectors)
	return first + vector(i%(t.vectorRegisters()-int(first)))
}

// tiles emits the routine for a run of tiles, as linalg.tiles describes it.
func (e routines) tiles(rows, vectors int, solve bool) string {
	t := tile{e, rows, vectors}
	stem := map[bool]string{false: "update", true: "solve"}[solve]
	name := e.function(fmt.Sprintf("%s%dx%d", stem, rows, vectors), "t *tiles[T]")
	e.load(rStride, at(rRun, fieldBStride))
	e.move(rNext, constant(0))

	top, done := e.newLabel("tile"), e.newLabel("done")
	e.label(top)
	t.product()
	if solve {
		t.combineWithC(t.subtractFrom)
		t.solve()
	} else {
		for effect, combine := range []func(v, x vector){effectSubtract: t.subtractFrom, effectAdd: t.addVectors} {
			e.load(rLeft, at(rRun, fieldEffect))
			e.unless(rLeft, unequal, constant(effect), func() { t.combineWithC(combine) })
		}
	}
	t.eachRowOfC(func(i, j int) { e.storeVector(at(rAhead, j*e.bytes), t.sum(i, j)) })

	// The pointers stop at the last tile, so the collector never sees one outside its matrix.
	e.load(rLeft, at(rRun, fieldCount))
	e.add(rLeft, constant(-1))
	e.jumpIf(rLeft, equal, constant(0), done)
	e.store(at(rRun, fieldCount), rLeft)
	for _, field := range []int{fieldA, fieldB, fieldC} {
		e.load(rLeft, at(rRun, field))
		e.load(rAhead, at(rRun, field-fieldA+fieldAStep))
		e.add(rLeft, rAhead)
		e.store(at(rRun, field), rLeft)
	}
	e.line("JMP %s", top)
	e.label(done)
	e.leave()
	return name
}

// product sets the sums to a*b, and leaves the pointers to a and b just past them.
// Meanwhile it fetches c, and the n'th tile of a run fetches row n of the next run's a.
func (t tile) product() {
	t.load(rB, at(rRun, fieldB))
	t.load(rA, at(rRun, fieldA))
	t.load(rLeft, at(rRun, fieldAStride))
	t.rowPointers(rA, t.rows, rLeft)
	t.add(rNext, rLeft)
	for v := range t.b(0) {
		t.zero(v)
	}
	t.load(rLeft, at(rRun, fieldDepth))
	t.unless(rLeft, less, constant(prefetchDepth), func() {
		t.eachRowOfC(func(_, j int) {
			if j*t.bytes%cacheLine == 0 || j == t.vectors-1 {
				t.prefetch(at(rAhead, j*t.bytes))
			}
		})
		t.load(rLeft, at(rRun, fieldDepth))
	})
	t.move(rAhead, rA+scalar(t.rows-1))
	t.add(rAhead, rNext)

	t.unless(rLeft, less, constant(unroll), func() {
		t.alignLoop()
		t.doWhile(rLeft, atLeast, constant(unroll), func() {
			t.prefetch(at(rAhead, 0))
			t.add(rAhead, constant(unroll*t.size))
			t.steps(unroll)
		})
	})
	t.unless(rLeft, equal, constant(0), func() {
		t.doWhile(rLeft, unequal, constant(0), func() { t.steps(1) })
	})
}

// steps adds n products of a column of a and a row of b.
func (t tile) steps(n int) {
	for p := range n {
		for j := range t.vectors {
			t.loadVector(t.b(j), at(rB, j*t.bytes))
		}
		t.add(rB, rStride)
		for i := range t.rows {
			t.loadFactor(t.factor(i), at(rA+scalar(i), p*t.size))
			for j := range t.vectors {
				t.addScaled(t.sum(i, j), t.b(j), t.factor(i))
			}
		}
	}
	for i := range t.rows {
		t.add(rA+scalar(i), constant(n*t.size))
	}
	t.add(rLeft, constant(-n))
}

func (t tile) combineWithC(combine func(sum, c vector)) {
	t.eachRowOfC(func(i, j int) {
		t.loadVector(t.b(j), at(rAhead, j*t.bytes))
		combine(t.sum(i, j), t.b(j))
	})
}

// solve substitutes forward, and appends the rows to b.
func (t tile) solve() {
	for p := range t.rows {
		for i := p + 1; i < t.rows; i++ {
			t.loadFactor(t.factor(i), at(rA+scalar(i), p*t.size))
			for j := range t.vectors {
				t.subtractScaled(t.sum(i, j), t.sum(p, j), t.factor(i))
			}
		}
		for j := range t.vectors {
			t.storeVector(at(rB, j*t.bytes), t.sum(p, j))
		}
		t.add(rB, rStride)
	}
}

// eachRowOfC calls f for each vector of the tile, with rAhead at its row of c.
func (t tile) eachRowOfC(f func(i, j int)) {
	t.load(rAhead, at(rRun, fieldC))
	t.load(rLeft, at(rRun, fieldCStride))
	for i := range t.rows {
		if i > 0 {
			t.add(rAhead, rLeft)
		}
		for j := range t.vectors {
			f(i, j)
		}
	}
}
