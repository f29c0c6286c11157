package placement

import (
	"slices"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string][]int32{
		"(vector,(0,2,2))":                   {0, 0, 1, 1},
		"(vector,(0,2,1),(0,2,1))":           {0, 1, 0, 1},
		"(vector,(0,2,1))":                   {0, 1, 0, 1, 0},
		"(vector,(0,1,1),(1,2,3))":           {0, 1, 1, 1, 2},
		"(vector,0)":                         {0, 0},
		"(vector,3,[1,(4,1,2)]x2,0)":         {3, 1, 4, 4, 1, 4, 4, 0},
		"(vector,[(0,500000000,9)]x5000000)": {0, 0},
	} {
		if got, err := Parse(text, len(want)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gives %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "(vector)", "(vector,(0,0,1))", "(vector,(0,1,0))", "(vector,-1)", "(vector,[[0]x2]x2)", "(vector,0))", "(vector,9999999999)"} {
		if got, err := Parse(text, 4); err == nil {
			t.Errorf("%q gives %v", text, got)
		}
	}
}

func TestARegularPlacementIsShortHoweverLarge(t *testing.T) {
	places := make([]int32, 1<<16)
	for rank := range places {
		places[rank] = int32(rank / 64)
	}
	if got := Format(places[:len(places)-1]); got != "(vector,(0,1023,64),(1023,1,63))" {
		t.Errorf("got %.100s", got)
	}
}

func TestSplit(t *testing.T) {
	machines := []int32{7, 2, 7, 7, 2, 7, 7}
	for n, want := range [][]int32{{0, 1, 0, 0, 1, 0, 0}, {0, 1, 2, 3, 4, 5, 6}, {0, 1, 0, 2, 1, 2, 3}} {
		if hosts, sizes := Split(machines, n); !slices.Equal(hosts, want) || len(sizes) != int(slices.Max(want))+1 {
			t.Errorf("hosts of %d are %v with sizes %v, want %v", n, hosts, sizes, want)
		}
	}
}

func TestDescribe(t *testing.T) {
	for want, ranks := range map[string][]int{
		"rank 3":       {3},
		"ranks 0-2, 5": {0, 1, 2, 5},
		"ranks 0, 2, 4, 6, 8, 10, 12, 14 and 42 more": Select(100, func(rank int) bool { return rank%2 == 0 }),
	} {
		if got := Describe(ranks); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("(vector,(0,2,2),3,[1,(4,1,2)]x2)", uint8(20))
	f.Fuzz(func(t *testing.T, text string, n uint8) {
		size := int(n) + 1
		places, err := Parse(text, size)
		if err != nil || slices.Max(places) >= 1<<29 {
			return
		}
		if again, err := Parse(Format(places), size); err != nil || len(places) != size || !slices.Equal(again, places) {
			t.Errorf("%q gives %v, which comes back as %v, %v", text, places, again, err)
		}
	})
}
