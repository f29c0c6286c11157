package layout

import (
	"fmt"
	"slices"
)

// An Order says which index of an array varies fastest in memory.
type Order int

const (
	RowMajor    Order = iota // the last
	ColumnMajor              // the first
)

// A Distribution says how a dimension of an array is dealt out.
type Distribution int

const (
	Block Distribution = iota
	Cyclic
	Undivided
)

// An axis selects indexes of one dimension: count blocks of blockLen that are
// stride apart, from start on, and then one block of tail.
type axis struct{ size, start, count, blockLen, stride, tail int }

// array returns the layout that selects along each axis of an array of l, and
// has the extent of the whole array.
func (l *Layout) array(name name, axes []axis, order Order) *Layout {
	switch {
	case len(axes) == 0 || len(axes) > maxDepth:
		return refuse(name, "has %d dimensions, not 1 to %d", len(axes), maxDepth)
	case order == RowMajor:
		slices.Reverse(axes)
	case order != ColumnMajor:
		return refuse(name, "has the unknown order %d", order)
	}
	for _, a := range axes {
		l = l.wrap(name, func(b *builder, members []*Plan) {
			p := members[0]
			start, stride := b.times(a.start, p.Extent), b.times(a.stride, p.Extent)
			b.add(p, start, a.count, a.blockLen, stride)
			b.add(p, start+b.times(a.count, stride), 1, a.tail, 0)
			b.resize(0, b.times(a.size, p.Extent))
		})
	}
	return l
}

// Subarray returns a block of an array of l.
func (l *Layout) Subarray(sizes, subsizes, starts []int, order Order) *Layout {
	given := [...][]int{slices.Clone(sizes), slices.Clone(subsizes), slices.Clone(starts)}
	name := func() string { return fmt.Sprintf("Subarray(%v, %v, %v)", given[0], given[1], given[2]) }
	if len(subsizes) != len(sizes) || len(starts) != len(sizes) {
		return refuse(name, "has arguments of different lengths")
	}
	axes := make([]axis, len(sizes))
	for i, size := range sizes {
		if size < 1 || subsizes[i] < 0 || starts[i] < 0 || starts[i] > size-subsizes[i] {
			return refuse(name, "leaves the array in dimension %d", i)
		}
		axes[i] = axis{size: size, start: starts[i], count: 1, blockLen: subsizes[i]}
	}
	return l.array(name, axes, order)
}

// Darray returns one rank's share of an array of l that is dealt out over a
// row-major grid of ranks. A blockLen of 0 asks for the default.
func (l *Layout) Darray(ranks, rank int, sizes []int, distributions []Distribution, blockLens, grid []int, order Order) *Layout {
	text := fmt.Sprintf("Darray(%d, %d, %v) on the grid %v", ranks, rank, sizes, grid)
	name := func() string { return text }
	if len(distributions) != len(sizes) || len(blockLens) != len(sizes) || len(grid) != len(sizes) {
		return refuse(name, "has arguments of different lengths")
	}
	if rank < 0 || rank >= ranks {
		return refuse(name, "has no such rank")
	}
	axes := make([]axis, len(sizes))
	for i, size := range sizes {
		if grid[i] < 1 || ranks%grid[i] != 0 || i == len(sizes)-1 && ranks != grid[i] {
			return refuse(name, "has a grid of another size")
		}
		if size < 1 || size > MaxBytes || blockLens[i] < 0 && distributions[i] != Undivided {
			return refuse(name, "has a bad size or block length in dimension %d", i)
		}
		blockLen, share := min(blockLens[i], size), (size-1)/grid[i]+1
		switch d := distributions[i]; {
		case d == Undivided:
			blockLen = size
		case d == Cyclic:
			blockLen = max(blockLen, 1)
		case d != Block:
			return refuse(name, "has the unknown distribution %d", d)
		case blockLen == 0:
			blockLen = share
		case blockLen < share:
			return refuse(name, "has blocks of %d, which do not cover dimension %d", blockLen, i)
		}
		ranks /= grid[i]
		axes[i] = dealt(size, blockLen, grid[i], rank/ranks)
		rank %= ranks
	}
	return l.array(name, axes, order)
}

// dealt returns what one of several players gets of blocks that are dealt in turn.
func dealt(size, blockLen, players, player int) axis {
	full := size / blockLen
	a := axis{size: size, blockLen: blockLen, count: full / players}
	if player > full {
		return a
	}
	a.start, a.stride = player*blockLen, min(players, full+1)*blockLen
	if player < full%players {
		a.count++
	} else if player == full%players {
		a.tail = size % blockLen
	}
	return a
}
