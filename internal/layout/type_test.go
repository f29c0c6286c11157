package layout

import (
	"strings"
	"testing"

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

func TestAsDoesNotAllocate(t *testing.T) {
	type large [1 << 20]byte
	memory, n := make([]byte, 2<<20), 0
	if allocations := testing.AllocsPerRun(1, func() { n = len(As[large](memory)) }); allocations != 0 || n != 2 {
		t.Errorf("%v allocations for %d values", allocations, n)
	}
}
