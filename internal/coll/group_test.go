package coll

import "testing"

func TestGroupsTranslateBothWays(t *testing.T) {
	for _, ranks := range [][]int32{{4}, {2, 3, 4}, {1, 4, 7}, {6, 4, 2, 0}, {3, 0, 1}, {0, 1, 2, 4}} {
		g := NewGroup(ranks)
		for i, rank := range ranks {
			if g.Size() != len(ranks) || g.JobRank(i) != rank || g.Member(rank) != i {
				t.Errorf("%v: member %d is job rank %d, and job rank %d is member %d", ranks, i, g.JobRank(i), rank, g.Member(rank))
			}
		}
	}
}
