package layout

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// A typemap is a datatype as the standard defines it, entry by entry.
type typemap struct {
	entries  []entry
	lbs, ubs []int // the markers
}

type entry struct {
	elem *Type
	at   int
}

func (m *typemap) add(inner typemap, at, blockLen int) {
	for i := range blockLen {
		shift := at + i*inner.measures().Extent
		for _, e := range inner.entries {
			m.entries = append(m.entries, entry{e.elem, e.at + shift})
		}
		for k := range inner.lbs {
			m.lbs, m.ubs = append(m.lbs, inner.lbs[k]+shift), append(m.ubs, inner.ubs[k]+shift)
		}
	}
}

// offsets returns where each packed byte lies.
func (m typemap) offsets() (offsets []int) {
	for _, e := range m.entries {
		for i := range e.elem.Size {
			offsets = append(offsets, e.at+i)
		}
	}
	return offsets
}

func (m typemap) measures() (x Measures) {
	if offsets := m.offsets(); len(offsets) > 0 {
		x.Size, x.TrueLB = len(offsets), slices.Min(offsets)
		x.TrueExtent = slices.Max(offsets) + 1 - x.TrueLB
	}
	if m.lbs != nil {
		x.LB = slices.Min(m.lbs)
		x.Extent = slices.Max(m.ubs) - x.LB
		return x
	}
	x.LB, x.Extent = x.TrueLB, x.TrueExtent
	for slices.ContainsFunc(m.entries, func(e entry) bool { return x.Extent%e.elem.Go.Align() != 0 }) {
		x.Extent++
	}
	return x
}

// drawLayout returns a layout, with elements of type int16 where it is open.
func drawLayout(t *rapid.T, depth int) (l *Layout, m typemap) {
	number := func(low, high int) int { return rapid.IntRange(low, high).Draw(t, "number") }
	numbers := func(n, low, high int) []int {
		return rapid.SliceOfN(rapid.IntRange(low, high), n, n).Draw(t, "numbers")
	}
	if depth == 0 {
		elem := []*Type{TypeFor[int16](), TypeFor[int8](), TypeFor[float32](), TypeFor[float64]()}[number(0, 3)]
		if elem != TypeFor[int16]() {
			l = elem.Layout
		}
		return l, typemap{entries: []entry{{elem, 0}}}
	}
	l, inner := drawLayout(t, depth-1)
	extent, n, blockLen := inner.measures().Extent, (number(0, 8)+1)/2, (number(0, 5)+1)/2
	unit, scale, reach := Extents, extent, 6
	if number(0, 2) == 2 {
		unit, scale, reach = Bytes, 1, 60
	}
	blockLens, displs := numbers(n, 0, 3), numbers(n, -reach/2, reach)
	switch number(0, 6) {
	case 0:
		stride := number(-reach/2, reach)
		for i := range n {
			m.add(inner, i*stride*scale, blockLen)
		}
		return l.Vector(n, blockLen, stride, unit), m
	case 1:
		for i := range n {
			m.add(inner, displs[i]*scale, blockLens[i])
		}
		return l.Indexed(blockLens, displs, unit), m
	case 2:
		for i := range n {
			m.add(inner, displs[i]*scale, blockLen)
		}
		return l.IndexedBlock(blockLen, displs, unit), m
	case 3:
		members, displs := make([]*Layout, n), numbers(n, -30, 90)
		for i := range n {
			members[i], inner = drawLayout(t, number(0, depth-1))
			m.add(inner, displs[i], blockLens[i])
		}
		return Struct(blockLens, displs, members), m
	case 4:
		lb, extent := number(-8, 8), number(-20, 60)
		return l.Resized(lb, extent), typemap{inner.entries, []int{lb}, []int{lb + extent}}
	case 5:
		subsizes, starts, order := numbers(2, 1, 3), numbers(2, 0, 1), Order(number(0, 1))
		sizes := []int{starts[0] + subsizes[0] + number(0, 1), starts[1] + subsizes[1] + number(0, 1)}
		m = arrayMap(inner, sizes, order, func(dim, i int) bool { return i >= starts[dim] && i < starts[dim]+subsizes[dim] })
		return l.Subarray(sizes, subsizes, starts, order), m
	}
	m.add(inner, 0, n)
	return l.Contiguous(n), m
}

// arrayMap returns the elements of an array whose indexes are all chosen.
func arrayMap(inner typemap, sizes []int, order Order, chosen func(dim, index int) bool) (m typemap) {
	total, extent := 1, inner.measures().Extent
	for _, size := range sizes {
		total *= size
	}
	for at := range total {
		rest, all := at, true
		for dim := range sizes {
			if order == RowMajor {
				dim = len(sizes) - 1 - dim
			}
			all, rest = all && chosen(dim, rest%sizes[dim]), rest/sizes[dim]
		}
		if all {
			m.add(inner, at*extent, 1)
		}
	}
	return typemap{m.entries, []int{0}, []int{total * extent}}
}

func compile(t rapid.TB, l *Layout) *Plan {
	p, err := l.Compile(TypeFor[int16]())
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func walk(runs func(func(int, int) bool)) (offsets []int) {
	for at, n := range runs {
		for i := range n {
			offsets = append(offsets, at+i)
		}
	}
	return offsets
}

func TestPlansAgreeWithTheTypemap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 5 {
			l, one := drawLayout(t, rapid.IntRange(0, 4).Draw(t, "depth"))
			p := compile(t, l)
			if p.Measures != one.measures() {
				t.Fatalf("%v measures %+v, want %+v", l, p.Measures, one.measures())
			}
			var m typemap
			count := rapid.IntRange(1, 9).Draw(t, "count")
			m.add(one, 0, count)
			checkOffsets(t, p, m)
			checkCopies(t, p, count, m.offsets())
		}
	})
}

func checkOffsets(t *rapid.T, p *Plan, m typemap) {
	offsets := m.offsets()
	from := rapid.IntRange(0, len(offsets)).Draw(t, "from")
	if got := walk(p.Runs(from, len(offsets)-from)); !slices.Equal(got, offsets[from:]) {
		t.Fatalf("the runs from %d cover %v, want %v", from, got, offsets[from:])
	}
	distinct := len(slices.Compact(slices.Sorted(slices.Values(offsets)))) == len(offsets)
	if distinct && p.Repeats(len(offsets)) {
		t.Fatalf("%v are said to repeat", offsets)
	}
	if ascends := distinct && slices.IsSorted(offsets); p.Ascends(len(offsets)) != ascends {
		t.Fatalf("%v: Ascends is %v", offsets, !ascends)
	}
	if count, whole := p.Elements(len(offsets)); count != len(m.entries) || !whole {
		t.Fatalf("%d elements (whole: %v), want %d", count, whole, len(m.entries))
	}
}

// checkCopies packs and unpacks in random pieces, in memory that just suffices.
func checkCopies(t *rapid.T, p *Plan, count int, offsets []int) {
	if len(offsets) == 0 {
		return
	}
	origin := -slices.Min(offsets)
	source := make([]byte, origin+slices.Max(offsets)+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(source)
	target, wantTarget := make([]byte, len(source)), make([]byte, len(source))
	got, want := make([]byte, len(offsets)), make([]byte, len(offsets))
	for i, at := range offsets {
		want[i], wantTarget[origin+at] = source[origin+at], source[origin+at]
	}
	for _, shift := range []int{-1, 1} {
		if _, err := p.Select(Of(source), origin+shift, count); err == nil {
			t.Fatalf("a selection may leave its memory by %d", shift)
		}
	}
	from, err := p.Select(Of(source), origin, count)
	if err != nil {
		t.Fatal(err)
	}
	to, _ := p.Select(Of(target), origin, count)
	for at := 0; at < len(got); {
		n := len(got) - at - rapid.IntRange(0, len(got)-at-1).Draw(t, "left")
		if from.Slice(at, n).Pack(got[at : at+n]); n%2 == 0 {
			to.Slice(at, n).Unpack(got[at : at+n])
		} else {
			Copy(to.Slice(at, n), from.Slice(at, n))
		}
		at += n
	}
	if !bytes.Equal(got, want) || !bytes.Equal(target, wantTarget) {
		t.Fatalf("packed %v, want %v; unpacked %v, want %v", got, want, target, wantTarget)
	}
	for i, at := range walk(from.Runs()) {
		if at != offsets[i]-offsets[0] {
			t.Fatalf("byte %d of the data lies at %d, want %d", i, at, offsets[i]-offsets[0])
		}
	}
}

func TestDarrayDealsEachIndexToItsOwner(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			sizes, blockLens, grid, dealtLens []int
			distributions                     []Distribution
		)
		ranks, order := 1, Order(rapid.IntRange(0, 1).Draw(t, "order"))
		for range rapid.IntRange(1, 3).Draw(t, "dimensions") {
			size, players := rapid.IntRange(1, 11).Draw(t, "size"), rapid.IntRange(1, 4).Draw(t, "players")
			d, blockLen := Distribution(rapid.IntRange(0, 2).Draw(t, "distribution")), rapid.IntRange(0, 12).Draw(t, "blockLen")
			if d == Block && blockLen*players < size || d == Undivided {
				blockLen = 0
			}
			dealt := blockLen
			if blockLen == 0 {
				dealt = map[Distribution]int{Block: (size + players - 1) / players, Cyclic: 1, Undivided: size}[d]
			}
			sizes, blockLens, grid, dealtLens = append(sizes, size), append(blockLens, blockLen), append(grid, players), append(dealtLens, dealt)
			distributions, ranks = append(distributions, d), ranks*players
		}
		rank := rapid.IntRange(0, ranks-1).Draw(t, "rank")
		coordinates := make([]int, len(grid))
		for dim, rest := len(grid)-1, rank; dim >= 0; dim-- {
			coordinates[dim], rest = rest%grid[dim], rest/grid[dim]
		}
		want := arrayMap(typemap{entries: []entry{{TypeFor[int16](), 0}}}, sizes, order,
			func(dim, i int) bool { return i/dealtLens[dim]%grid[dim] == coordinates[dim] })
		p := compile(t, (*Layout)(nil).Darray(ranks, rank, sizes, distributions, blockLens, grid, order))
		if got := walk(p.Runs(0, p.Size)); p.Measures != want.measures() || !slices.Equal(got, want.offsets()) {
			t.Fatalf("got %+v %v, want %+v %v", p.Measures, got, want.measures(), want.offsets())
		}
	})
}

func TestAMessageIsAcceptedIfItsTypesArePrefix(t *testing.T) {
	leaves := []*Type{TypeFor[int32](), TypeFor[float32](), TypeFor[int8]()}
	build := func(t *rapid.T, kinds []int) *Plan {
		l := Struct(nil, nil, nil)
		for _, kind := range kinds {
			if l = Struct([]int{1, 1}, []int{0, 0}, []*Layout{l, leaves[kind].Layout}); kind == 2 {
				l = l.Contiguous(1)
			}
		}
		return compile(t, l)
	}
	rapid.Check(t, func(t *rapid.T) {
		own := rapid.SliceOfN(rapid.IntRange(0, 2), 1, 5).Draw(t, "own")
		endless := slices.Repeat(own, 12)
		sent := slices.Clone(endless[:rapid.IntRange(1, 12).Draw(t, "length")])
		if i := rapid.IntRange(0, 2*len(sent)).Draw(t, "change"); i < len(sent) {
			sent[i] = (sent[i] + 1) % 3
		}
		receiver, sender := build(t, own), build(t, sent)
		data, _ := receiver.Select(Of(make([]byte, 8)), 0, 1)
		want := slices.Equal(sent, endless[:len(sent)])
		if got := data.Accepts(receiver.Elem.Signature, sender.Elem.Signature, sender.Size); got != want {
			t.Fatalf("%v accepts %v: %v", own, sent, got)
		}
	})
}

func TestRegularLayoutsStayLoops(t *testing.T) {
	var element *Layout
	const n = 1 << 18
	for want, l := range map[Strip]*Layout{
		{At: 2, Count: n * n, Stride: 2 * n, Width: 2}:  element.Subarray([]int{n, n, n}, []int{n, n, 1}, []int{0, 0, 1}, RowMajor),
		{At: 2 * n * n, Count: 1, Width: 2 * n * n}:     element.Subarray([]int{n, n, n}, []int{n, n, 1}, []int{0, 0, 1}, ColumnMajor),
		{At: 2, Count: 3, Stride: 8, Width: 4}:          element.IndexedBlock(1, []int{1, 2, 5, 6, 9, 10}, Extents),
		{At: 0, Count: n * n, Stride: -6, Width: 2 * 2}: element.Vector(n*n, 2, -3, Extents),
		{At: 2, Count: n * n / 2, Stride: 4, Width: 2}:  element.Darray(2, 1, []int{n * n}, []Distribution{Cyclic}, []int{0}, []int{2}, RowMajor),
	} {
		if got := compile(t, l).strip; got != want {
			t.Errorf("%v is %+v, want %+v", l, got, want)
		}
	}
}

func TestBadLayoutsAreRefused(t *testing.T) {
	var element, deep *Layout
	for range maxDepth + 5 {
		deep = deep.Contiguous(1)
	}
	one := []int{1}
	for _, test := range []struct {
		l    *Layout
		want string
	}{
		{element.Contiguous(-1).Resized(0, 1), "Contiguous(-1) has a negative argument"},
		{element.Vector(math.MaxInt/2, 1, 4, Extents), "larger than any memory"},
		{element.Vector(math.MaxInt/2, 1, 0, Bytes), "larger than any memory"},
		{element.IndexedBlock(1, []int{math.MinInt}, Bytes), "larger than any memory"},
		{element.Resized(1, math.MaxInt), "larger than any memory"},
		{element.Indexed(one, nil, Extents), "Indexed of 0 blocks has 1 lengths"},
		{element.Indexed([]int{-2}, one, Bytes), "negative length -2 in block 0"},
		{Struct(one, one, nil), "has 0 layouts"},
		{Struct(one, one, []*Layout{TypeFor[string]().Layout}), "holds a pointer"},
		{element.Subarray(one, one, one, RowMajor), "leaves the array in dimension 0"},
		{element.Subarray(nil, nil, nil, RowMajor), "has 0 dimensions"},
		{element.Darray(4, 0, one, []Distribution{Block}, one, []int{2}, RowMajor), "grid of another size"},
		{element.Darray(2, 0, []int{5}, []Distribution{Block}, []int{2}, []int{2}, RowMajor), "do not cover"},
		{deep, fmt.Sprint("nested more than ", maxDepth)},
	} {
		if _, err := test.l.Compile(TypeFor[int16]()); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%v: got %v, want an error with %q", test.l, err, test.want)
		}
	}
}
