package linalg

import "math/bits"

// tiles describes a run of register tiles to the assembly. Strides and steps are in bytes.
//
// For each tile, an update sets c to c - a*b. A solve goes on to apply the inverse of
// the unit lower triangle that follows a's columns, and also stores the result after b's rows.
type tiles[T Float] struct {
	a, b, c                   *T
	aStride, bStride, cStride int
	aStep, bStep, cStep       int // from one tile to the next
	depth                     int // columns of a, and rows of b
	count                     int // at least 1
}

// An operand is a right operand, in panels as wide as a tile.
type operand[T Float] struct {
	data         []T
	stride, step int // from one row, and one panel, to the next
}

// inPlace returns b as an operand, without packing it.
func (k *Kernels[T]) inPlace(b Mat[T]) operand[T] { return operand[T]{b.Data, b.Stride, k.width()} }

// room returns an operand whose panels have no gaps.
func (k *Kernels[T]) room(rows, cols int) operand[T] {
	return operand[T]{Grow(&k.packed, rows*roundUp(cols, k.width())), k.width(), rows * k.width()}
}

// pack returns a copy of b whose panels have no gaps.
func (k *Kernels[T]) pack(b Mat[T]) operand[T] {
	packed := k.room(b.Rows, b.Cols)
	for i := range b.Rows {
		to := i * packed.stride
		for row := b.Row(i); len(row) > 0; to += packed.step {
			row = row[copy(packed.data[to:to+packed.stride], row):]
		}
	}
	return packed
}

// sweep covers c with tiles, a row of them at a time, so that those rows of a stay
// in the nearest cache. If solving, the depth of a row of tiles is its distance from the top.
// The columns of c are whole vectors, and no matrix is empty.
func (k *Kernels[T]) sweep(c, a Mat[T], b operand[T], solving bool) {
	size, width := sizeOf[T](), k.width()
	vectors := c.Cols >> bits.TrailingZeros(uint(k.lanes))
	panels, rest := vectors/tileVectors, vectors%tileVectors
	// The assembly checks nothing.
	_, _ = c.Row(c.Rows-1), a.Row(a.Rows-1)
	_ = b.data[(vectors-1)/tileVectors*b.step+(a.Cols-1)*b.stride+((vectors-1)%tileVectors+1)*k.lanes-1]

	routines := &k.update
	if solving {
		routines = &k.solve
	}
	t := &k.run
	t.aStride, t.bStride, t.cStride, t.depth = a.Stride*size, b.stride*size, c.Stride*size, a.Cols
	t.aStep, t.bStep, t.cStep = 0, b.step*size, width*size
	i := 0
	if tall := c.Rows >> bits.TrailingZeros(uint(k.height)); !solving && vectors <= tileVectors && tall > 0 {
		// One call goes down a narrow matrix.
		t.a, t.b, t.c, t.count = &a.Data[0], &b.data[0], &c.Data[0], tall
		t.aStep, t.bStep, t.cStep = k.height*t.aStride, 0, k.height*t.cStride
		routines[bits.TrailingZeros(uint(k.height))][vectors-1](t)
		i = tall * k.height
	}
	for i < c.Rows {
		order := bits.Len(uint(min(c.Rows-i, k.height))) - 1
		t.a = &a.Data[i*a.Stride]
		if solving {
			t.depth = i
		}
		if panels > 0 {
			t.b, t.c, t.count = &b.data[0], &c.Data[i*c.Stride], panels
			routines[order][tileVectors-1](t)
		}
		if rest > 0 {
			t.b, t.c, t.count = &b.data[panels*b.step], &c.Data[i*c.Stride+panels*width], 1
			routines[order][rest-1](t)
		}
		i += 1 << order
	}
	t.a, t.b, t.c = nil, nil, nil // or they would keep the matrices alive
}
