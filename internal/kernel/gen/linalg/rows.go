package main

// dotRows is as in package linalg.
const dotRows = 8

// swap exchanges pairs of rows, and meanwhile fetches the far row of a later pair.
func (e routines) swap() string {
	const (
		a, stride, bytes, pivots, count scalar = 0, 1, 2, 3, 4
		row, end, near, far, later      scalar = 5, 6, 7, 8, 9

		lead = 2 // pairs
	)
	name := e.function("swap", "a *T", "stride int", "bytes int", "pivots *int", "count int")
	locate := func(r scalar, pair int) {
		e.load(r, at(pivots, 8*pair))
		e.multiply(r, stride)
		e.add(r, a)
	}
	e.move(row, a)
	e.doWhile(count, unequal, constant(0), func() {
		locate(far, 0)
		e.move(later, far)
		e.unless(count, less, constant(lead+1), func() { locate(later, lead) })
		e.move(near, row)
		e.move(end, row)
		e.add(end, bytes)
		e.unless(near, equal, far, func() {
			e.doWhile(near, unequal, end, func() {
				e.prefetch(at(later, 0))
				e.add(later, constant(e.bytes))
				e.swapVectors(near, far)
			})
		})
		e.add(row, stride)
		e.add(pivots, constant(8))
		e.add(count, constant(-1))
	})
	e.leave()
	return name
}

// swapVectors exchanges the vectors at two pointers, and steps past them.
func (e routines) swapVectors(x, y scalar) {
	e.loadVector(0, at(x, 0))
	e.loadVector(1, at(y, 0))
	e.storeVector(at(x, 0), 1)
	e.storeVector(at(y, 0), 0)
	e.add(x, constant(e.bytes))
	e.add(y, constant(e.bytes))
}

// dots multiplies several rows by one vector.
func (e routines) dots() string {
	const (
		a, stride, bytes, x, sums, rows scalar = 0, 1, 2, 3, 4, 5
		vX, vA                          vector = dotRows, dotRows + 1
	)
	name := e.function("dots", "a *T", "stride int", "bytes int", "x *T", "sums *T")
	e.move(rows, a)
	e.rowPointers(rows, dotRows, stride)
	for i := range vector(dotRows) {
		e.zero(i)
	}
	e.doWhile(bytes, unequal, constant(0), func() {
		e.loadVector(vX, at(x, 0))
		for i := range scalar(dotRows) {
			e.loadVector(vA, at(rows+i, 0))
			e.addProduct(vector(i), vA, vX)
			e.add(rows+i, constant(e.bytes))
		}
		e.add(x, constant(e.bytes))
		e.add(bytes, constant(-e.bytes))
	})
	// Each round adds the even units of two vectors to the odd ones, which halves the lanes that a row has.
	vectors := vector(dotRows)
	for unit := e.size; unit < e.bytes; unit *= 2 {
		last := vectors - 1
		vectors = max(vectors/2, 1)
		for v := range vectors {
			e.unzip(vX, 2*v, min(2*v+1, last), false, unit >= 16)
			e.unzip(v, 2*v, min(2*v+1, last), true, unit >= 16)
			e.addVectors(v, vX)
		}
	}
	for v := range vectors {
		e.storeVector(at(sums, int(v)*e.bytes), v)
	}
	e.leave()
	return name
}

// round converts to float32, and sums absolute values in each lane.
func (e routines) round() string {
	const (
		dst, src, bytes, sums, scratch scalar = 0, 1, 2, 3, 4
		sum, mask, x, magnitude        vector = 0, 1, 2, 3
	)
	name := e.function("round", "dst *float32", "src *T", "bytes int", "sums *T")
	e.zero(sum)
	e.magnitudeMask(mask, scratch)
	e.doWhile(bytes, unequal, constant(0), func() {
		e.loadVector(x, at(src, 0))
		e.andVectors(magnitude, x, mask)
		e.addVectors(sum, magnitude)
		e.storeRounded(at(dst, 0), x)
		e.add(src, constant(e.bytes))
		e.add(dst, constant(e.bytes/2))
		e.add(bytes, constant(-e.bytes))
	})
	e.storeVector(at(sums, 0), sum)
	e.leave()
	return name
}
