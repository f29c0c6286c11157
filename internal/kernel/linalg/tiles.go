package linalg

import "math/bits"

// tiles describes a run of register tiles to the assembly. Strides and steps are in bytes.
//
// For each tile, an update gives a*b its effect on c. A solve subtracts it, goes on to apply the inverse of
// the unit lower triangle that follows a's columns, and also stores the result after b's rows.
type tiles[T Float] struct {
	a, b, c                   *T
	aStride, bStride, cStride int
	aStep, bStep, cStep       int // from one tile to the next
	depth                     int // columns of a, and rows of b
	count                     int // at least 1
	effect                    Effect
}

// An operand is where a matrix lies. Unlike a Mat it is small enough for the compiler
// to keep in registers, which saves a fifth of the time of a small factorization.
type operand[T Float] struct {
	data   []T
	stride int
}

// at returns the part of m from row i and column j on.
func (m *Mat[T]) at(i, j int) operand[T] { return operand[T]{m.Data[i*m.Stride+j:], m.Stride} }

// room returns space for a packed right operand. That is cut into panels as wide as a tile,
// which follow each other without gaps, step elements apart.
func (k *Kernels[T]) room(rows, cols int) (packed operand[T], step int) {
	width := k.width()
	return operand[T]{Grow(&k.packed, rows*(cols+width)), width}, rows * width
}

// pack returns a packed copy of b.
func (k *Kernels[T]) pack(b Mat[T]) (packed operand[T], step int) {
	packed, step = k.room(b.Rows, b.Cols)
	for i := range b.Rows {
		to := i * packed.stride
		for row := b.Row(i); len(row) > 0; to += step {
			row = row[copy(packed.data[to:to+packed.stride], row):]
		}
	}
	return packed, step
}

// sweep covers c with tiles, a row of them at a time, so that those rows of a stay in the nearest
// cache. The panels of b are step apart. If solving, a row of tiles is only as deep as it is far
// from the top. The columns are whole vectors, and no matrix is empty.
func (k *Kernels[T]) sweep(c, a, b operand[T], step, rows, cols, depth int, effect Effect) {
	size, width, solving := sizeOf[T](), k.width(), effect == substitute
	vectors := cols >> log2(k.lanes)
	panels, rest := vectors/tileVectors, vectors%tileVectors
	// The assembly checks nothing.
	last := (vectors - 1) / tileVectors
	_ = c.data[(rows-1)*c.stride+cols-1]
	_ = a.data[(rows-1)*a.stride+depth-1]
	_ = b.data[last*step+(depth-1)*b.stride+cols-last*width-1]

	routines := &k.update
	if solving {
		routines = &k.solve
	}
	t := &k.run
	t.aStride, t.bStride, t.cStride, t.depth = a.stride*size, b.stride*size, c.stride*size, depth
	t.aStep, t.bStep, t.cStep, t.effect = 0, step*size, width*size, effect
	i := 0
	if tall := rows >> log2(k.height); !solving && vectors <= tileVectors && tall > 0 {
		// One call goes down a narrow matrix.
		t.a, t.b, t.c, t.count = &a.data[0], &b.data[0], &c.data[0], tall
		t.aStep, t.bStep, t.cStep = k.height*t.aStride, 0, k.height*t.cStride
		routines[log2(k.height)][vectors-1](t)
		i = tall * k.height
	}
	for i < rows {
		order := log2(min(rows-i, k.height))
		t.a = &a.data[i*a.stride]
		if solving {
			t.depth = i
		}
		if panels > 0 {
			t.b, t.c, t.count = &b.data[0], &c.data[i*c.stride], panels
			routines[order][tileVectors-1](t)
		}
		if rest > 0 {
			t.b, t.c, t.count = &b.data[panels*step], &c.data[i*c.stride+panels*width], 1
			routines[order][rest-1](t)
		}
		i += 1 << order
	}
	t.a, t.b, t.c = nil, nil, nil // or they would keep the matrices alive
}

// log2 rounds down.
func log2(n int) int { return (bits.Len(uint(n)) - 1) & 63 }
