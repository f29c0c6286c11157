package coll

import (
	"slices"
	"testing"
)

func TestRunsOfRanksHaveTheSubtreesOfTheirLeaves(t *testing.T) {
	for size := 2; size <= 40; size++ {
		p := place(new(Range(0, size)), func(rank int) int { return rank })
		for first := range size {
			for end := first + 1; end <= size; end++ {
				p.sorted = true
				got := p.subtreesOf(stretch{first, end})
				p.sorted = false
				if want := p.subtreesOf(stretch{first, end}); !slices.Equal(got, want) {
					t.Fatalf("ranks %d to %d of %d make up %v, want %v", first, end-1, size, got, want)
				}
			}
		}
	}
}
