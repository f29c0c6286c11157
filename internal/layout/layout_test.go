package layout

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/parley-mpi/parley/internal/kernel"
)

type particle struct {
	Position [3]float64
	Charge   int8
}

func TestSignatures(t *testing.T) {
	type celsius float64
	type twin struct {
		P [3]celsius
		C int8
	}
	// The types of a row match one another, and those of no other row.
	rows := [][]*Type{
		{TypeFor[float64](), TypeFor[celsius](), TypeFor[[2][3]float64](), TypeFor[struct{ X, Y float64 }]()},
		{TypeFor[particle](), TypeFor[twin](), TypeFor[[4]particle](), TypeFor[struct{ A, B particle }]()},
		{TypeFor[int64]()},
		{TypeFor[int]()},
		{TypeFor[complex128]()},
		{TypeFor[struct {
			Charge   int8
			Position [3]float64
		}]()},
	}
	for i, row := range rows {
		for j, other := range rows {
			for _, a := range row {
				if same := a.Signature == other[0].Signature; same != (i == j) || a.Err != nil {
					t.Errorf("%v and %v: match is %v, error %v", a.Go, other[0].Go, same, a.Err)
				}
			}
		}
	}
	if got := TypeFor[[3]celsius]().Kind; got != kernel.Float64 {
		t.Errorf("an array of floats reduces as kind %d", got)
	}
	if got := TypeFor[particle]().Kind; got != 0 {
		t.Errorf("a mixed struct reduces as kind %d", got)
	}
}

func TestPointersAreRefusedByName(t *testing.T) {
	type inner struct{ Name string }
	for want, typ := range map[string]*Type{
		"string holds":              TypeFor[string](),
		"*int holds":                TypeFor[[2]*int](),
		"interface {} holds":        TypeFor[any](),
		"field Next ([]int)":        TypeFor[struct{ Next []int }](),
		"field Inner.Name (string)": TypeFor[struct{ Inner [2]inner }](),
	} {
		if typ.Err == nil || !strings.Contains(typ.Err.Error(), want) {
			t.Errorf("%v: got %v, want an error with %q", typ.Go, typ.Err, want)
		}
	}
}

// vector draws a layout over fresh memory, and the indexes that it selects.
func vector(t *rapid.T, count, blockLen int) (memory []int16, data Data, indexes []int) {
	stride := blockLen + rapid.IntRange(0, 5).Draw(t, "gap")
	for i := range count * blockLen {
		indexes = append(indexes, i/blockLen*stride+i%blockLen)
	}
	memory = make([]int16, count*stride)
	for i := range memory {
		memory[i] = int16(i + 1)
	}
	data, err := Vector(count, blockLen, stride).Select(Of(memory), 2)
	if err != nil {
		t.Fatal(err)
	}
	return memory, data, indexes
}

func TestPiecesAgreeWithAWalk(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count, blockLen := rapid.IntRange(0, 300).Draw(t, "count"), rapid.IntRange(0, 20).Draw(t, "blockLen")
		source, from, picked := vector(t, count, blockLen)
		target, to, placed := vector(t, blockLen, count)
		want := slices.Clone(target)
		for i := range picked {
			want[placed[i]] = source[picked[i]]
		}
		for at := 0; at < from.Len(); {
			n := rapid.IntRange(1, from.Len()-at).Draw(t, "piece")
			if piece := make([]byte, n); n%2 == 0 {
				from.Slice(at, n).Pack(piece)
				to.Slice(at, n).Unpack(piece)
			} else {
				Copy(to.Slice(at, n), from.Slice(at, n))
			}
			at += n
		}
		if !slices.Equal(target, want) {
			t.Fatalf("got %v, want %v", target, want)
		}
	})
}

func TestLayoutsStayInsideTheSlice(t *testing.T) {
	memory := Of(make([]float64, 10))
	for want, l := range map[string]*Layout{
		"spans 11 elements, but the slice has 10": Vector(3, 1, 5),
		"negative":                Vector(2, 1, -1),
		"larger than any slice":   Vector(math.MaxInt/2, 1, 4),
		"larger than any message": Vector(math.MaxInt/2, 1, 0),
	} {
		if _, err := l.Select(memory, 8); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want an error with %q", l, err, want)
		}
	}
	if data, err := Vector(4, 1, 3).Select(memory, 8); err != nil || data.Len() != 32 {
		t.Errorf("a layout that ends with the slice: %d bytes, %v", data.Len(), err)
	}
}
