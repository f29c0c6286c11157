package trace

import (
	"slices"
	"testing"
)

func TestLinkKeepsTheOrderOfEachTag(t *testing.T) {
	tr := &Trace{Ranks: make([]Rank, 2), Comms: make([]Comm, 1)}
	for _, tag := range []int32{9, 1, 2, 1, 3, 1, 4} {
		tr.Ranks[0].Events = append(tr.Ranks[0].Events, Event{Kind: Send, Peer: 1, Tag: tag})
	}
	for _, tag := range []int32{2, 2, 1, 3, 1, 1, 1} {
		tr.Ranks[1].Events = append(tr.Ranks[1].Events, Event{Kind: Receive, Tag: tag})
	}
	tr.Ranks[1].Events[0].Kind = Probe
	tr.Link()
	for rank, want := range [][]int32{{None, 2, 1, 4, 3, 5, None}, {2, 2, 1, 4, 3, 5, None}} {
		var got []int32
		for _, e := range tr.Ranks[rank].Events {
			got = append(got, e.Link)
		}
		if !slices.Equal(got, want) {
			t.Errorf("rank %d has the links %v, want %v", rank, got, want)
		}
	}
}
