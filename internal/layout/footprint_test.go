package layout

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestNoOverlapIsMissed(t *testing.T) {
	memory := Of(make([]byte, 1<<22))
	rapid.Check(t, func(t *rapid.T) {
		draw := func() (d Data, offsets []int) {
			l, one := drawLayout(t, rapid.IntRange(0, 2).Draw(t, "depth"))
			count, origin := rapid.IntRange(1, 4).Draw(t, "count"), 1<<21+rapid.IntRange(-40, 40).Draw(t, "origin")
			var m typemap
			m.add(one, origin, count)
			d, err := compile(t, l).Select(memory, origin, count)
			if err != nil {
				t.Skip(err)
			}
			return d, m.offsets()
		}
		for range 20 {
			d, these := draw()
			e, those := draw()
			if !d.Overlaps(e) && slices.ContainsFunc(these, func(at int) bool { return slices.Contains(those, at) }) {
				t.Fatalf("%v and %v are said not to overlap", these, those)
			}
		}
	})
}

func TestOppositeFacesDoNotOverlap(t *testing.T) {
	const n = 10
	memory := Of(make([]int16, n*n*n))
	for dim := range 3 {
		face := func(at int) Data {
			shape, starts := []int{n - 2, n - 2, n - 2}, []int{1, 1, 1}
			shape[dim], starts[dim] = 1, at
			d, err := compile(t, (*Layout)(nil).Subarray([]int{n, n, n}, shape, starts, RowMajor)).Select(memory, 0, 1)
			if err != nil {
				t.Fatal(err)
			}
			return d
		}
		if face(1).Overlaps(face(n-1)) || face(1).Overlaps(face(0)) || !face(1).Overlaps(face(1)) {
			t.Errorf("the faces of dimension %d are misjudged", dim)
		}
	}
}
