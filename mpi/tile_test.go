package mpi_test

import (
	"math/rand/v2"

	"github.com/parley-mpi/parley/mpi"
)

// A tile is a layout of int64s, and the places that a naive walk finds for them.
type tile struct {
	mpi.Layout
	places []int
	extent int
}

// randomTile nests up to three random layouts. A quarter of all are contiguous.
func randomTile(r *rand.Rand) tile {
	t := tile{places: []int{0}, extent: 1}
	for range r.IntN(4) {
		count, length, gap := 1+r.IntN(4), 1+r.IntN(5), r.IntN(3)/2
		stride := length + gap
		starts := make([]int, count)
		for i := range starts {
			starts[i] = i * stride
		}
		var l mpi.Layout
		switch r.IntN(3) {
		case 0:
			l = t.Vector(count, length, stride)
		case 1:
			r.Shuffle(count, func(i, j int) { starts[i], starts[j] = starts[j], starts[i] })
			l = t.IndexedBlock(length, starts)
		default:
			l = t.Subarray([]int{count, stride}, []int{count, length}, []int{0, gap}, mpi.RowMajor)
			for i := range starts {
				starts[i] += gap
			}
		}
		outer := tile{extent: count * stride * t.extent}
		outer.Layout = l.Resized(0, 8*outer.extent)
		for _, start := range starts {
			for i := range length {
				for _, place := range t.places {
					outer.places = append(outer.places, (start+i)*t.extent+place)
				}
			}
		}
		t = outer
	}
	return t
}
